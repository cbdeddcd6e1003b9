import pytest

from scibrief.errors import ScibriefError, UsageError
from scibrief_jobs.ingest import ingest


def test_too_many_rejects_fail_the_command_but_keep_the_rest(ray_cluster, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr("scibrief_jobs.ingest.log.handlers", [caplog.handler])
    caplog.set_level("INFO", "scibrief_jobs.ingest")
    (tmp_path / "good.csv").write_text("id,abstract\na,One.\n")
    (tmp_path / "empty.csv").touch()
    inputs, output = [str(tmp_path / "*.csv")], tmp_path / "out"
    with pytest.raises(ScibriefError, match="1 of 2 records were rejected"):
        ingest(inputs, str(output))
    assert (output / "manifest.json").exists()
    assert "empty.csv: 1 rejected, 0 kept" in caplog.text
    ingest(inputs, str(output), max_failed=0.5, overwrite=True)


def test_shares_that_do_not_fit_are_a_wrong_call(tmp_path):
    with pytest.raises(UsageError, match="more than 1"):
        ingest([str(tmp_path)], str(tmp_path / "out"), validation=0.6, test=0.6)
