"""A translator's conversion of text to its source tokens, and of derivations to text."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, partial

import numpy as np

from engine.core.files import split_tokens
from engine.core.views import Ints
from engine.corpus.segments import Segment
from engine.forest.derivation import Derivation
from engine.grammar import Grammar
from engine.grammar.packing import KIND_BITS
from engine.grammar.symbols import Kind
from engine.grammar.weights import FALLBACK_FEATURE
from engine.text import NO_PROCESSING, TOKENIZERS, TextProcessing, detect_processing
from engine.text.adaptation import InputAdapter
from engine.text.casing import Truecaser, read_truecaser
from engine.text.characters import restore_case
from engine.text.segmentation import has_unspaced_script, split_unknown_segment

_CHUNK_SIZE = 1 << 16


class ProcessedSentence(Segment):
    """The tokens of a text, with the original form of each token whose case was changed."""

    original_forms: dict[str, str]
    cased_text: str | None = None
    """The text, if it was lower-cased for a model of characters."""


class TextCodec:
    """Applies the `source` and `target` processing of a model that has `grammar`.

    A side without processing was prepared by an unknown tool, so typed text is adapted to the
    words of `grammar`. `added_words` are the source words of rules that were added to it.
    """

    def __init__(
        self,
        grammar: Grammar,
        source: TextProcessing = NO_PROCESSING,
        target: TextProcessing = NO_PROCESSING,
        added_words: frozenset[str] = frozenset(),
    ) -> None:
        self.source, self.target = source, target
        self._grammar, self._added_words = grammar, added_words
        self._source_adapter = InputAdapter(self._list_source_words)
        self._target_adapter = InputAdapter(self._list_target_words)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return TextCodec, (self._grammar, self.source, self.target, self._added_words)

    @cached_property
    def _source_truecaser(self) -> Truecaser | None:
        """Checking the file's version for each sentence would take longer than tokenizing it."""
        return read_truecaser(path) if (path := self.source.truecase_model) else None

    def with_words(self, words: Iterable[str]) -> TextCodec:
        """Return a codec to which the source `words` are known too."""
        return TextCodec(self._grammar, self.source, self.target, self._added_words.union(words))

    def encode_source(self, words: Sequence[str]) -> Sequence[str]:
        """Return the tokens of the text whose space-separated parts are `words`."""
        if not self.source:
            adapted = self._source_adapter.adapt_words(words)
            return words if adapted is words else tuple(adapted)
        text = " ".join(words)
        if self.source.is_characters and text != text.lower() and self._is_lower_cased:
            sentence = ProcessedSentence(self.source.split_text(text.lower()))
            sentence.original_forms, sentence.cased_text = {}, text
            return sentence
        forms = self.source.split_text(text)
        truecaser = self._source_truecaser
        tokens = self.source.apply_casing(forms, truecaser)
        if truecaser and text.isupper():
            tokens = [truecaser.get(form.lower(), form) for form in forms]
        pairs = list(zip(tokens, forms, strict=True))
        if TOKENIZERS[self.source.tokenizer].splits_words:
            pairs = [fitted for pair in pairs for fitted in self._fit_token(*pair)]
        sentence = ProcessedSentence(token for token, _ in pairs)
        sentence.original_forms = {token: form for token, form in pairs if token != form}
        return sentence

    def encode_target(self, words: Sequence[str]) -> tuple[str, ...]:
        """Return the tokens of a reference or an expected translation that consists of `words`."""
        if self.target:
            return self.target.tokenize(" ".join(words))
        return tuple(self._target_adapter.adapt_words(words))

    def encode_references(self, texts: Sequence[str]) -> list[str]:
        """Return the tokens of each of `texts`, separated by spaces."""
        if not (self.target or detect_processing(texts)):
            return list(texts)
        return [" ".join(self.encode_target(split_tokens(text))) for text in texts]

    def format_derivations(self, derivations: list[Derivation], source: object) -> list[Derivation]:
        """Return `derivations` of the input `source`, each with ordinary text as its `text`."""
        if self.source or self.target:
            for derivation in derivations:
                derivation.formatter = partial(self._format_derivation, source)
        return derivations

    def _format_derivation(self, source: object, derivation: Derivation) -> str:
        text = self.target.detokenize(derivation.words, _find_copied_words(derivation, source))
        cased_text = source.cased_text if isinstance(source, ProcessedSentence) else None
        return restore_case(text, cased_text) if cased_text else text

    @cached_property
    def _is_lower_cased(self) -> bool:
        """Whether the source side of a model of characters has no capitals."""
        text = self.source.detokenize(list(self._source_adapter.known_words))
        return text == text.lower()

    def _fit_token(self, token: str, form: str) -> list[tuple[str, str]]:
        """Return known tokens for an unknown `token`, if there are any, with their forms."""
        if has_unspaced_script(token):
            if token not in (known_words := self._source_adapter.known_words):
                return [(part, part) for part in split_unknown_segment(token, known_words)]
        elif token not in self._grammar.names and form in self._grammar.names:
            return [(form, form)]
        return [(token, form)]

    def _list_source_words(self) -> Collection[str]:
        return _list_words(self._grammar, self._grammar.sources.values) | self._added_words

    def _list_target_words(self) -> Collection[str]:
        return _list_words(self._grammar, self._grammar.columns.targets.values)


def _find_copied_words(derivation: Derivation, source: object) -> dict[str, str]:
    """Map the tokens that `derivation` copies to their forms in `source`, if case may differ."""
    words = derivation.words
    forms = source.original_forms if isinstance(source, ProcessedSentence) else {}
    may_start_with_copy = words and isinstance(source, tuple) and words[0] in source
    if not ((may_start_with_copy and words[0].islower()) or forms.keys() & words):
        return {}  # Listing the rules is slow.
    return {
        word: forms.get(word, word)
        for _, rule, _ in derivation.applications
        if FALLBACK_FEATURE in rule.features
        for word in rule.source.words
    }


def _list_words(grammar: Grammar, packed_symbols: Ints) -> set[str]:
    names = grammar.names.strings
    end, symbols = len(names) << KIND_BITS, np.asarray(packed_symbols)
    is_used = np.zeros(end + 1, bool)  # The last element takes the symbols that are not names.
    for start in range(0, len(symbols), _CHUNK_SIZE):
        is_used.put(symbols[start : start + _CHUNK_SIZE], True, mode="clip")
    word_ids = np.flatnonzero(is_used[Kind.WORD : end : 1 << KIND_BITS])
    return {names[word_id] for word_id in word_ids.tolist()}
