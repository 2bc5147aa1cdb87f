"""Selects the pairs that training uses. A pair that is left out keeps its index, and is emptied."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from statistics import median

from engine.core.errors import InputError
from engine.core.files import FilePath
from engine.corpus import Corpus, SentencePair
from engine.forest.em import Running
from workbench.aligning import learn
from workbench.project import DataSettings
from workbench.reporting import diagnostics

DEFAULT_MAX_SENTENCE_LENGTH = 100
DEFAULT_MAX_LENGTH_RATIO = 9.0

_EMPTY_PAIR = SentencePair(None, (), ())


def with_default_limits(data: DataSettings, corpus: Corpus, is_aligned: bool) -> DataSettings:
    """Return `data` with the default limits, which are only for text that has no alignment."""
    if is_aligned or corpus.has_trees:
        return data
    length, ratio = data.max_sentence_length, data.max_length_ratio
    return replace(
        data,
        max_sentence_length=DEFAULT_MAX_SENTENCE_LENGTH if length is None else length,
        max_length_ratio=DEFAULT_MAX_LENGTH_RATIO if ratio is None else ratio,
    )


def find_rejected_pairs(corpus: Corpus, data: DataSettings) -> dict[int, str]:
    """Map the index of each pair that is empty or exceeds a limit of `data` to the reason.

    The ratio of a pair's lengths is divided by the corpus's median ratio, since one language may
    need several times as many tokens as the other.
    """
    max_length, max_ratio = data.max_sentence_length, data.max_length_ratio
    if max_length is None and max_ratio is None:
        return {}
    lengths = [(len(pair.source), len(pair.target)) for pair in corpus]
    median_ratio = median([source / target for source, target in lengths if source * target] or [1])
    reasons = {}
    for index, (source_length, target_length) in enumerate(lengths):
        if not (source_length and target_length):
            reasons[index] = "empty sentence"
        elif max_length and max(source_length, target_length) > max_length:
            reasons[index] = f"more than {max_length:,} tokens"
        elif max_ratio:
            ratio = source_length / target_length / median_ratio
            if max(ratio, 1 / ratio) > max_ratio:
                reasons[index] = f"length ratio above {max_ratio:g}"
    return reasons


def clear_pairs(corpus: Corpus, indices: Iterable[int]) -> Corpus:
    """Return `corpus` with an empty pair at each of `indices`."""
    pairs = list(corpus)
    for index in indices:
        pairs[index] = _EMPTY_PAIR
    return replace(corpus, pairs=pairs)


def check_pairs_remain(corpus: Corpus, rejected: Mapping[int, str], path: FilePath) -> None:
    if rejected and len(rejected) == len(corpus):
        reasons = ", ".join(dict.fromkeys(rejected.values()))
        remedy = "the limits are --max-sentence-length and --max-length-ratio"
        raise InputError(path, None, f"every pair is left out ({reasons}); {remedy}")


def align_selected_pairs(
    corpus: Corpus, excluded: Set[int], running: Running, notes: list[str]
) -> Corpus:
    """Return `corpus` with alignments for the pairs that have none and are not `excluded`."""
    selected = clear_pairs(corpus, excluded)
    aligned = learn(selected, running=running, unreported=excluded)
    notes += aligned.notes
    pairs = [
        old_pair if old_pair.links or index in excluded else new_pair
        for index, (old_pair, new_pair) in enumerate(zip(corpus, aligned.corpus, strict=True))
    ]
    return replace(aligned.corpus, pairs=pairs)


def describe_left_out(
    corpus: Corpus, needs_trees: bool, rejected: Mapping[int, str], held_out: Set[int]
) -> list[str]:
    """Return notes that count and number the `rejected` pairs, and the others that are unusable."""
    numbers_by_reason: dict[str, list[int]] = {}
    unusable = {
        number - 1: reason
        for reason, numbers in corpus.find_unusable_pairs(needs_trees).items()
        for number in numbers
        if number - 1 not in held_out
    }
    for index, reason in sorted({**unusable, **rejected}.items()):
        numbers_by_reason.setdefault(reason, []).append(index + 1)
    file_notes = diagnostics.check_corpus(replace(corpus, pairs=(), notes=()))
    return file_notes + diagnostics.describe_skipped(numbers_by_reason, "pair", "left out")
