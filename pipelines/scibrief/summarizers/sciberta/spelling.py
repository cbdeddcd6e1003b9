"""From word pieces back to text."""

from collections.abc import Sequence
from typing import Any

from scibrief.summarizers.rejoining import rejoin
from scibrief.text.chemistry import Token


def restore_text(tokenizer: Any, token_ids: Sequence[int], article_text: str) -> str:
    """An unknown word that the article does not settle stays `[UNK]`, which the guard refuses."""
    markers = {tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id}
    written = tokenizer.convert_ids_to_tokens([token for token in token_ids if token not in markers])
    encoded = tokenizer(
        article_text,
        add_special_tokens=False,
        split_special_tokens=True,
        return_offsets_mapping=True,
        verbose=False,
    )
    pieces = tokenizer.convert_ids_to_tokens(encoded.input_ids)
    source = [Token(piece, *span) for piece, span in zip(pieces, encoded.offset_mapping, strict=True)]
    return rejoin(written, source, article_text, tokenizer.unk_token)
