"""PGN and PGN-E as a summarization method."""

from collections.abc import Sequence

from scibrief.decoding.kernels import choose_device
from scibrief.records import Article
from scibrief.summarizers.folder import PromptFormat
from scibrief.summarizers.method import Draft, Method, SummarySettings
from scibrief.summarizers.recurrent.architecture import PgnArchitecture
from scibrief.summarizers.recurrent.context import load_context
from scibrief.summarizers.recurrent.pointer import PointerGenerator
from scibrief.summarizers.recurrent.storage import read_architecture, read_vocabulary, reading, with_weights
from scibrief.summarizers.recurrent.words import RunningText
from scibrief.summarizers.recurrent.writer import Writer
from scibrief.summarizers.sources import ModelSource


class PgnMethod(Method):
    def __init__(self, writer: Writer, layout: PromptFormat, settings: SummarySettings) -> None:
        super().__init__(settings)
        self._writer, self._layout = writer, layout

    def draft(self, articles: Sequence[Article]) -> list[Draft]:
        words, limit = self.settings.words, self._layout.max_input_tokens
        prompts = [RunningText(article).prompt(self._layout, words) for article in articles]
        # For 30 words, these are the paper's limits: 25 to 100 tokens.
        found = self._writer.write(
            [prompt.cut(limit) for prompt in prompts], self.settings.beams, words * 5 // 6, words * 10 // 3
        )
        return [
            Draft([written.text for written in hypotheses], truncated=len(prompt.tokens) > limit)
            for prompt, hypotheses in zip(prompts, found, strict=True)
        ]


def load_method(source: ModelSource, settings: SummarySettings, device: str) -> PgnMethod:
    assert source.manifest
    shape, vocabulary = read_architecture(source, PgnArchitecture), read_vocabulary(source)
    place = choose_device(device)
    network = with_weights(PointerGenerator(len(vocabulary), shape), source).to(place)
    with reading(source):
        context = load_context(source, shape.context, settings.precision, place) if shape.context else None
    writer = Writer(network, vocabulary, source.manifest.length_penalty, context)
    return PgnMethod(writer, source.manifest.prompt, settings)
