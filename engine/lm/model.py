"""Loads a language model with KenLM."""

import mmap
import pickle
import re
import tempfile
from itertools import takewhile
from pathlib import Path

import kenlm
import numpy as np

from engine.core.errors import InputError
from engine.core.escapes import has_escapes, unescape_word
from engine.core.files import (
    FilePath,
    FileVersion,
    is_plain_file,
    normalize_text,
    open_input,
    read_text_blocks,
)
from engine.lm.arpa_repair import ORDERS, ArpaRepair, make_model_error, match_count, match_section
from engine.lm.suffix_filter import NgramSuffixFilter, read_suffix_filters

BEGIN, END, UNKNOWN = "<s>", "</s>", "<unk>"
BINARY_MAGIC = b"mmap lm "

_UNKNOWN_ENTRY = re.compile(rb"\s<(?:unk|UNK)>\s").search
_find_escaped_words = re.compile(r"(?<!\S)\S*(?:&\S+;|-[a-z]+-)\S*", re.ASCII).findall
_KENLM_CAUSES = {
    "context of every": "the model has an n-gram whose context is not among the shorter n-grams",
    "Hash table": "too many n-grams lack their shorter suffixes, as after heavy pruning",
    "compiled to support": f"the model's order must be between {ORDERS[0]} and {ORDERS[-1]}",
    "version": "this KenLM binary has an incompatible version; rebuild it from the ARPA file",
}
"""Maps a substring of a KenLM error message to the cause that is shown to the user."""


class LanguageModel(kenlm.Model):  # type: ignore[misc]
    suffix_filters: tuple[NgramSuffixFilter, NgramSuffixFilter] | None = None
    """The pair and triple suffix filters. None for a KenLM binary, which lists no n-grams."""
    unnormalized_words: dict[str, str]
    """The words that the model has only escaped or in another form than NFC, by plain form."""
    source: FileVersion

    def get_stored_form(self, word: str) -> str:
        """Return the normalized `word` as the model's file has it."""
        return self.unnormalized_words.get(word, word)

    def __reduce__(self) -> tuple[object, ...]:
        if not self.source.is_current():
            raise pickle.PicklingError(f"{self.source.path} cannot be read again")
        return read_language_model, (self.source.path,)


def read_language_model(path: FilePath) -> LanguageModel:
    """Load `path`, which is an ARPA file, optionally compressed, or a KenLM binary."""
    source = FileVersion.read(path)
    model = (
        _load_binary(Path(path), path) if is_plain_file(path, BINARY_MAGIC) else _load_copy(path)
    )
    model.source = source
    return model


def _load_copy(path: FilePath) -> LanguageModel:
    """Load a decompressed temporary copy of `path`, and repair it if necessary.

    KenLM may lack the decompression libraries, and it rejects a byte-order mark.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        copy, repaired = Path(directory, "copy"), Path(directory, "repaired")
        with open_input(path) as stream, copy.open("wb") as output:
            is_binary = stream.peek(len(BINARY_MAGIC)).startswith(BINARY_MAGIC)
            output.writelines(stream if is_binary else read_text_blocks(stream, path))
        if is_binary:
            return _load_binary(copy, path)
        if not copy.stat().st_size:
            raise make_model_error(path, None, "the file is empty")
        has_unknown = bool(_UNKNOWN_ENTRY(_read_unigram_section(copy)))
        # KenLM trusts the header's counts, and crashes on one that is far too large.
        if has_unknown and all(0 <= n <= copy.stat().st_size for n in _read_counts(copy)):
            try:
                return _load_arpa(copy, path)
            except InputError:
                pass  # Repairing is slow, so it comes second.
        with copy.open("rb") as lines, repaired.open("wb") as output:
            output.writelines(ArpaRepair(lines, path, adds_unknown=not has_unknown))
        return _load_arpa(repaired, path)


def _read_counts(file: Path) -> list[int]:
    with file.open("rb") as lines:
        header = takewhile(lambda line: not match_section(line), lines)
        return [int(match[2]) for match in map(match_count, header) if match]


def _read_unigram_section(file: Path) -> bytes:
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = max(data.find(b"\\1-grams:"), 0)
        return data[start : data.find(b"\\2-grams:", start)]


def _load_arpa(file: Path, display_path: FilePath) -> LanguageModel:
    model = _load(file, display_path, "KenLM cannot load this ARPA file")
    model.suffix_filters = read_suffix_filters(np.memmap(file, mode="r"), _read_counts(file))
    _index_unnormalized_words(model, _read_unigram_section(file))
    return model


def _load_binary(file: Path, display_path: FilePath) -> LanguageModel:
    model = _load(file, display_path, "this KenLM binary is damaged or truncated")
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        vocabulary = data[data.rfind(UNKNOWN.encode() + b"\0") :]  # It ends the file.
    _index_unnormalized_words(model, vocabulary.replace(b"\0", b" "))
    return model


def _index_unnormalized_words(model: LanguageModel, vocabulary: bytes) -> None:
    model.unnormalized_words = {}
    text = vocabulary.decode(errors="replace")
    if text != normalize_text(text):
        words = [token.decode(errors="replace") for token in vocabulary.split()]
    else:
        words = _find_escaped_words(text) if has_escapes(text) else []
    for word in words:
        for form in (normalized := normalize_text(word), unescape_word(normalized)):
            if form != word and form not in model:
                model.unnormalized_words.setdefault(form, word)


def _load(file: Path, display_path: FilePath, default_cause: str) -> LanguageModel:
    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    try:
        return LanguageModel(bytes(file), config)
    except (OSError, UnicodeDecodeError) as error:
        message = str(error).replace(str(file), "")
        causes = (cause for part, cause in _KENLM_CAUSES.items() if part in message)
        raise make_model_error(display_path, None, next(causes, default_cause)) from error
