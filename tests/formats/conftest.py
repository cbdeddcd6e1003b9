import pytest

from scibrief.formats.inputs import ReadOptions, expand_inputs, read_records


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Saves text or bytes as a file, whose name says nothing of its format, and gives its records."""
    folder = tmp_path_factory.mktemp("read")

    def read(content, name="export", **options):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        (file,) = expand_inputs([str(path)])
        return list(read_records(file, ReadOptions(**options)))

    return read


@pytest.fixture(scope="session")
def outcomes(read):
    """Each article's id, and each broken record's reason."""
    return lambda *args, **options: [
        getattr(record, "reason", record.id) for record in read(*args, **options)
    ]
