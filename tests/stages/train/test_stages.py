import logging

import pytest

from scibrief import load_summarizer
from scibrief.errors import UsageError
from scibrief.formats.inputs import ReadOptions, expand_inputs, read_records
from scibrief.metrics.rouge import rouge_1
from scibrief.stages.train import job
from scibrief.training.config_file import load_config
from scibrief.training.run_folder import RunFolder
from scibrief.training.stages import stages_left


@pytest.mark.slow
def test_one_command_runs_the_stages_of_rl_ea_and_resumes_among_them(
    ray_cluster, examples, tmp_path, monkeypatch, caplog
):
    config, finish = load_config("tiny-rl-ea"), job._finish

    def die_before_the_extractors_model(config, task, data, folder):
        if folder.path.endswith("extractor"):
            raise KeyboardInterrupt
        return finish(config, task, data, folder)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(job, "_finish", die_before_the_extractors_model)
        job.train(config, str(tmp_path))
    closed = {path: path.stat().st_mtime_ns for path in tmp_path.glob("stages/[as]*/model/*")}

    with pytest.raises(UsageError, match=r"model\.discount was 0\.95"):
        job.train(load_config("tiny-rl-ea", ["model.discount=0.5"]), str(tmp_path))
    with caplog.at_level(logging.INFO, "scibrief"):
        caplog.clear()
        assert job.train(load_config(str(tmp_path / "config.yaml")), str(tmp_path))["steps"] == 40

    assert sum(message.startswith("Workers:") for message in caplog.messages) == 1
    assert closed and closed == {path: path.stat().st_mtime_ns for path in closed}
    assert [stage.name for stage in stages_left(config, RunFolder(str(tmp_path)))] == ["reinforcement"]
    [file] = expand_inputs([str(examples / "training.jsonl")])
    articles = list(read_records(file, ReadOptions()))
    blurbs = load_summarizer(tmp_path / "model", words=15, guard=False).summarize(articles)
    scores = sorted(rouge_1(b.summary, a.reference_summaries) for a, b in zip(articles, blurbs, strict=True))
    assert scores[len(scores) // 2] > 80
