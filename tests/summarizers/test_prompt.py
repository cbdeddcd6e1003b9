from hypothesis import given
from hypothesis import strategies as st
from tests.tiny_models import byte_tokenizer

from scibrief import Article
from scibrief.summarizers.folder import PromptFormat
from scibrief.summarizers.seq2seq.prompt import encode_prompt, prompt_text

TOKENIZER = byte_tokenizer()


def test_stored_models_depend_on_this_exact_layout():
    article, layout = Article(id="a", title="Title", abstract="Text."), PromptFormat(length_control=True)
    assert prompt_text(layout, article, 28) == "30 words | Title | Text."
    assert prompt_text(layout, Article(id="a", abstract="Text."), 180) == "100 words | Text."
    assert prompt_text(PromptFormat(prefix="summarize: ", title=False), article, 28) == "summarize: Text."


@given(st.lists(st.sampled_from(["</s>", "<s>", "<pad>", "<mask>"]) | st.text(max_size=6), max_size=12))
def test_any_text_stays_text_within_the_limit(parts):
    text = "".join(parts)
    prompt = encode_prompt(TOKENIZER, PromptFormat(max_input_tokens=32), Article(id="a", abstract=text), 30)
    first, *body, last = prompt.token_ids
    assert (first, last) == (TOKENIZER.bos_token_id, TOKENIZER.eos_token_id)
    assert not set(body) & set(TOKENIZER.all_special_ids)
    assert len(body) == min(len(text.encode()), 30)
    assert prompt.truncated == (len(text.encode()) > 30)
