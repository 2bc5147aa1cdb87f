"""Typed text for a model whose corpus was prepared by an unknown tool.

The model's vocabulary shows how that tool split punctuation and contractions, and whether it kept
capitals. A sentence changes only if it has a word that the tool would not have left as it is, so
prepared input stays the same.
"""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from engine.text.segmentation import (
    HAN,
    UNSPACED,
    compile_pattern,
    has_unspaced_script,
    segment_chinese,
    split_unknown_segment,
)

_MAX_CASED_FRACTION = 0.01
"""A lower-cased vocabulary may still have a few placeholders with capitals."""
_match_punctuated = re.compile(r"[^\W_]+(?:['’-]\w+)*([,?!;:.])[\"”')]*").fullmatch
_match_edges = re.compile(r"([\"“‘«„(\[¿¡$£€]*)(.*?)([\"”’'»“)\],?!;:.%…]*)").fullmatch
_split_marks = re.compile(r"\.{2,}|.").findall
_OPENING_FORMS = {'"': ("``",), "“": ("``", '"'), "‘": ("`", "'"), "(": ("-LRB-", "-lrb-")}
_CLOSING_FORMS = {'"': ("''",), "”": ("''", '"'), "’": ("'",), ")": ("-RRB-", "-rrb-")}
_TREEBANK_SPLITS = {"cannot": ["can", "not"], "gonna": ["gon", "na"], "wanna": ["wan", "na"]}


class InputAdapter:
    """Splits and recases sentences to fit the words that `list_words` returns, on demand."""

    def __init__(self, list_words: Callable[[], Collection[str]]) -> None:
        self._list_words = list_words

    @cached_property
    def known_words(self) -> Collection[str]:
        return self._list_words()

    @cached_property
    def _is_lower_cased(self) -> bool:
        cased_count = sum(word != word.lower() and word[0] != "-" for word in self.known_words)
        return cased_count <= _MAX_CASED_FRACTION * len(self.known_words)

    @cached_property
    def _is_truecased(self) -> bool:
        """Whether sentence starts were normalized, so that few words are known in two cases."""
        words = self.known_words
        doubled_count = sum(word != word.lower() and word.lower() in words for word in words)
        return doubled_count <= _MAX_CASED_FRACTION * len(words)

    def adapt_words(self, words: Sequence[str]) -> Sequence[str]:
        """Return the tokens for the space-separated `words`, or `words` if they are prepared."""
        last_index = len(words) - 1
        if not any(self._is_typed(word, index, last_index) for index, word in enumerate(words)):
            return words
        tokens: list[str] = []
        for index, word in enumerate(words):
            next_word = words[index + 1] if index < last_index else ""
            tokens += self._split_word(word.lower() if self._is_lower_cased else word, next_word)
        if tokens[0] not in self.known_words and tokens[0].lower() in self.known_words:
            tokens[0] = tokens[0].lower()
        return tokens

    def _is_typed(self, word: str, index: int, last_index: int) -> bool:
        """Return whether `word` shows that its sentence has not been prepared."""
        if len(word) == 1 and not word.isupper():
            return False
        if has_unspaced_script(word):
            has_punctuation = compile_pattern(f"[{UNSPACED}][。？！，、]").search(word)
            return bool(has_punctuation or not last_index) and self._is_splittable(word)
        if (word.isalnum() and word == word.lower()) or word in self.known_words:
            return False
        if word.lower() in self.known_words:
            return self._is_lower_cased or (index == 0 and self._is_truecased)
        if match := _match_punctuated(word):  # A period may mark an abbreviation or an ordinal.
            if match[1] != "." or (index == last_index and not word[:-1].isdigit()):
                return match[1] in self.known_words or self._is_splittable(word, 1)
            return False
        return ("'" in word or "’" in word) and len(self._split_contraction(word.lower())) > 1

    def _is_splittable(self, word: str, max_unknown_count: int | None = None) -> bool:
        """Return whether `word` is unknown, and splits into tokens of which most are known."""
        if word in self.known_words:
            return False
        tokens = self._split_word(word.lower() if self._is_lower_cased else word, "")
        unknown_count = sum(token not in self.known_words for token in tokens)
        return len(tokens) > 1 and unknown_count <= (max_unknown_count or len(tokens) // 2)

    def _split_word(self, word: str, next_word: str) -> list[str]:
        is_final = not next_word and word.endswith(".") and word.count(".") == 1 and word != "."
        if word in self.known_words and not (is_final or word.endswith("n't")):
            return [word]
        if has_unspaced_script(word):
            return self._segment_run(word)
        match = _match_edges(word)
        assert match
        opening, core, closing = match.groups()
        if not core:
            return [word]
        if closing[:1] == "." and closing[:2] != ".." and self._is_abbreviation(core, next_word):
            core, closing = f"{core}.", closing[1:] if next_word else closing
        return [
            *(self._choose_form(mark, _OPENING_FORMS) for mark in opening),
            *self._split_contraction(core),
            *(self._choose_form(mark, _CLOSING_FORMS) for mark in _split_marks(closing)),
        ]

    def _is_abbreviation(self, stem: str, next_word: str) -> bool:
        if next_word:
            return f"{stem}." in self.known_words or "." in stem.strip("0123456789.")
        return f"{stem}." in self.known_words and stem not in self.known_words

    def _choose_form(self, mark: str, forms: dict[str, tuple[str, ...]]) -> str:
        candidates = (mark, *forms.get(mark, ()))
        return next((form for form in candidates if form in self.known_words), mark)

    def _split_contraction(self, word: str) -> list[str]:
        """Split `word` as the Penn Treebank or as Moses does, if the vocabulary has the clitic."""
        known_words, plain_word = self.known_words, word.replace("’", "'")
        if plain_word.endswith("n't") and "n't" in known_words and plain_word[:-3]:
            return [plain_word[:-3], "n't"]
        if word in known_words or plain_word in known_words:
            return [word if word in known_words else plain_word]
        stem, apostrophe, ending = plain_word.rpartition("'")
        if not (stem and ending):
            parts = _TREEBANK_SPLITS.get(word, [word])
            return parts if all(part in known_words for part in parts) else [word]
        for mark in apostrophe, "&apos;":
            if mark + ending in known_words:
                return [stem, mark + ending]
            if stem + mark in known_words:
                return [stem + mark, ending]
        return [word]

    def _segment_run(self, run: str) -> list[str]:
        """Segment `run` with jieba if that gives known words, or else by the vocabulary alone."""
        known_words = self.known_words
        segments = segment_chinese(run) if compile_pattern(f"[{HAN}]").search(run) else [run]
        is_chinese = not compile_pattern(rf"(?![{HAN}])[{UNSPACED}]").search(run)
        if is_chinese and all(segment in known_words for segment in segments):
            return segments
        tokens = [part for item in segments for part in split_unknown_segment(item, known_words)]
        if is_chinese and all(token in known_words for token in tokens):
            return tokens
        return whole if len(whole := split_unknown_segment(run, known_words)) > 1 else tokens
