"""The training loop of one rank. It needs `torch.distributed`, and knows nothing of Ray."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice

import torch
import torch.distributed as dist

from scibrief.errors import ScibriefError
from scibrief.training import batches
from scibrief.training.checkpoints import Checkpoint, CheckpointStore, is_out_of_patience
from scibrief.training.config import TrainConfig
from scibrief.training.corpus import Corpus
from scibrief.training.engine import Engine
from scibrief.training.events import Event, Started, StepDone, Validation
from scibrief.training.task import Example, TrainingTask


class TrainingLoop:
    """Every rank builds one and runs it. Only rank 0 calls `report`."""

    def __init__(
        self,
        config: TrainConfig,
        task: TrainingTask,
        corpus: Corpus,
        fetch: batches.Fetch,
        store: CheckpointStore,
        device: torch.device,
        report: Callable[[Event], None],
    ) -> None:
        self._config, self._corpus, self._fetch, self._store = config, corpus, fetch, store
        self._rank, self._workers = dist.get_rank(), dist.get_world_size()
        self._report = report if self._rank == 0 else lambda event: None
        self._total_steps = corpus.total_steps(config)
        torch.manual_seed(config.seed)
        with self._all_or_none():
            model = task.build_model().train()
        self._engine = Engine(task, model, config, self._total_steps, device)
        self._saved = store.latest()
        self._validations = list(self._saved.validations) if self._saved else []
        self._validation = self._validation_share() if len(corpus.validation) else None

    def run(self) -> None:
        """Go on from the latest checkpoint, until the last step or until validation stops improving."""
        config, done = self._config, self._saved.step if self._saved else 0
        if done >= self._total_steps or is_out_of_patience(self._validations, config):
            return
        with self._all_or_none():
            if self._rank == 0:
                self._store.prune(self._saved, config)
        shares = (
            batches.share_of(batch, self._rank, self._workers, config.training.accumulation)
            for batch in batches.training_batches(
                self._corpus.train, config.pairs_per_step, config.seed, done
            )
        )
        feed = batches.with_examples(islice(shares, self._total_steps - done), self._fetch)
        for step, (share, examples) in enumerate(feed, done + 1):
            if step == done + 1:
                self._start(next(iter(examples.values())))
            self._train(step, share, examples)
            is_last = step == self._total_steps
            if self._validation and (is_last or step % config.validation.every == 0):
                self._validate(step, *self._validation)
                self._save(step)
            elif is_last or step % config.checkpoints.every == 0:
                self._save(step)
            if is_out_of_patience(self._validations, config):
                return

    def _start(self, example: Example) -> None:
        if self._saved:
            with self._all_or_none():
                for name, weights in self._store.tensors(self._saved, "weights"):
                    self._engine.set_state(name, None, weights)
            self._engine.prime(self._saved.step, example)
            with self._all_or_none():
                for key, values in self._store.tensors(self._saved, "optimizer"):
                    name, moment = key.rsplit("/", 1)
                    self._engine.set_state(name, moment, values)
        step = self._saved.step if self._saved else 0
        self._report(Started(step, self._engine.precision, sum(self._engine.sizes.values())))

    def _train(self, step: int, share: batches.Share, examples: Mapping[int, Example]) -> None:
        started = time.perf_counter()
        loss, accuracy = self._engine.train_step(step, share, examples)
        self._require_finite(math.isfinite(loss), "the loss or its gradient", step)
        seconds = time.perf_counter() - started
        self._report(StepDone(step, loss, accuracy, self._engine.learning_rates(step), share.pairs, seconds))

    def _validation_share(self) -> tuple[batches.Share, Mapping[int, Example]]:
        index = batches.by_length(self._corpus.validation)
        passes = batches.steps_in_epoch(len(index), self._workers * self._config.training.micro_batch)
        share = batches.share_of(index, self._rank, self._workers, passes)
        return next(batches.with_examples([share], self._fetch))

    def _validate(self, step: int, share: batches.Share, examples: Mapping[int, Example]) -> None:
        loss, accuracy = self._engine.validate(share, examples)
        self._require_finite(math.isfinite(loss), "the validation loss", step)
        self._validations.append(Validation(step=step, loss=loss, accuracy=accuracy))
        self._report(self._validations[-1])

    def _save(self, step: int) -> None:
        owners = _spread(self._engine.sizes, self._workers)
        weights, moments, is_finite = {}, {}, True
        for name, moment, values in self._engine.gathered_state():
            is_finite = is_finite and bool(values.isfinite().all())
            if owners[name] == self._rank and moment is None:
                weights[name] = values.cpu().contiguous()
            elif owners[name] == self._rank:
                moments[f"{name}/{moment}"] = values.cpu().contiguous()
        self._require_finite(is_finite, "a weight or its gradient", step)
        checkpoint = Checkpoint(
            step=step,
            ranks=self._workers,
            data_hash=self._corpus.data_hash,
            config=self._config.model_dump(mode="json"),
            validations=tuple(self._validations),
        )
        with self._all_or_none():
            self._store.write_part(checkpoint, "weights", self._rank, weights)
            self._store.write_part(checkpoint, "optimizer", self._rank, moments)
        with self._all_or_none():
            if self._rank == 0:
                self._store.commit(checkpoint)
                self._store.prune(checkpoint, self._config)
        self._saved = checkpoint

    def _require_finite(self, is_finite: bool, what: str, step: int) -> None:
        if is_finite:
            return
        advice = "Train again with a lower learning rate or a longer warm-up"
        if self._saved:
            advice = (
                f"The checkpoint of step {self._saved.step:,} is intact: add --set "
                f"training.max_steps={self._saved.step} to make a model of the run so far, or train "
                "into a new folder with a lower learning rate or a longer warm-up"
            )
        raise ScibriefError(f"training stopped at step {step:,}, where {what} is not finite. {advice}")

    @contextmanager
    def _all_or_none(self) -> Iterator[None]:
        """A barrier, at which one rank's error becomes every rank's, so that none is left waiting."""
        problem = None
        try:
            yield
        except ScibriefError as error:
            problem = str(error)
        problems: list[str | None] = [None] * self._workers
        dist.all_gather_object(problems, problem)
        if any(problems):
            raise ScibriefError(next(filter(None, problems)))


def _spread(sizes: Mapping[str, int], ranks: int) -> dict[str, int]:
    """The rank that stores each parameter, so that their files come out about equal."""
    loads, owners = [0] * ranks, {}
    for name in sorted(sizes, key=lambda name: -sizes[name]):
        owners[name] = loads.index(min(loads))
        loads[owners[name]] += sizes[name]
    return owners
