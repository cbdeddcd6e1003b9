import torch
from tests.toy_training import ARTICLES, SCRATCH, make_task

from scibrief import Article
from scibrief.decoding.beams import Search
from scibrief.decoding.keywords import Keyword, RewardingDecoder
from scibrief.decoding.search import beam_search
from scibrief.summarizers.seq2seq.lexicon import Lexicon

END = 1
SEARCH = Search(
    beams=3, min_tokens=4, max_tokens=9, start_token=0, end_token=END, block_trigrams=False, length_penalty=0
)


class FondOfTwo:
    def step(self, tokens):
        return torch.tensor([-9.0, -0.5, -1.0, -2.0, -2.0, -2.1]).repeat(*tokens.shape, 1)

    def select(self, articles, parents):
        pass


def test_each_keyword_is_rewarded_once_in_any_of_its_forms():
    token_ids = torch.tensor([[0, 1, 2, 30, 40, 50]] * 3)
    keywords = [
        {30: Keyword(0, 1.5), 50: Keyword(0, 1.5), 40: Keyword(1, 1.25)},
        {},
        {40: Keyword(0, 0.5), 99: Keyword(1, 20.0)},  # too small to matter, and not scored at all
    ]
    found = beam_search(RewardingDecoder(FondOfTwo(), keywords, token_ids, 3), 3, SEARCH, torch.device("cpu"))
    assert [(sorted(best.tokens), best.score) for best, *_ in found] == [
        ([2, 2, 3, 4], -3.75),
        ([2, 2, 2, 2], -4.5),
        ([2, 2, 2, 2], -4.5),
    ]


def test_keywords_are_the_titles_words_and_those_that_the_abstract_repeats():
    tokenizer = make_task("seq2seq", scratch=SCRATCH).tokenizer
    lexicon = Lexicon(tokenizer, len(tokenizer))
    article = Article(id="a", title="the films", abstract="The films glow and glow in water.")
    keywords = lexicon.keywords(article, 3.0)
    assert {tokenizer.decode([token]): round(word.bonus, 3) for token, word in keywords.items()} == {
        " films": 1.2,
        " glow": 0.5,
    }
    assert lexicon.keywords(Article(id="b", title="", abstract=ARTICLES[2].abstract), 1.0) == {}
