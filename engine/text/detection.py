"""Deciding from a sample whether a text needs tokenizing, segmenting or truecasing."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from engine.core.errors import EspalierError
from engine.text.processing import CASINGS, TextProcessing
from engine.text.segmentation import (
    ABUGIDAS,
    HAN,
    KANA,
    MAX_SEGMENTED_HAN_RUN,
    UNSPACED,
    compile_pattern,
)
from engine.text.tokenizers import TOKENIZERS

_SAMPLE_SIZE = 2000
_MAX_SEGMENTED_RUN = {"zh": MAX_SEGMENTED_HAN_RUN, "ja": 3.5}
"""The maximum mean number of characters between the spaces of segmented text."""
_MAX_SEGMENTED_ABUGIDA_RUN = 8.0
_ATTACHED_PUNCTUATION = re.compile(r"[^\s.,?!;:&][,?!،؟।](?!\S)|(?<!\S)[^\s.]+\.[\"”»)]?$", re.M)
_DETACHED_PUNCTUATION = re.compile(r"(?<!\S)[,.،।](?!\S)")
_DETACHED_MARK = re.compile(r"(?<!\S)[?!؟](?!\S)")
_FUNCTION_WORDS = {
    "en": "the and of to you is that it with this what are was",
    "fr": "le les et est je vous pas une des que il dans pour",
    "it": "il che di non è per una sono gli della ho questo",
    "de": "der die das und ist ich nicht ein eine zu sie mit",
    "es": "el los las que y es por una está del qué con",
    "pt": "o os não que é um uma você do da em eu",
    "nl": "het een ik niet van en dat is zijn je op",
    "ru": "и в не на я что он с это как",
}


@dataclass(frozen=True)
class TextOptions:
    """A user's choices for one side of a corpus. None selects what the text needs."""

    language: str | None = None
    tokenizer: str | None = None
    casing: str | None = None

    def __post_init__(self) -> None:
        if self.language and not re.fullmatch("[a-z]{2,3}", self.language):
            raise EspalierError(f"language must be a code such as en or zh, got {self.language!r}")
        for name, choices in ("tokenizer", TOKENIZERS), ("casing", CASINGS):
            if (value := getattr(self, name)) and value not in choices:
                raise EspalierError(f"{name} must be one of {', '.join(choices)}, got {value!r}")


def detect_processing(lines: Sequence[str], options: TextOptions | None = None) -> TextProcessing:
    """Return the processing that `lines` need, without a truecase model.

    Text that is already tokenized also keeps its case, unless `options` say otherwise.
    """
    options, sample = options or TextOptions(), lines[:: len(lines) // _SAMPLE_SIZE + 1]
    text = "\n".join(sample)
    is_unspaced = 3 * _count_characters(UNSPACED, text) > sum(map(str.isalpha, text))
    language = options.language or (_detect_script if is_unspaced else _detect_language)(text)
    tokenizer = options.tokenizer
    if tokenizer is None and is_unspaced:
        segmenter = "jieba" if language == "zh" else "graphemes"
        tokenizer = "none" if _is_segmented(text, language) else segmenter
    elif tokenizer is None:
        tokenizer = "none" if _is_tokenized(text, language) else "moses"
    needs_truecasing = tokenizer == "moses" and _has_capitalized_sentences(sample)
    casing = options.casing or ("truecase" if needs_truecasing else "keep")
    return TextProcessing(language, tokenizer, casing)


def _count_characters(character_class: str, text: str) -> int:
    return 0 if text.isascii() else len(compile_pattern(f"[{character_class}]").findall(text))


def _detect_script(text: str) -> str | None:
    han, kana, abugida = (_count_characters(script, text) for script in (HAN, KANA, ABUGIDAS))
    if abugida > han + kana:
        return "th" if 2 * _count_characters("\u0e00-\u0e7f", text) > abugida else None
    return "ja" if 10 * kana > han else "zh"


def _detect_language(text: str) -> str | None:
    """Return the language whose function words make up a tenth of `text` or more, if any."""
    counts = Counter(re.findall(r"\w+", text.lower()))
    count, language = max(
        (sum(counts[word] for word in words.split()), language)
        for language, words in _FUNCTION_WORDS.items()
    )
    return language if 10 * count > counts.total() else None


def _is_segmented(text: str, language: str | None) -> bool:
    runs = compile_pattern(rf"[{UNSPACED}]+[。？！，、]?").findall(text)
    max_length = _MAX_SEGMENTED_RUN.get(language or "", _MAX_SEGMENTED_ABUGIDA_RUN)
    return sum(map(len, runs)) <= max_length * len(runs)


def _is_tokenized(text: str, language: str | None) -> bool:
    detached_count = len(_DETACHED_PUNCTUATION.findall(text))
    if language != "fr":  # Ordinary French has a space before these.
        detached_count += len(_DETACHED_MARK.findall(text))
    attached_count = len(_ATTACHED_PUNCTUATION.findall(text))
    # A list of words has a few abbreviations, and no punctuation besides.
    return attached_count <= max(detached_count, text.count("\n") // 20)


def _has_capitalized_sentences(lines: Sequence[str]) -> bool:
    initials = [next(filter(str.isalpha, line), "") for line in lines]
    return 2 * sum(map(str.isupper, initials)) > sum(map(bool, initials))
