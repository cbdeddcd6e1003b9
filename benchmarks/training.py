"""Training examples a second: scibrief's trainer against transformers' Seq2SeqTrainer.

Every side trains the same LoRA on the same BART, with the same dropout, allocator settings, cores and
batches. The batches are the first ones of scibrief's run, so the peer has the benefit of length bucketing
too. A side's first step warms it up and is not counted.

    python -m benchmarks.training [CONFIG] [--steps N] [--peer-seconds S] [--set KEY=VALUE]...
"""

import argparse
import multiprocessing
import os
import platform
import queue
import tempfile
import time
from importlib.metadata import version
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

from scibrief.allocator import KEEP_FREED_MEMORY
from scibrief.training.config import TrainConfig
from scibrief.training.config_file import load_config

Batch = list[dict[str, list[int]]]

_PEER_START_SECONDS = 600


def time_scibrief(
    configs: dict[str, TrainConfig], folder: Path
) -> tuple[dict[str, list[float]], list[Batch]]:
    """The seconds of each step through Ray Train and DeepSpeed, and the batches that the steps took."""
    import ray

    from scibrief.stages.cluster import ray_session
    from scibrief.stages.train.data import fetch_shard, list_sources, prepare_data
    from scibrief.stages.train.workers import run_workers, size_workers
    from scibrief.training.batches import training_batches
    from scibrief.training.events import Event, Started, StepDone
    from scibrief.training.run_folder import RunFolder
    from scibrief.training.tasks import build_task

    seconds, data, moments = {}, None, []

    def note(event: Event) -> None:
        if isinstance(event, Started | StepDone):
            moments.append(time.perf_counter())

    with ray_session(log_file=folder / "ray.log"):
        for number, (side, config) in enumerate(configs.items()):
            task = build_task(config.model, config.optimizer, config.seed, list)
            data = data or prepare_data(list_sources(config), task, config)
            run = RunFolder(str(folder / f"run-{number}"))
            run.create()
            moments.clear()
            run_workers(config, task, data, run, size_workers(config.engine, [ray.cluster_resources()]), note)
            seconds[side] = [end - start for start, end in pairwise(moments)]

        order = training_batches(data.corpus.train, config.pairs_per_step, config.seed)
        steps = [batch["key"].tolist() for batch in islice(order, config.training.max_steps)]
        pairs = fetch_shard(data.pairs, [key for keys in steps for key in keys])
    rows = {key: {"input_ids": pair.source_ids, "labels": pair.target_ids} for key, pair in pairs.items()}
    return seconds, [[rows[key] for key in keys] for keys in steps]


def time_peer(
    config: TrainConfig, batches: list[Batch], bf16: bool, limit: float, folder: Path
) -> list[float]:
    """The seconds of each step that ends within `limit`. Emulated bf16 can take minutes for one."""
    os.environ.update(KEEP_FREED_MEMORY)  # as scibrief's workers have
    context = multiprocessing.get_context("spawn")
    clock = context.Queue()
    process = context.Process(target=_train_peer, args=(config, batches, bf16, folder, clock))
    process.start()
    moments: list[float] = []
    deadline = time.monotonic() + _PEER_START_SECONDS
    try:
        while len(moments) <= len(batches) and time.monotonic() < deadline:
            try:
                moments.append(clock.get(timeout=0.5))
                deadline = moments[0] + limit
            except queue.Empty:
                if not process.is_alive():
                    raise SystemExit("Seq2SeqTrainer failed") from None
    finally:
        process.kill()
        process.join()
    if not moments:
        raise SystemExit("Seq2SeqTrainer did not start")
    return [end - start for start, end in pairwise(moments)]


def _train_peer(config: TrainConfig, batches: list[Batch], bf16: bool, folder: Path, clock: Any) -> None:
    import peft
    import torch
    import transformers

    from scibrief.summarizers.seq2seq.pretrained import load_tokenizer
    from scibrief.summarizers.sources import resolve_model
    from scibrief.training.tasks.lora import layers_to_adapt

    class Clock(transformers.TrainerCallback):
        def tick(self, *args: Any, **kwargs: Any) -> None:
            clock.put(time.monotonic())

        on_train_begin = on_step_end = tick

    transformers.logging.disable_progress_bar()
    torch.set_num_threads(config.engine.threads)
    source, lora = resolve_model(config.model.base, config.model.revision), config.model.lora
    model = transformers.BartForConditionalGeneration.from_pretrained(
        source.whole.folder, dropout=config.model.dropout, attention_dropout=0.0, activation_dropout=0.0
    )
    layers = sorted(layers_to_adapt(model, lora))
    adapter = peft.LoraConfig(
        task_type="SEQ_2_SEQ_LM", r=lora.rank, lora_alpha=lora.alpha, target_modules=layers
    )
    arguments = transformers.Seq2SeqTrainingArguments(
        output_dir=str(folder / "peer"),
        per_device_train_batch_size=config.pairs_per_step,
        num_train_epochs=1,
        train_sampling_strategy="sequential",
        learning_rate=config.optimizer.learning_rate,
        label_smoothing_factor=config.model.label_smoothing,
        bf16=bf16,
        use_cpu=True,
        save_strategy="no",
        disable_tqdm=True,
        report_to="none",
    )
    trainer = transformers.Seq2SeqTrainer(
        peft.get_peft_model(model, adapter),
        arguments,
        transformers.DataCollatorForSeq2Seq(load_tokenizer(source)),
        [row for batch in batches for row in batch],
        callbacks=[Clock()],
    )
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()


def report(
    ours: dict[str, list[float]], peers: dict[str, list[float]], sizes: list[int], limit: float
) -> None:
    def rate(seconds: list[float], steps: int) -> float:
        counted = slice(1 if steps > 1 else 0, steps)
        return sum(sizes[counted]) / sum(seconds[counted])

    def ratio(seconds: list[float], peer: list[float]) -> str:
        """Over the steps that the peer finished."""
        if not peer:
            return f"over {limit / seconds[0]:.1f}"
        return f"{rate(seconds, len(peer)) / rate(peer, len(peer)):.2f}"

    print(f"| Trainer | Steps | Examples a second | {' | '.join(f'× {peer}' for peer in peers)} |")
    print("| --- " * (3 + len(peers)) + "|")
    for side, seconds in (ours | peers).items():
        speed = f"{rate(seconds, len(seconds)):.2f}" if seconds else f"under {sizes[0] / limit:.2f}"
        ratios = [ratio(seconds, peer) if side in ours else "" for peer in peers.values()]
        print(f"| {side} | {len(seconds)} | {speed} | {' | '.join(ratios)} |")


def main() -> None:
    from scibrief.stages.cluster import usable_cpus

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("config", nargs="?", default="default", help="a config for LoRA on a BART")
    parser.add_argument("--steps", type=int, default=6)
    parser.add_argument("--peer-seconds", type=float, default=60, help="the limit for each peer's steps")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()

    overrides = [
        f"training.max_steps={options.steps}",
        "validation.max_examples=1",
        "engine.workers=1",
        "engine.gpus_per_worker=0",
        f"engine.threads={usable_cpus()}",
        *options.set,
    ]
    configs = {
        side: load_config(options.config, [*overrides, f"model.lora.int8_base={int8}"])
        for side, int8 in [("scibrief", False), ("scibrief, int8 base", True)]
    }
    config = configs["scibrief"]
    with tempfile.TemporaryDirectory(prefix="scibrief-benchmark-") as scratch:
        ours, batches = time_scibrief(configs, Path(scratch))
        peers = {
            f"Seq2SeqTrainer {name}": time_peer(config, batches, bf16, options.peer_seconds, Path(scratch))
            for name, bf16 in [("fp32", False), ("bf16", True)]
        }

    import torch

    has_bf16 = "with" if torch.cpu._is_avx512_bf16_supported() else "without"
    print(f"{config.model.base}, {config.model.lora}, batch {config.pairs_per_step}")
    print(f"{config.engine.threads} cores, {platform.machine()} {has_bf16} bf16 instructions")
    print(
        ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "peft", "deepspeed", "ray"))
    )
    print()
    report(ours, peers, [len(batch) for batch in batches], options.peer_seconds)


if __name__ == "__main__":
    main()
