"""Small generated catalogues, and outputs read back without scibrief's help."""

import json


def article(number, **changes):
    return {
        "id": f"a{number}",
        "doi": f"10.5555/A.{number}",
        "title": f"Study {number} of oxide films",
        "abstract": f"We grew {number} films of TiO2 that are 3 µm thick. They split water under blue light. "
        "Their activity rises with the number of oxygen vacancies near the surface, and lasts for a week. "
        "A model of the band edges explains why thin films do better than thick ones.",
    } | changes


def write_catalogue(path, records):
    """A string stands for a line as it is."""
    lines = [record if isinstance(record, str) else json.dumps(record) for record in records]
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
