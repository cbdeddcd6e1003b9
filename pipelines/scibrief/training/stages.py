"""A run as a row of stages, each a training loop that goes on from the model of the one before.

Most runs have one. The last stage's folder is the run's own.
"""

import logging
from dataclasses import dataclass

from scibrief.training.config import TrainConfig
from scibrief.training.run_folder import RunFolder
from scibrief.training.task import TrainingTask
from scibrief.training.tasks import Articles, build_task
from scibrief.training.tasks.settings import PgnSettings, RlEaSettings

log = logging.getLogger(__name__)

_START = "start"


@dataclass(frozen=True)
class Stage:
    name: str  # empty in a run of one stage
    config: TrainConfig
    folder: RunFolder
    start: str  # the model that it goes on from, if its kind needs one

    def task(self, articles: Articles) -> TrainingTask:
        config = self.config
        return build_task(config.model, config.optimizer, config.seed, articles, self.start, self.name)


def stages_left(config: TrainConfig, run: RunFolder) -> list[Stage]:
    """From the last stage that has a checkpoint. That builds on the earlier ones, so they must stay."""
    names, start = config.model.stages or ("",), RunFolder(run.name, _START).model_uri
    stages: list[Stage] = []
    for name in names:
        folder = run if name == names[-1] else RunFolder(run.name, name)
        stage = Stage(name, config.for_stage(name), folder, start)
        stages = [stage] if folder.resume_point(stage.config) else [*stages, stage]
        start = folder.model_uri
    return stages


def prepare_start(first: Stage, articles: Articles) -> None:
    """Write the model that a recurrent model's first stage goes on from, unless training has begun."""
    model = first.config.model
    if isinstance(model, PgnSettings | RlEaSettings) and not first.folder.checkpoints.latest():
        from scibrief.training.tasks.recurrent.start import write_start

        log.info("Making the model to start from")
        with RunFolder(first.folder.name, _START).new_model() as folder:
            write_start(model, first.config.seed, articles, folder)
