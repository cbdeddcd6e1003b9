def test_too_many_rejects_fail_the_command_but_keep_the_rest(scibrief, ray_cluster, tmp_path):
    (tmp_path / "good.csv").write_text("id,abstract\na,One.\n")
    (tmp_path / "empty.csv").touch()
    command = ["ingest", tmp_path / "*.csv", "-o", tmp_path / "out"]
    status, _, messages = scibrief(*command)
    assert status == 1
    assert "1 of 2 records were rejected" in messages
    assert "empty.csv: 1 rejected, 0 kept" in messages
    assert scibrief("inspect", tmp_path / "out")[1].count('"id": "a"') == 1
    assert scibrief(*command, "--max-failed", 0.5, "--overwrite")[0] == 0


def test_shares_that_do_not_fit_are_a_wrong_call(scibrief, tmp_path):
    status, _, messages = scibrief("ingest", tmp_path, "-o", "out", "--validation", 0.6, "--test", 0.6)
    assert status == 2
    assert "more than 1" in messages
