from dataclasses import replace
from itertools import islice

import pytest
import safetensors.torch
import torch
from tests.toy_loop import BY_KEY, CORPUS, Killed, Ranks, ToyTask, toy_config
from tests.toy_words import SIZES, start_of, toy_articles

from scibrief.errors import ScibriefError
from scibrief.training.batches import training_batches
from scibrief.training.events import StepDone, Validation
from scibrief.training.run_folder import RunFolder

DROPOUT = ToyTask(dropout=0.3)


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    groups = {count: Ranks(count, tmp_path_factory.mktemp("ranks") / "store") for count in (1, 2)}
    yield groups
    for group in groups.values():
        group.close()


@pytest.fixture
def train(ranks):
    return lambda config, *more, **named: ranks[config.engine.workers].train(config, *more, **named)


def batch_of_8(workers, micro_batch, clip_norm=0, **engine):
    return toy_config(
        training={
            "micro_batch": micro_batch,
            "accumulation": 8 // workers // micro_batch,
            "clip_norm": clip_norm,
        },
        checkpoints={"every": 2},
        engine={"workers": workers, **engine},
    )


def final_state(folder):
    store = RunFolder(str(folder)).checkpoints
    return {
        name: value
        for part in ("weights", "optimizer")
        for name, value in store.tensors(store.latest(), part)
    }


def plain_torch(clip_norm):
    """The state after seven steps of mean loss over each whole batch, and then the validation loss."""
    task = ToyTask()
    torch.manual_seed(0)
    model = task.build_model()
    plan = task.build_optimizer(model, 7)

    def mean_loss(index):
        batch = task.collate([BY_KEY[key] for key in index["key"]])
        return model(**batch)[0] / len(batch["targets"])

    for step, index in enumerate(islice(training_batches(CORPUS.train, 8, seed=0), 7), 1):
        for group, rate in zip(plan.optimizer.param_groups, plan.learning_rates, strict=True):
            group["lr"] = rate(step)
        plan.optimizer.zero_grad()
        mean_loss(index).backward()
        torch.nn.utils.clip_grad_norm_(model.layers.parameters(), clip_norm or float("inf"))
        plan.optimizer.step()
    state = {}
    for name, parameter in model.layers.named_parameters("layers"):
        state[name] = parameter.detach()
        # Adam's update hides a wrong scale of the gradient, and its moments do not.
        state |= {f"{name}/{key}": plan.optimizer.state[parameter][key] for key in ("exp_avg", "exp_avg_sq")}
    return state, mean_loss(CORPUS.validation).item()


@pytest.mark.parametrize("clip_norm", [0, 0.2])
@pytest.mark.parametrize("zero_stage", [0, 1, 2, 3])
@pytest.mark.parametrize(("workers", "micro_batch"), [(1, 8), (2, 2)])
def test_any_division_of_a_batch_gives_the_same_update(
    train, tmp_path, workers, micro_batch, zero_stage, clip_norm
):
    events = train(batch_of_8(workers, micro_batch, clip_norm, zero_stage=zero_stage), tmp_path)

    state, validation_loss = plain_torch(clip_norm)
    torch.testing.assert_close(final_state(tmp_path), state, rtol=1e-3, atol=1e-6)
    assert events[-1].loss == pytest.approx(validation_loss, rel=1e-4)
    assert sorted(event.pairs for event in events if isinstance(event, StepDone) and event.step <= 3) == [
        3,
        8,
        8,
    ]


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize(
    ("zero_stage", "offload"),
    [(0, "none"), (1, "none"), (2, "none"), (2, "optimizer"), (3, "none"), (3, "all")],
)
def test_a_killed_run_ends_exactly_where_an_unbroken_one_does(
    train, tmp_path, zero_stage, offload, precision
):
    config = batch_of_8(2, 2, 1.0, zero_stage=zero_stage, offload=offload, precision=precision)
    unbroken = train(config, tmp_path / "unbroken", DROPOUT)
    with pytest.raises(Killed):
        train(config, tmp_path / "killed", DROPOUT, killed_before=6)

    resumed = train(config, tmp_path / "killed", DROPOUT)

    assert (resumed[0].steps_done, resumed[0].precision) == (4, precision)
    assert [event.loss for event in resumed[1:]] == [event.loss for event in unbroken[5:]]
    torch.testing.assert_close(
        final_state(tmp_path / "killed"), final_state(tmp_path / "unbroken"), rtol=0, atol=0
    )


@pytest.mark.parametrize(("zero_stage", "offload"), [(0, "none"), (1, "none"), (2, "optimizer"), (3, "all")])
def test_bf16_follows_fp32(train, tmp_path, zero_stage, offload):
    train(batch_of_8(2, 2, zero_stage=zero_stage, offload=offload, precision="bf16"), tmp_path)

    state, expected = final_state(tmp_path), plain_torch(clip_norm=0)[0]
    for name in expected:
        assert 0 < (state[name] - expected[name]).norm() < 0.1 * expected[name].norm(), name


@pytest.mark.parametrize(("before", "after"), [((2, 3), (1, 0)), ((1, 1), (2, 3)), ((2, 2), (1, 1))])
def test_a_run_resumes_on_other_workers_and_another_stage(train, tmp_path, before, after):
    first, second = (batch_of_8(workers, 2, zero_stage=stage) for workers, stage in (before, after))
    train(first, tmp_path / "unbroken", DROPOUT)
    with pytest.raises(Killed):
        train(first, tmp_path / "moved", DROPOUT, killed_before=3)

    train(second, tmp_path / "moved", DROPOUT)

    torch.testing.assert_close(final_state(tmp_path / "moved"), final_state(tmp_path / "unbroken"))


def test_each_rank_stores_part_of_the_trained_parameters_and_none_the_frozen(train, tmp_path):
    train(batch_of_8(2, 4), tmp_path)

    files = sorted(tmp_path.glob("checkpoints/*/weights-*"))
    first, second = (set(safetensors.torch.load_file(file)) for file in files)
    assert first and second and not first & second
    assert first | second == {f"layers.{place}.{kind}" for place in (0, 3) for kind in ("weight", "bias")}


@pytest.mark.parametrize("zero_stage", [0, 2, 3])
@pytest.mark.parametrize("diverges_at", [3, 4])
def test_divergence_stops_the_run_and_leaves_the_last_good_checkpoint(
    train, tmp_path, zero_stage, diverges_at
):
    with pytest.raises(
        ScibriefError, match=r"step 4, where .* is not finite.* checkpoint of step 2 is intact"
    ):
        train(batch_of_8(2, 2, zero_stage=zero_stage), tmp_path, ToyTask(diverges_at=diverges_at))

    assert RunFolder(str(tmp_path)).checkpoints.steps() == [2]
    assert all(value.isfinite().all() for value in final_state(tmp_path).values())


def test_early_stopping_keeps_the_best_and_stays_stopped(train, tmp_path):
    config = toy_config(
        training={"max_steps": 500}, validation={"every": 2, "patience": 4}, checkpoints={"keep_best": 2}
    )

    scores = [event for event in train(config, tmp_path) if isinstance(event, Validation)]

    best, second = sorted(scores, key=lambda score: score.loss)[:2]
    assert scores[-1].step == best.step + 8
    assert RunFolder(str(tmp_path)).checkpoints.steps() == sorted({best.step, second.step, scores[-1].step})
    assert [file.parent.name for file in tmp_path.glob("checkpoints/*/optimizer-*")] == [
        f"step-{scores[-1].step:08d}"
    ]
    assert train(config, tmp_path) == []


def test_a_half_written_checkpoint_is_passed_over(train, tmp_path):
    with pytest.raises(Killed):
        train(batch_of_8(1, 8), tmp_path, killed_before=3)
    half_written = tmp_path / "checkpoints" / "step-00000007" / "weights-00002-of-00004.safetensors"
    half_written.parent.mkdir()
    half_written.write_bytes(b"cut off")

    assert train(batch_of_8(1, 8), tmp_path)[0].steps_done == 2
    assert not half_written.exists()


def test_a_damaged_checkpoint_is_named(train, tmp_path):
    with pytest.raises(Killed):
        train(batch_of_8(2, 4), tmp_path, killed_before=3)
    [file] = tmp_path.glob("checkpoints/*/optimizer-00001-*")
    file.write_bytes(file.read_bytes()[:-9])

    with pytest.raises(ScibriefError, match=f"{file.name} is missing or damaged"):
        train(batch_of_8(2, 4), tmp_path)


def recurrent(folder, stage="", **optimizer):
    """A task of PGN, or of one of RL-EA's stages, and pairs whose targets differ in length."""
    articles = [
        replace(a, reference_summaries=[a.abstract[: 20 + 4 * n]]) for n, a in enumerate(toy_articles(16))
    ]
    model = {"kind": "rl-ea" if stage else "pgn", "scratch": SIZES | {"follow": True}}
    task = start_of(folder / "start", articles, **model)(stage=stage, **optimizer)
    return task, [pair for article in articles for pair in task.encode(article)]


@pytest.mark.parametrize("zero_stage", [0, 2])
def test_pgn_with_adagrad_resumes_on_two_workers_to_the_weights_of_one(train, tmp_path, zero_stage):
    task, pairs = recurrent(tmp_path, algorithm="adagrad", schedule="constant")
    train(batch_of_8(1, 8, zero_stage=0), tmp_path / "one", task, examples=pairs)

    config = batch_of_8(2, 2, zero_stage=zero_stage)
    with pytest.raises(Killed):
        train(config, tmp_path / "two", task, killed_before=4, examples=pairs)
    train(config, tmp_path / "two", task, examples=pairs)

    state = final_state(tmp_path / "one")
    torch.testing.assert_close(final_state(tmp_path / "two"), state)
    assert 0.1 <= state["network.energy/sum"].min() < state["network.energy/sum"].max()


@pytest.mark.parametrize("stage", ["abstractor", "extractor", "reinforcement"])
@pytest.mark.parametrize("zero_stage", [0, 2])
def test_rl_ea_trains_every_weight_on_two_workers_in_bf16(train, tmp_path, stage, zero_stage):
    task, pairs = recurrent(tmp_path, stage)
    train(batch_of_8(2, 2, zero_stage=zero_stage, precision="bf16"), tmp_path, task, examples=pairs)
    state = final_state(tmp_path)
    assert [name for name in state if name.endswith("/exp_avg_sq") and not state[name].any()] == []
