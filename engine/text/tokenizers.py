"""The registry of tokenizers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from engine.core.files import split_tokens
from engine.text.characters import BOUNDARY, CHARACTER_TOKENIZER, join_characters, split_characters
from engine.text.moses import detokenize_words, tokenize_words
from engine.text.segmentation import join_segments, segment_chinese, segment_graphemes


class Tokenizer(NamedTuple):
    """A way to split text, and its inverse. Both functions also receive the language."""

    description: str
    """What was done to a text, as in "the source was ..."."""
    split: Callable[[str, str | None], list[str]]
    join: Callable[[Sequence[str], str | None], str]
    splits_words: bool = True
    """Whether the tokens are words, so that an unknown one may be recased or split further."""


TOKENIZERS = {
    "none": Tokenizer(
        "split at spaces", lambda text, _: split_tokens(text), lambda tokens, _: " ".join(tokens)
    ),
    "moses": Tokenizer("tokenized with sacremoses", tokenize_words, detokenize_words),
    "jieba": Tokenizer("segmented with jieba", segment_chinese, join_segments),
    "graphemes": Tokenizer("segmented into graphemes", segment_graphemes, join_segments),
    CHARACTER_TOKENIZER: Tokenizer(
        f"split into characters, with {BOUNDARY} around each word",
        split_characters,
        join_characters,
        splits_words=False,
    ),
}
