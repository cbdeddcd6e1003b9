import pytest
from tests.toy_training import SCRATCH, make_task

from scibrief.training.config_file import load_config
from scibrief.training.tasks import OptimizerSettings
from scibrief.training.tasks.optimizer import learning_rate, plan_optimizer


def test_the_linear_schedule_peaks_after_warm_up_and_wastes_no_step():
    settings = OptimizerSettings(learning_rate=0.8, warmup_steps=2)
    rates = [learning_rate(settings, False, 5, step) for step in range(1, 6)]
    assert rates == pytest.approx([0.4, 0.8, 0.6, 0.4, 0.2])
    assert learning_rate(OptimizerSettings(learning_rate=0.8), False, 1, 1) == 0.8


def test_sciberta_gives_its_encoder_and_decoder_the_two_schedules_of_the_paper():
    model = make_task("sciberta", scratch=SCRATCH).build_model()
    plan = plan_optimizer(model, load_config("sciberta").optimizer, 100_000)
    rates = {
        parameter: [schedule(step) for step in (5_000, 10_000, 40_000)]
        for group, schedule in zip(plan.optimizer.param_groups, plan.learning_rates, strict=True)
        for parameter in group["params"]
    }
    for parameter in model.network.encoder.parameters():
        assert rates[parameter] == pytest.approx([1e-5, 2e-5, 1e-5])
    for parameter in model.network.decoder.parameters():
        assert rates[parameter] == pytest.approx([5e-5, 1e-4, 5e-5])


def test_only_matrices_decay():
    model = make_task("seq2seq", scratch=SCRATCH).build_model()
    groups = plan_optimizer(model, OptimizerSettings(weight_decay=0.1), 10).optimizer.param_groups
    decays = {(parameter.ndim, group["weight_decay"]) for group in groups for parameter in group["params"]}
    assert decays == {(1, 0.0), (2, 0.1)}
