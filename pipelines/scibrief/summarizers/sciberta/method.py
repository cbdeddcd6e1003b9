"""SciBERTA on the fast runtime."""

from collections.abc import Sequence

from scibrief.records import Article
from scibrief.summarizers.method import SummarySettings
from scibrief.summarizers.sciberta.network import load_network
from scibrief.summarizers.sciberta.spelling import restore_text
from scibrief.summarizers.seq2seq.fast import FastMethod, SpecialTokens
from scibrief.summarizers.seq2seq.pretrained import load_tokenizer, loading, manifest_of, require_finite
from scibrief.summarizers.sources import ModelSource


class SciBertaMethod(FastMethod):
    def detokenize(self, tokens: Sequence[int], article: Article) -> str:
        return restore_text(self.tokenizer, tokens, f"{article.title} {article.abstract}")


def load_method(source: ModelSource, settings: SummarySettings, device: str) -> SciBertaMethod:
    with loading(source):
        network = load_network(source.folder)
        require_finite(network, source)
        weights = network.runtime_weights()
    tokenizer = load_tokenizer(source)
    special = SpecialTokens(tokenizer.cls_token_id, tokenizer.sep_token_id)
    return SciBertaMethod(weights, special, tokenizer, manifest_of(source), settings, device)
