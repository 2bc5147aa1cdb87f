"""Writes a language model with the same words as the exported rules."""

import mmap
import shutil
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, takewhile
from pathlib import Path

from engine.core.errors import InputError
from engine.core.files import (
    is_plain_file,
    normalize_text,
    open_input,
    open_output,
    read_text_blocks,
)
from engine.core.progress import Progress
from engine.lm.arpa_repair import ArpaRepair, match_section
from engine.lm.model import BEGIN, BINARY_MAGIC, END, UNKNOWN, LanguageModel
from workbench.system_export.model import SystemModel, UnsupportedModel

Escape = Callable[[str], str]

_SPECIAL_WORDS = {BEGIN, END, UNKNOWN, UNKNOWN.upper()}
_UNKNOWN_WORDS = {UNKNOWN.encode(), UNKNOWN.upper().encode()}


def check_language_models(model: SystemModel, escape: Escape, shifts_unknown: bool = False) -> None:
    """Raise `UnsupportedModel` unless `write_language_models` can write those of `model`."""
    for lm in model.language_models:
        if shifts_unknown and lm.unknown_weight and not lm.weight:
            raise UnsupportedModel("it cannot weight the unknown words of a model of weight 0")
        if not _is_binary(lm.model):
            continue
        cause = f"the KenLM binary {lm.model.source.path.name} cannot be changed"
        if shifts_unknown and lm.unknown_weight:
            raise UnsupportedModel(f"{cause} to weight unknown words; use its ARPA file")
        vocabulary = _read_binary_vocabulary(lm.model)
        for stored, escaped in _find_changed_words(model, lm.model, vocabulary, escape).items():
            change = f"to have {escaped.decode()} for {stored.decode()}"
            raise UnsupportedModel(f"{cause} {change}; use its ARPA file")


def write_language_models(
    model: SystemModel,
    directory: Path,
    escape: Escape,
    progress: Progress,
    shifts_unknown: bool = False,
) -> list[str]:
    """Write the language models of `model` into `directory`, and return their file names.

    With `shifts_unknown`, the weight of unknown words becomes part of the probability of <unk>.
    The files are not compressed, because KenLM may be built without zlib.
    """
    names: list[str] = []
    for index, (lm, weight, unknown_weight) in enumerate(model.language_models):
        progress("Writing the language model", 0, 0)
        if not lm.source.is_current():
            cause = "the language model cannot be read again, or has changed since it was loaded"
            raise InputError(lm.source.path, None, cause)
        names.append(f"lm{index or ''}.{'binary' if _is_binary(lm) else 'arpa'}")
        with open_output(directory / names[-1]) as output:
            if _is_binary(lm):
                with open_input(lm.source.path) as stream:
                    shutil.copyfileobj(stream, output)
            else:
                shift = unknown_weight / weight if shifts_unknown and unknown_weight else 0
                output.writelines(_convert_arpa(model, lm, escape, shift))
    return names


def reject_collisions(words: Iterable[str], escaped_words: Iterable[str]) -> None:
    """Raise `UnsupportedModel` if two of the distinct `words` have the same escaped form."""
    word_by_escaped: dict[str, str] = {}
    for word, escaped in zip(words, escaped_words, strict=True):
        if (other := word_by_escaped.setdefault(escaped, word)) != word:
            raise UnsupportedModel(
                f"the words {other} and {word} would both be written as {escaped}"
            )


def _is_binary(model: LanguageModel) -> bool:
    return model.suffix_filters is None


def _convert_arpa(
    model: SystemModel, lm: LanguageModel, escape: Escape, unknown_shift: float
) -> Iterator[bytes]:
    vocabulary = _read_arpa_vocabulary(lm)
    changes = _find_changed_words(model, lm, vocabulary, escape)
    adds_unknown = _UNKNOWN_WORDS.isdisjoint(vocabulary)
    for line in _split_lines(ArpaRepair(_read_lines(lm), lm.source.path, adds_unknown)):
        fields = line.rstrip(b"\n").split(b"\t")
        if len(fields) == 1:
            yield line
            continue
        words = fields[1].split()
        if unknown_shift and words[-1] in _UNKNOWN_WORDS:
            if (probability := float(fields[0]) + unknown_shift) > 0:
                raise UnsupportedModel(
                    "the weight of unknown words would give <unk> a probability above 1"
                )
            fields[0] = b"%.9g" % probability
        fields[1] = b" ".join([changes.get(word, word) for word in words])
        yield b"\t".join(fields) + b"\n"


def _read_lines(model: LanguageModel) -> Iterator[bytes]:
    with open_input(model.source.path) as stream:
        yield from _split_lines(read_text_blocks(stream, model.source.path))


def _split_lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    return chain.from_iterable(block.splitlines(True) for block in blocks)


def _read_arpa_vocabulary(model: LanguageModel) -> list[bytes]:
    lines = _read_lines(model)
    next(filter(match_section, lines))
    entries = map(bytes.split, takewhile(lambda line: not match_section(line), lines))
    return [fields[1] for fields in entries if fields]


def _read_binary_vocabulary(model: LanguageModel) -> list[bytes]:
    def split_words(data: bytes | mmap.mmap) -> list[bytes]:
        return data[data.rfind(UNKNOWN.encode() + b"\0") :].split(b"\0")[:-1]

    if not is_plain_file(path := model.source.path, BINARY_MAGIC):
        with open_input(path) as stream:
            return split_words(stream.read())
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return split_words(data)


def _find_changed_words(
    model: SystemModel, lm: LanguageModel, vocabulary: list[bytes], escape: Escape
) -> dict[bytes, bytes]:
    """Return the exported form of each word of `vocabulary` whose stored form differs from it."""
    word_by_stored = _invert_stored_forms(model, lm)
    stored_words = [word.decode(errors="surrogateescape") for word in vocabulary]
    words = [word_by_stored.get(stored, stored) for stored in stored_words]
    escaped_words = [word if word in _SPECIAL_WORDS else escape(word) for word in words]
    reject_collisions(stored_words, escaped_words)
    return {
        stored.encode(errors="surrogateescape"): escaped.encode(errors="surrogateescape")
        for stored, escaped in zip(stored_words, escaped_words, strict=True)
        if stored != escaped
    }


def _invert_stored_forms(model: SystemModel, lm: LanguageModel) -> dict[str, str]:
    """Return the rules' form of each word that `lm` stores in another form.

    A stored &apos; stands for an apostrophe, unless the rules have that escape as a word too.
    """
    forms = lm.unnormalized_words
    if not forms:
        return {}
    target_words = model.collect_target_words()
    is_escaped = any(word != normalize_text(forms[word]) for word in target_words & forms.keys())
    word_by_stored = {}
    for word, stored in forms.items():
        normalized = normalize_text(stored)
        word_by_stored[stored] = (
            word if is_escaped and normalized not in target_words else normalized
        )
    return word_by_stored
