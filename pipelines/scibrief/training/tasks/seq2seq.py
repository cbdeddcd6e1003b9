"""Training a transformers encoder-decoder model: whole, with LoRA, or from scratch."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from transformers import AutoConfig, BartForConditionalGeneration

from scibrief.summarizers.saving import save_transformers_model
from scibrief.summarizers.seq2seq.pretrained import load_model, load_tokenizer, manifest_of
from scibrief.summarizers.sources import check_summarizer
from scibrief.training.tasks.lora import add_adapter, merge_adapter, read_adapter, write_adapter
from scibrief.training.tasks.scratch import bart_config, learn_byte_pairs
from scibrief.training.tasks.seq2seq_loss import PackedBartLoss, PaddedLoss
from scibrief.training.tasks.settings import OptimizerSettings, Seq2SeqSettings
from scibrief.training.tasks.transformer import TransformerTask


class Seq2SeqTask(TransformerTask):
    def __init__(
        self,
        settings: Seq2SeqSettings,
        optimizer: OptimizerSettings,
        seed: int,
        texts: Callable[[], Iterable[str]],
    ) -> None:
        super().__init__(settings, optimizer, seed)
        self.settings = settings
        self.prefers_fp32_on_cpu = bool(settings.lora and settings.lora.int8_base)
        if settings.scratch:
            self.tokenizer = learn_byte_pairs(texts(), settings.scratch.vocabulary)
            places = max(settings.max_input_tokens, settings.max_target_tokens)
            self._scratch_config = bart_config(settings.scratch, self.tokenizer, places)
        elif base := self.find_base():
            check_summarizer(base)
            self.tokenizer = load_tokenizer(base)
            self.layout = self.layout.model_copy(update={"prefix": manifest_of(base).prompt.prefix})
            config = AutoConfig.from_pretrained(base.whole.folder)
            self._check_places(getattr(config, "max_position_embeddings", None))
            if settings.lora:
                read_adapter(base, settings.lora)  # refuses another rank before any worker starts

    def _encode_target(self, summary: str) -> list[int]:
        return self.tokenizer(text_target=summary, split_special_tokens=True, verbose=False).input_ids

    def _build_model(self) -> nn.Module:
        network = self._starting_network()
        if lora := self.settings.lora:
            add_adapter(network, lora, read_adapter(self.find_base(), lora))
        loss = PackedBartLoss if network.config.model_type == "bart" else PaddedLoss
        return loss(network, self.settings.dropout, self.settings.label_smoothing)

    def _starting_network(self) -> Any:
        base = self.find_base()
        if base is None:
            return BartForConditionalGeneration(self._scratch_config)
        # With LoRA the base's own adapter is trained on, so it stays apart from the weights.
        return load_model(base.whole if self.settings.lora else base)

    def _save_weights(self, trained: Mapping[str, Tensor], folder: Path) -> None:
        base, lora = self.find_base(), self.settings.lora
        if lora is None:
            network = self._starting_network()
            network.load_state_dict(trained, strict=False)
        else:
            assert base is not None
            adapter = read_adapter(base, lora) | dict(trained)
            if base.whole.revision:
                write_adapter(folder, lora, adapter, base.whole)
                return
            # A local base can be moved or changed, so the result must not depend on it.
            network = self._starting_network()
            merge_adapter(network, lora, adapter)
        save_transformers_model(network, folder)
        self.tokenizer.save_pretrained(folder)

    def _method(self) -> str:
        lora = self.settings.lora
        return f"LoRA of rank {lora.rank}" if lora else "All weights trained"
