"""From a method's raw hypotheses to the one blurb that can be printed."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scibrief.guard import prose
from scibrief.guard.claims import DROPPED_HEDGE, DROPPED_NEGATION, Claims
from scibrief.guard.fallback import best_sentence
from scibrief.guard.focus import Focus
from scibrief.guard.support import Evidence
from scibrief.text.casing import Casing
from scibrief.text.cleaning import clean_text, plain
from scibrief.text.grammar import is_fragment
from scibrief.text.marked import MarkedText
from scibrief.text.sentences import count_words, is_complete, split_sentences
from scibrief.text.spelling import Spelling
from scibrief.text.words import content_stems

# What each blemish costs a hypothesis, in places of the model's own ranking.
_FLAG_COSTS = {DROPPED_NEGATION: 32.0, DROPPED_HEDGE: 4.5}
_BACKGROUND_COST = 12.0
_FRAGMENT_COST = 10.0
_OFF_TOPIC_COST = 15.0  # for sharing no word with the title
_REPETITION_COST = 8.0
_DANGLING_COST = 6.0
_TRAILING_OFF_COST = 4.0
_LOST_SENTENCE_COST = 1.5
_LENGTH_COST = 12.0  # for each factor of e outside the free range
_FREE_LENGTH_RANGE = (0.85, 1.1)  # as shares of the word target
_OVERSHOOT = 1.4
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[.,;](?: |$))")
_FEWEST_WORDS = 3
_FEWEST_NEW_WORDS = 3
_LONGEST_HYPOTHESIS_CHARS = 4000


@dataclass(frozen=True, slots=True)
class Rejection:
    reason: str
    detail: str


_EMPTY_OUTPUT = Rejection("empty_output", "the model wrote nothing")


class Choice(NamedTuple):
    blurb: MarkedText
    flags: frozenset[str]
    cost: float


class Editor:
    """Judges hypotheses against one article."""

    def __init__(self, title: MarkedText, abstract: MarkedText, words: int, sentences: int) -> None:
        self._abstract, self._words, self._most_sentences = abstract, words, sentences
        self._title_text, self._abstract_text = plain(title.text), plain(abstract.text)
        self.spelling = Spelling(MarkedText.joined([abstract, title], "\n"))
        # Beams share most of their sentences.
        self._verdicts: dict[str, MarkedText | Rejection] = {}

    def choose(self, hypotheses: Sequence[str]) -> Choice | Rejection:
        """The best that passes, or else why the first did not."""
        best, rejections = None, []
        for rank, hypothesis in enumerate(hypotheses):
            if best and best.cost <= rank:
                break
            outcome = self._edit(clean_text(hypothesis[:_LONGEST_HYPOTHESIS_CHARS]))
            if isinstance(outcome, Rejection):
                rejections.append(outcome)
            elif not best or outcome.cost + rank < best.cost:
                best = outcome._replace(cost=outcome.cost + rank)
        return best or next(iter(rejections), _EMPTY_OUTPUT)

    def best_sentence(self) -> MarkedText | None:
        span = best_sentence(self._abstract_text, self._title_text, self._words)
        if not span:
            return None
        sentence = self._abstract.excerpt(*span)
        opening = prose.as_opening(sentence.text)
        rest = sentence.excerpt(len(sentence.text) - len(opening), len(sentence.text))
        return rest._replace(text=opening)

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(f"{self._title_text} . {self._abstract_text}")

    @cached_property
    def focus(self) -> Focus:
        return Focus(self._title_text, self._abstract_text)

    @cached_property
    def _casing(self) -> Casing:
        return Casing(self._title_text, self._abstract_text)

    @cached_property
    def _claims(self) -> Claims:
        return Claims(self._abstract_text)

    def _edit(self, hypothesis: str) -> Choice | Rejection:
        kept: list[MarkedText] = []
        rejection, cost, follows_gap = None, 0.0, False
        for sentence in split_sentences(hypothesis):
            sentence = prose.capitalized(_SPACE_BEFORE_PUNCTUATION.sub("", sentence))
            if len(kept) == self._most_sentences or (follows_gap and prose.refers_back(sentence)):
                break
            opening_cost = _DANGLING_COST * (not kept and prose.dangles(sentence))
            verdict = self._verdict(prose.without_lead_in(sentence) if kept else prose.as_opening(sentence))
            if isinstance(verdict, Rejection):
                rejection, follows_gap = rejection or verdict, True
                # A cut-off tail is to be expected. Without its first sentence a blurb has lost its subject.
                cost += _LOST_SENTENCE_COST * (verdict.reason != "incomplete_sentence")
                if not kept and verdict.reason != "repeats_title":
                    break
            elif kept and prose.adds_nothing(verdict.text, " ".join(part.text for part in kept)):
                cost += _LOST_SENTENCE_COST
            elif self._is_full(kept, verdict):
                break
            else:
                kept.append(verdict)
                cost, follows_gap = cost + opening_cost, False
        if len(kept) == 1 and count_words(kept[0].text) < self._words / 2 and is_fragment(kept[0].text):
            kept, rejection = [], Rejection("incomplete_sentence", "no main verb in")
        if kept:
            return self._priced(kept, cost)
        return (
            Rejection(rejection.reason, f"{rejection.detail}: {hypothesis}") if rejection else _EMPTY_OUTPUT
        )

    def _is_full(self, kept: list[MarkedText], sentence: MarkedText) -> bool:
        """Whether one more sentence would overshoot, and by more than stopping here falls short."""
        length = sum(count_words(part.text) for part in kept)
        longer = length + count_words(sentence.text)
        return longer > _OVERSHOOT * self._words and length * longer > self._words**2

    def _priced(self, sentences: list[MarkedText], cost: float) -> Choice:
        blurb = MarkedText.joined(sentences)
        flags = frozenset().union(*(self._claims.dropped(sentence.text) for sentence in sentences))
        share, (shortest, longest) = count_words(blurb.text) / self._words, _FREE_LENGTH_RANGE
        news = set(content_stems(blurb.text)).difference(content_stems(self._title_text))
        cost += sum(_FLAG_COSTS[flag] for flag in flags)
        cost += _LENGTH_COST * math.log(max(shortest / share, share / longest, 1))
        cost += _REPETITION_COST * prose.repeats_itself(plain(blurb.text), self._abstract_text)
        # The title's words are no merit in a blurb that has no others.
        cost += _OFF_TOPIC_COST * (1 - self.focus.on_topic(blurb.text) * (len(news) >= _FEWEST_NEW_WORDS))
        cost += _TRAILING_OFF_COST * blurb.text.endswith("etc.")
        cost += _BACKGROUND_COST * self.focus.is_background(blurb.text)
        cost += _FRAGMENT_COST * any(is_fragment(sentence.text) for sentence in sentences)
        return Choice(blurb, flags, cost)

    def _verdict(self, sentence: str) -> MarkedText | Rejection:
        if sentence not in self._verdicts:
            self._verdicts[sentence] = self._judge(sentence)
        return self._verdicts[sentence]

    def _judge(self, sentence: str) -> MarkedText | Rejection:
        if prose.is_title(sentence, self._title_text):
            return Rejection("repeats_title", "the title again")
        if not self._is_whole(sentence):
            return Rejection("incomplete_sentence", "no whole sentence in")
        restored = self.spelling.restore(self._casing.restore(sentence))
        if faults := self._evidence.unsupported(restored.text):
            terms = ", ".join(f'"{fault.term}"' for fault in faults)
            return Rejection(f"unsupported_{faults[0].kind}", f"the article lacks {terms} in")
        return restored

    def _is_whole(self, sentence: str) -> bool:
        if count_words(sentence) < _FEWEST_WORDS or not is_complete(sentence) or sentence[0] in ",;:.)":
            return False
        # The stop of "... against E." may be that of the article's "E. coli".
        ending = sentence[-3:]
        return not (
            re.fullmatch(r" [A-Z]\.", ending)
            and re.search(rf"(?<!\d){re.escape(ending)} [a-z]{{3}}", self._abstract_text)
        )
