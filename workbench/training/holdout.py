"""Sets a development set and a test set aside from a corpus.

Sources are ordered by a hash of their text, so the choice is the same on every run, and changes
little when the corpus grows. Every pair that has a held-out source is withheld from training.
"""

import unicodedata
from collections.abc import Container, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path

from engine.core.errors import InputError
from engine.core.files import FilePath, write_lines
from engine.corpus import Corpus, SentencePair
from workbench.reporting.formatting import format_count
from workbench.reporting.tree_text import format_tree

DEV_FILES = "holdout-dev.source", "holdout-dev.target"
TEST_FILES = "holdout-test.source", "holdout-test.target"


class _SeparatorTable(dict[int, int | None]):
    """A table for `str.translate` that deletes punctuation and spaces."""

    def __missing__(self, code: int) -> int | None:
        self[code] = None if unicodedata.category(chr(code))[0] in "PZ" else code
        return self[code]


_SEPARATORS = _SeparatorTable()


def compute_duplicate_key(words: Sequence[str]) -> str:
    """Return a key that is equal for sentences that differ in case, punctuation or tokenization.

    >>> compute_duplicate_key(["Don't", "go!"]), compute_duplicate_key(["don", "'t", "go", "."])
    ('dontgo', 'dontgo')
    """
    text = "".join(words)
    return text.translate(_SEPARATORS).casefold() or text


@dataclass(frozen=True)
class HeldOut:
    development_pairs: Sequence[SentencePair] = ()
    """The pairs in the source-to-target direction, as the corpus's files have them."""
    test_pairs: Sequence[SentencePair] = ()
    indices: frozenset[int] = frozenset()
    """The corpus indices of those pairs, and of the other pairs with their sources."""

    def list_reference_keys(self) -> set[str]:
        """Return the keys of the references that no language model may be estimated from.

        A single word is not among them, as a word list is expected to have it.
        """
        texts = (" ".join(pair.target) for pair in (*self.development_pairs, *self.test_pairs))
        return {
            compute_duplicate_key([text]) for text in texts if text.translate(_SEPARATORS) != text
        }

    def write(self, directory: Path) -> None:
        for names, pairs in (DEV_FILES, self.development_pairs), (TEST_FILES, self.test_pairs):
            sources = (format_tree(p.tree) if p.tree else " ".join(p.source) for p in pairs)
            write_lines(directory / names[0], sources)
            write_lines(directory / names[1], (" ".join(pair.target) for pair in pairs))

    def describe(self) -> str:
        size = len(self.test_pairs)
        text = f"held out {format_count(size, 'pair')} for tuning and {size:,} for testing"
        if duplicate_count := len(self.indices) - 2 * size:
            text += f", and left out {duplicate_count:,} more with the same sources"
        return text


def choose_held_out(corpus: Corpus, size: int, rejected: Container[int], path: FilePath) -> HeldOut:
    """Return two sets of `size` pairs with distinct sources, and none whose index is `rejected`.

    Raise `InputError` for the corpus's `path` if fewer than `size` sources would remain.
    """
    if not size:
        return HeldOut()
    pairs = corpus.source_to_target_pairs
    needs_tree = corpus.has_trees and not corpus.inverted
    keys = [compute_duplicate_key(pair.source) for pair in pairs]
    candidates: dict[str, int] = {}
    for index, pair in enumerate(pairs):
        if pair.source and pair.target and index not in rejected and (pair.tree or not needs_tree):
            candidates.setdefault(keys[index], index)
    if len(candidates) < 3 * size:
        cause = (
            f"the corpus has {format_count(len(candidates), 'usable pair')} with distinct sources, "
            f"and holding out two sets of {size:,} needs at least {3 * size:,}"
        )
        remedy = f"; hold out at most {len(candidates) // 3:,} (--holdout)"
        raise InputError(path, None, cause + remedy * (len(candidates) >= 3))
    chosen_keys = sorted(candidates, key=lambda key: blake2b(key.encode()).digest())[: 2 * size]
    development_pairs, test_pairs = (
        [pairs[index] for index in sorted(candidates[key] for key in chosen_keys[offset::2])]
        for offset in (0, 1)
    )
    withheld_keys = set(chosen_keys)
    indices = frozenset(index for index, key in enumerate(keys) if key in withheld_keys)
    return HeldOut(development_pairs, test_pairs, indices)
