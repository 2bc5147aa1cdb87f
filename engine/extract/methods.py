"""The extraction pipeline, from a corpus to scored rules, for all methods."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from engine.core.errors import EspalierError
from engine.core.parallel import Jobs, get_core_count, map_in_parallel
from engine.core.progress import Progress, ignore_progress
from engine.core.spill import BucketedTable
from engine.corpus.pairs import Corpus, SentencePair
from engine.extract.composer import Composer
from engine.extract.em_trees import learn_trees
from engine.extract.encoding import EncodedCorpus, encode_corpus
from engine.extract.extractor import Extractor
from engine.extract.instances import Instances
from engine.extract.orientations import classify_orientations
from engine.extract.phrases import PhraseExtractor
from engine.extract.settings import (
    GhkmSettings,
    HieroSettings,
    PhraseSettings,
    Settings,
    SpmtSettings,
)
from engine.extract.spmt import SpmtExtractor
from engine.forest.em import Running
from engine.grammar.grammar import LEARNED_BINARIZATION, Grammar
from engine.grammar.normalization import normalize_grammar
from engine.grammar.provenance import Provenance
from engine.transform.preferences import count_preferences, select_splits
from engine.transform.trees import Splits, binarize_tree

_PAIRS_PER_CHUNK = 200


def extract_rules(
    corpus: Corpus,
    settings: Settings | None = None,
    *,
    jobs: Jobs = None,
    progress: Progress = ignore_progress,
    note: Callable[[str], object] = lambda _: None,
) -> Grammar:
    """Extract, count and score the rules of `corpus`. The result does not depend on `jobs`.

    `settings` defaults to GHKM, or to Hiero if there are no trees. Rules have their trees on the
    same side as the corpus. `note` is called with a message for each kind of omission that a limit
    caused.
    """
    return extract_model(
        corpus, settings or get_default_settings(corpus), False, jobs, progress, note
    )[0]


def extract_with_reordering(
    corpus: Corpus,
    settings: Settings | None = None,
    *,
    jobs: Jobs = None,
    progress: Progress = ignore_progress,
    note: Callable[[str], object] = lambda _: None,
) -> tuple[Grammar, Grammar]:
    """Return the phrase pairs that `extract_rules` returns, and their reordering table.

    `settings` must be for phrase pairs, which is the default.
    """
    settings = settings or PhraseSettings()
    grammar, table = extract_model(corpus, settings, True, jobs, progress, note)
    assert table is not None
    return grammar, table


def check_supports_reordering(method: str) -> None:
    if method != PhraseSettings.method:
        raise EspalierError(
            f"lexicalized reordering needs the method {PhraseSettings.method}, got {method}"
        )


def extract_model(
    corpus: Corpus,
    settings: Settings,
    learns_reordering: bool,
    jobs: Jobs,
    progress: Progress,
    note: Callable[[str], object],
) -> tuple[Grammar, Grammar | None]:
    """Return the grammar of `corpus` and, if `learns_reordering`, its reordering table."""
    from engine.extract.scoring import score_instances

    if learns_reordering:
        check_supports_reordering(settings.method)
    if settings.uses_trees and not corpus.has_trees:
        raise EspalierError(
            f"{settings.title} needs trees, and no pair has one; hiero and phrases do not"
        )
    if len(corpus) and not corpus.has_links:
        raise EspalierError(
            "no rule could be extracted: no pair has a word alignment; align the corpus first"
        )
    pairs, provenance = _binarize_corpus(
        corpus, settings, Running(get_core_count(jobs), progress), note
    )
    progress("Preparing the pairs", 0, 0)
    encoded = encode_for_method(pairs, corpus.inverted, settings)
    # An extractor adds its labels to the vocabulary, which must happen in this process.
    create_extractor(encoded, settings)
    extract_batch = partial(
        _extract_batch,
        encoded,
        settings,
        corpus.inverted and settings.uses_trees,
        learns_reordering,
    )
    chunks = [
        range(len(pairs))[start : start + _PAIRS_PER_CHUNK]
        for start in range(0, len(pairs), _PAIRS_PER_CHUNK)
    ]

    def generate_batches() -> Iterator[BucketedTable]:
        omission_counts: Counter[str] = Counter()
        for batch, batch_omissions in map_in_parallel(
            extract_batch, chunks, jobs, "Extracting rules", progress, 1
        ):
            omission_counts.update(batch_omissions)
            yield batch
        for description, count in (+omission_counts).items():
            note(f"{description}: {count:,}")

    token_texts = encoded.vocabulary.strings
    grammar, table = score_instances(
        generate_batches(),
        token_texts,
        provenance,
        settings,
        get_core_count(jobs),
        progress,
        learns_reordering,
    )
    # Pairs that were built in Python may hold any form.
    return normalize_grammar(grammar), table and normalize_grammar(table)


def _binarize_corpus(
    corpus: Corpus, settings: Settings, running: Running, note: Callable[[str], object]
) -> tuple[Sequence[SentencePair], Provenance]:
    """Apply any binarization that depends on all of `corpus`; return the pairs and provenance."""
    direction = getattr(settings, "tree_binarization", "none")
    # Right-binarized input would not match rules from trees that already have left bar nodes.
    may_mismatch_input = direction in ("right", LEARNED_BINARIZATION) and not corpus.inverted
    preferences = (
        count_preferences(pair.tree for pair in corpus if pair.tree) if may_mismatch_input else {}
    )
    if any(left_count for left_count, _ in preferences.values()):
        note(
            "the trees already have bar nodes, so input trees will be binarized in their most "
            "frequent direction"
        )
        splits = select_splits(preferences)
        pairs = [binarize_pair(pair, LEARNED_BINARIZATION, splits) for pair in corpus]
    elif direction == LEARNED_BINARIZATION:
        learned = learn_trees(corpus.pairs, running=running)
        pairs, splits = learned.binarize_for_extraction(corpus), learned.splits
        if learned.too_long_count:
            note(f"pairs too long for EM binarization to learn from: {learned.too_long_count:,}")
    else:
        return corpus.pairs, Provenance("extracted", direction)
    split_records = tuple((*context, side) for context, side in splits.items())
    return pairs, Provenance("extracted", LEARNED_BINARIZATION, splits=split_records)


def _extract_batch(
    encoded: EncodedCorpus,
    settings: Settings,
    invert: bool,
    learns_reordering: bool,
    pair_indices: range,
) -> tuple[BucketedTable, dict[str, int]]:
    from engine.extract.counting import tabulate_instances

    extractor = create_extractor(encoded, settings)
    instances = extractor.extract_instances(pair_indices)
    orientations = classify_orientations(encoded, instances) if learns_reordering else {}
    table = tabulate_instances(instances, pair_indices.start, invert, orientations)
    return table, extractor.get_omission_counts()


def get_default_settings(corpus: Corpus) -> Settings:
    return GhkmSettings() if corpus.has_trees else HieroSettings()


def extract_instances(
    pairs: Sequence[SentencePair], inverted: bool, settings: Settings
) -> tuple[Instances, list[str]]:
    """Return all rule instances of `pairs` in one batch, and the text of each word and label ID."""
    encoded = encode_for_method(pairs, inverted, settings)
    return create_extractor(encoded, settings).extract_instances(
        range(len(pairs))
    ), encoded.vocabulary.strings


def encode_for_method(
    pairs: Sequence[SentencePair], inverted: bool, settings: Settings
) -> EncodedCorpus:
    """Encode `pairs` for the method of `settings`.

    A tree-based method keeps the trees on its source side. Other methods get the pairs in the
    translation direction.
    """
    if isinstance(settings, GhkmSettings):
        return encode_corpus(
            [binarize_pair(pair, settings.tree_binarization) for pair in pairs], True
        )
    return encode_corpus(Corpus(pairs, inverted).source_to_target_pairs, False)


def create_extractor(encoded: EncodedCorpus, settings: Settings) -> Extractor:
    if isinstance(settings, SpmtSettings):
        return SpmtExtractor(encoded, settings)
    if isinstance(settings, GhkmSettings):
        return Composer(encoded, settings)
    phrase_defaults: dict[str, Any] = {"max_variables": 0, "max_symbols": None}
    return PhraseExtractor(encoded, HieroSettings(**phrase_defaults | asdict(settings)))


def binarize_pair(pair: SentencePair, direction: str, splits: Splits | None = None) -> SentencePair:
    if pair.tree is None or direction == "none":
        return pair
    return replace(pair, tree=binarize_tree(pair.tree, direction, splits))
