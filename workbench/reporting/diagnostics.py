"""Warnings about conditions that affect a result without being errors, for every interface."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from engine.corpus import Corpus, ParseForest, Tree
from engine.features import Feature
from engine.features.renaming import get_reported_name, list_renamings
from engine.features.weighting import get_default_weights
from engine.generate import Generator
from engine.grammar import Grammar
from engine.grammar.dialects import get_dialect
from engine.grammar.grammar import LEARNED_BINARIZATION
from engine.grammar.repack import exchange_sides
from engine.grammar.weights import (
    IMPLICIT_WEIGHTS,
    INPUT_WEIGHTS,
    Weights,
    find_unused_weights,
    find_unweighted_features,
)
from engine.lm.kneser_ney import FALLBACK_DISCOUNTS, Estimate
from engine.search import Decoder
from engine.text.characters import BOUNDARY, are_character_tokens
from engine.transform import SCHEMES
from engine.transform.chomsky import MAX_STEPS, count_chain_rules
from workbench.reporting.formatting import format_count

COPY_SAMPLE_SIZE = 30
"""The number of translations that are checked for being copies of their inputs."""

_MIN_SAMPLE_WORDS = 15

_MAX_LISTED = 20


def describe_skipped(problems: Mapping[str, Sequence[int]], noun: str, action: str) -> list[str]:
    """Return a warning for each of `problems`, with the numbers of the items that it affects.

    >>> describe_skipped({"failed parse": [3, 9]}, "pair", "left out")
    ['2 pairs left out (failed parse): 3, 9']
    """
    unlisted_count = sum(map(len, list(problems.values())[_MAX_LISTED:]))
    return [
        f"{format_count(len(numbers), noun)} {action} ({problem}): "
        + f"{', '.join(map(str, numbers[:_MAX_LISTED]))}"
        + (f" and {len(numbers) - _MAX_LISTED:,} more" if len(numbers) > _MAX_LISTED else "")
        for problem, numbers in list(problems.items())[:_MAX_LISTED]
    ] + [f"{unlisted_count:,} more {action}, for other reasons"] * bool(unlisted_count)


def check_corpus(corpus: Corpus, needs_trees: bool = False) -> list[str]:
    if len(corpus) and not corpus.has_links:
        note = "the corpus has no word alignments; training aligns it, and so does Data > Align"
        return [*corpus.notes, note]
    index_warnings = [
        "no link has the position 0, so the alignments were read as 1-based"
    ] * corpus.links_count_from_one
    unusable_pairs = corpus.find_unusable_pairs(needs_trees)
    return [*corpus.notes, *index_warnings, *describe_skipped(unusable_pairs, "pair", "left out")]


def check_estimate(model: Estimate) -> list[str]:
    # An alphabet has too few rare letters to estimate unigram discounts, however long the text.
    if not model.fallback_orders or (model.fallback_orders == [1] and BOUNDARY in model.vocabulary):
        return []
    orders = ", ".join(map(str, model.fallback_orders))
    return [f"too little text to estimate discounts at order {orders}; used {FALLBACK_DISCOUNTS}"]


def check_weights(
    weights: Weights,
    grammar: Grammar,
    has_lm: bool,
    from_file: bool,
    input_features: Iterable[str] = (),
    features: Sequence[Feature] = (),
) -> list[str]:
    notes, renamed = [], {renaming.original for renaming in list_renamings(features)}
    names = [
        *(name for name in grammar.feature_names if name not in renamed),
        *(name for name in input_features if name not in INPUT_WEIGHTS),
    ]
    if unweighted := find_unweighted_features(weights, names):
        listed_features = ", ".join(unweighted[:_MAX_LISTED])
        notes.append(
            f"features that the weights omit have weight 0: {listed_features}"
            if from_file
            else f"features that need a weight: {listed_features}"
        )
    unused = find_unused_weights(
        weights, [*names, *IMPLICIT_WEIGHTS, *get_default_weights(features)]
    )
    if from_file and unused:
        notes.append(f"ignored weights that have no feature: {', '.join(unused)}")
    if has_lm and weights.get(lm_name := get_reported_name("lm", features)) == 0:
        notes.append(f"the weight of {lm_name} is 0, so the language model has no effect")
    return notes


def check_inputs(grammar: Grammar, inputs: Iterable[object]) -> list[str]:
    if not grammar.shape.matches_trees and any(
        isinstance(source, Tree | ParseForest) for source in inputs
    ):
        return ["these rules cannot be matched against trees, so only the words were used"]
    return []


def check_copying(sources: Iterable[Sequence[str]], translations: Iterable[str]) -> list[str]:
    """Return a warning if `translations` copy at least 90% of the words of `sources`.

    >>> check_copying([["guten", "tag"]] * 9, ["good day"] * 9)
    []
    >>> check_copying([["good", "day"]] * 9, ["good day"] * 9)[0][:28]
    'nearly every word was copied'
    """
    sample = islice(zip(sources, translations, strict=False), COPY_SAMPLE_SIZE)
    # A model of characters is expected to leave most of them unchanged.
    pairs = ((words, text) for words, text in sample if not are_character_tokens(words))
    copied = [word in text.split(" ") for words, text in pairs if text for word in words]
    if len(copied) < _MIN_SAMPLE_WORDS or sum(copied) < 0.9 * len(copied):
        return []
    return ["nearly every word was copied; is the input in the source language, and tokenized?"]


def check_export(grammar: Grammar, dialect: str) -> list[str]:
    """Return warnings about the parts of `grammar` that `dialect` does not store."""
    record = get_dialect(dialect)
    notes = [] if record.stores_provenance else _list_provenance_warnings(grammar, dialect)
    if grammar.provenance.conventions.tables and not record.binary_format:
        notes.append(
            f"{dialect} files cannot store a system's table limits and its treatment of unknown "
            "words; export the whole system to keep its scores"
        )
    if not record.stores_counts and grammar.columns.counts.lengths.any():
        notes.append(f"{dialect} files cannot store counts")
    if not record.stores_links and len(grammar.columns.links.values):
        notes.append(f"{dialect} files cannot store word alignments")
    return notes + record.list_export_warnings(grammar)


def _list_provenance_warnings(grammar: Grammar, dialect: str) -> list[str]:
    notes, (origin, direction, *_), shape = [], grammar.provenance, grammar.shape
    takes_trees = shape.source_trees or shape.virtual_trees
    if takes_trees and direction == LEARNED_BINARIZATION:
        notes.append(
            f"{dialect} files do not record the learned binarization that these rules need"
        )
    elif takes_trees and direction != "none":
        notes.append(
            f"these rules are for {direction}-binarized trees, which {dialect} files do not "
            f"record; decode them with --binarize-trees {direction}"
        )
    if origin == "typed" and not shape.source_trees:
        notes.append(
            f"{dialect} files record no start symbol; to decode as before, give --no-glue, "
            "--no-copy and --start"
        )
    return notes


def check_binarization(before: Grammar, after: Grammar, scheme: str) -> list[str]:
    """Return warnings about what was lost in binarizing `before` into `after` with `scheme`."""
    notes, side, shape = [], SCHEMES[scheme].normal_side, before.shape
    if side and (shape.source_trees or shape.target_trees or shape.virtual_trees):
        notes.append("Chomsky normal form has no trees, so their inner nodes were dropped")
    if side and (
        chain_rule_count := count_chain_rules(exchange_sides(after) if side == "target" else after)
    ):
        notes.append(
            f"{format_count(chain_rule_count, 'unary or empty rule')} remained: eliminating them "
            f"by composition would take more than {MAX_STEPS:,} steps, or make copied words "
            "unreachable"
        )
    if len(after.columns.links.values) < len(before.columns.links.values):
        notes.append("rules that were split or composed have no word alignments")
    return notes


def check_scheme(decoder: Decoder, scheme: str | None) -> list[str]:
    if scheme in (None, "none") or decoder.direction != "left-to-right":
        return []
    return [f"{decoder.name} decodes from left to right, so binarization has no effect"]


def check_generation(
    generator: Generator, is_sampled: bool, generated_count: int, requested_count: int
) -> list[str]:
    notes = []
    if generator.is_normalized:
        notes.append("the weights of each symbol's rules were scaled to sum to 1")
    if is_sampled and (overweight := generator.overweight):
        notes.append(
            f"the weights for {overweight[0]} sum to more than 1, which can favour long pairs; "
            "normalizing scales them (--normalize)"
        )
    return notes + [f"the limits allow only {format_count(generated_count, 'derivation')}"] * (
        generated_count < requested_count
    )
