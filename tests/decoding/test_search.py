import torch
from hypothesis import given
from hypothesis import strategies as st

from scibrief.decoding.beams import Search, _largest
from scibrief.decoding.search import beam_search

CPU = torch.device("cpu")
START, END = 0, 1


class Bigrams:
    """A model that is no Transformer: each article has a table from the last token to the next."""

    def __init__(self, logits):
        self.tables = logits.log_softmax(2)

    def step(self, tokens):
        return self.tables.take_along_dim(tokens[:, :, None], 1)

    def select(self, articles, parents):
        if articles is not None:
            self.tables = self.tables[articles]


def trigrams(tokens):
    return list(zip(tokens, tokens[1:], tokens[2:], strict=False))


@given(st.integers(0, 2**31), st.integers(1, 5), st.integers(0, 9), st.integers(10, 25), st.floats(0, 2))
def test_hypotheses_keep_the_limits_and_are_scored_rightly(seed, beams, fewest, most, penalty):
    torch.manual_seed(seed)
    logits = torch.randn(4, 30, 30) * 2
    search = Search(
        beams=beams,
        min_tokens=fewest,
        max_tokens=most,
        start_token=START,
        end_token=END,
        length_penalty=penalty,
    )
    found = beam_search(Bigrams(logits), 4, search, CPU)
    for table, hypotheses in zip(logits.log_softmax(2), found, strict=True):
        assert len(hypotheses) == beams
        assert [h.score for h in hypotheses] == sorted((h.score for h in hypotheses), reverse=True)
        for tokens, score in hypotheses:
            path = [START, *tokens, END]
            assert fewest <= len(tokens) < most
            assert len(set(trigrams(path[:-1]))) == len(trigrams(path[:-1]))
            steps = table[path[:-1], path[1:]][: most - 1]  # a forced end costs nothing
            assert abs(steps.sum() / (len(tokens) + 1) ** penalty - score) < 1e-3
    assert found == [beam_search(Bigrams(table[None]), 1, search, CPU)[0] for table in logits]


def test_blocking_by_word_lets_a_name_be_spelled_twice():
    name = [2, 3, 4, 5]  # as " MAP", "b", "Br", "3"
    logits = torch.zeros(1, 8, 8)
    for last, following in zip([START, *name], [*name, name[0]], strict=True):
        logits[0, last, following] = 9
    search = Search(beams=1, min_tokens=8, max_tokens=9, start_token=START, end_token=END)
    word_starts = torch.tensor([[token not in name[1:] for token in range(8)]])

    assert beam_search(Bigrams(logits), 1, search, CPU)[0][0].tokens != name * 2
    assert beam_search(Bigrams(logits), 1, search, CPU, word_starts)[0][0].tokens == name * 2


@given(st.integers(0, 2**31), st.integers(10, 9000), st.integers(1, 10))
def test_ranking_by_chunks_finds_what_topk_does(seed, size, count):
    torch.manual_seed(seed)
    x = torch.randn(3, size).cumsum(1)  # so that the largest lie close together
    values, places = _largest(x, count)
    assert torch.equal(values, x.topk(count).values)
    assert torch.equal(values, x.gather(1, places))
