"""How large a request may be."""

from scibrief.linkage import base as linkage

MAX_BODY_BYTES = 4_000_000
MAX_BODY_SECONDS = 30  # to arrive

MAX_ARTICLES = 64
MAX_ID_CHARS = 500
MAX_TITLE_CHARS = 5_000
MAX_ABSTRACT_CHARS = 50_000
MAX_SPANS = 1_000

MAX_PAPERS = 16
MAX_CITANCES = 128  # of all the request's papers
MAX_SENTENCES = linkage.MAX_SENTENCES
MAX_SENTENCE_CHARS = 10_000  # a citance's too
MAX_PAPER_CHARS = 1_000_000
