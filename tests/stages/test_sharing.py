import ray

from scibrief.stages.sharing import path_warnings, warn_of_local_paths


def test_local_paths_are_named_only_on_several_nodes():
    paths = ("/data/out", ["s3://bucket/in", "file:///data/in"])
    assert path_warnings(*paths, has_others=False, shipped=None) == []
    [warning] = path_warnings(*paths, has_others=True, shipped=None)
    assert "/data/out, file:///data/in." in warning


def test_a_jobs_own_folder_may_be_read_but_is_no_place_for_output(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    assert path_warnings("s3://bucket/out", ["docs/examples"], has_others=True, shipped=tmp_path) == []
    [warning] = path_warnings("out.jsonl", [], has_others=False, shipped=tmp_path)
    assert "Ray deletes" in warning


def test_the_check_never_starts_a_ray(monkeypatch, caplog):
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.delattr(ray, "get_runtime_context")
    warn_of_local_paths("/data/out")
    assert caplog.text == ""
