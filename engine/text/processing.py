"""The processing of one language's text: to tokens, and back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.core.files import normalize_text
from engine.text.casing import Truecaser, capitalize_sentences, read_truecaser, truecase_tokens
from engine.text.characters import CHARACTER_TOKENIZER
from engine.text.tokenizers import TOKENIZERS

CASINGS = {"keep": "", "truecase": "truecased", "lower": "lower-cased"}
"""Maps each casing to a description of what it does."""


@dataclass(frozen=True)
class TextProcessing:
    """How one side of a model's corpus was prepared. The default only splits at spaces.

    >>> processing = TextProcessing("en", "moses", "lower")
    >>> tokens = processing.tokenize("It's late.")
    >>> tokens, processing.detokenize(tokens)
    (('it', "'s", 'late', '.'), "It's late.")
    """

    language: str | None = None
    """An ISO 639-1 code."""
    tokenizer: str = "none"
    """A key of `TOKENIZERS`."""
    casing: str = "keep"
    """A key of `CASINGS`."""
    truecase_model: Path | None = None
    word_list: Path | None = None
    """The known words of a target side of characters, for the feature `unlisted`."""

    @property
    def is_characters(self) -> bool:
        return self.tokenizer == CHARACTER_TOKENIZER

    def __bool__(self) -> bool:
        return (self.tokenizer, self.casing) != ("none", "keep")

    def tokenize(self, text: str) -> tuple[str, ...]:
        """Return the tokens of `text`, as the model's corpus has them."""
        return tuple(self.apply_casing(self.split_text(text)))

    def detokenize(
        self, tokens: Sequence[str], copied_words: Mapping[str, str] | None = None
    ) -> str:
        """Return `tokens` as ordinary text.

        `copied_words` maps each token that was copied from the source to its form there.
        """
        words = tokens if self.casing == "keep" else capitalize_sentences(tokens)
        if copied_words:
            words = [copied_words.get(*pair) for pair in zip(tokens, words, strict=True)]
        return TOKENIZERS[self.tokenizer].join(words, self.language)

    def prepare_line(self, text: str) -> str:
        """Return the tokens of `text`, separated by spaces."""
        return " ".join(self.tokenize(text)) if self else text

    def split_text(self, text: str) -> list[str]:
        """Return the tokens of `text` in their original case."""
        return TOKENIZERS[self.tokenizer].split(normalize_text(text), self.language)

    def apply_casing(self, tokens: list[str], truecaser: Truecaser | None = None) -> list[str]:
        """Return `tokens` in the model's case. `truecaser` stands in for `truecase_model`."""
        if self.casing == "lower":
            return [token.lower() for token in tokens]
        if self.casing == "truecase" and truecaser is None and self.truecase_model:
            truecaser = read_truecaser(self.truecase_model)
        return truecase_tokens(tokens, truecaser) if truecaser else tokens

    def describe(self) -> str:
        """Return a phrase such as "tokenized with sacremoses (en) and truecased"."""
        splitting = TOKENIZERS[self.tokenizer].description
        splitting += f" ({self.language})" if self.language and not self.is_characters else ""
        return " and ".join(filter(None, [splitting, CASINGS[self.casing]]))


NO_PROCESSING = TextProcessing()
