"""What the tasks of the recurrent models share: each goes on from a model folder, and writes one."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

from torch import Tensor, nn

from scibrief.summarizers.recurrent.architecture import Sizes
from scibrief.summarizers.recurrent.storage import read_vocabulary, write_network
from scibrief.summarizers.recurrent.words import END, MARKERS, Words
from scibrief.summarizers.sources import resolve_model
from scibrief.training.task import Example
from scibrief.training.tasks.settings import OptimizerSettings, SummarizerSettings
from scibrief.training.tasks.summarization import SummarizationTask


class RecurrentTask(SummarizationTask):
    prefers_fp32_on_cpu = True  # the products are too small to gain from bf16
    shape: Sizes

    def __init__(
        self, settings: SummarizerSettings, optimizer: OptimizerSettings, seed: int, start: str
    ) -> None:
        """`start` is the folder with the first weights, named so that every worker finds it."""
        super().__init__(settings, optimizer, seed)
        self.start, self.vocabulary = start, read_vocabulary(resolve_model(start))

    def _copying_pair(self, source: Words, target: Words, texts: Sequence[str] = ()) -> Example:
        words = source.strings()
        extension = self.vocabulary.extended_by(words)
        # A cut target loses its end too, so the model never learns to stop in mid-sentence.
        target_words = [*target.strings(), MARKERS[END]][: self.common.max_target_tokens]
        return Example(extension.ids(words), extension.ids(target_words), texts)

    def _save_weights(self, trained: Mapping[str, Tensor], folder: Path) -> None:
        network = self._starting_network()
        network.load_state_dict(trained, strict=False)
        write_network(folder, self.shape, self.vocabulary, network)

    @abstractmethod
    def _starting_network(self) -> nn.Module: ...
