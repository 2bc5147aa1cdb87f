"""Forced decoding: the best derivation of an expected translation, or the rules that it lacks."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.forest.constituents import Constituents
from engine.forest.derivation import Derivation
from engine.forest.forest import Forest
from engine.forest.sequence import build_phrase_derivation
from engine.grammar import Rule, Side, Variable
from engine.grammar.rule import Fragment
from engine.grammar.weights import FALLBACK_FEATURE
from engine.parse.sentences import Pruning
from engine.search import Decoder, Translator
from engine.search.decoders import MAX_BEAM
from engine.search.forced.bottom_up import force_decode
from engine.search.forced.bridging import Bridging
from engine.search.forced.gaps import force_decode_by_parsing, has_gaps
from engine.search.forced.lexicon import Matrix, compute_associations
from engine.search.forced.phrases import force_decode_phrases
from engine.search.forced.posteriors import compute_link_posteriors
from engine.search.forced.source_spans import compute_source_masks, get_rule_positions
from engine.search.forced.stateful import list_context_kinds
from engine.search.forced.target import Choice
from engine.search.translator import Input

PLACEHOLDER_WORD = "\ue000placeholder"
"""Marks the target of a rule that only makes its source side available to bridges."""


class Bridge(NamedTuple):
    label: str
    words: tuple[str, ...]
    """The input words under the node at which `rule` applies."""
    rule: Rule
    support: float | None
    """The mean probability that a word of `rule` is aligned to a word on its other side.

    It is None if `rule` has no words.
    """


class Gaps(NamedTuple):
    bridges: list[Bridge]
    """The suggested rules, in order of decreasing support."""


def build_unpruned_forest(
    translator: Translator, source: Input, decoder: Decoder, *, may_cut_cycles: bool = True
) -> Forest:
    """Build the unpruned forest of `source` with unbinarized rules.

    If `may_cut_cycles` is false, expanding the cycles may raise `SearchTooLarge`.
    """
    if decoder.supported_rules == "phrases":
        return translator.prepare_search(source, decoder.name, None)[2]
    width = MAX_BEAM if may_cut_cycles else 0
    pruning = Pruning(width, left_to_right=decoder.direction == "left-to-right")
    return translator.with_unbinarized_rules().build_forest(source, decoder.uses_lm, pruning)


def has_cut_cycles(forest: Forest) -> bool:
    return isinstance(forest.input, Constituents) and forest.input.has_cut_cycles


def find_forced_choices(
    forest: Forest, words: Sequence[str], may_bridge: bool = False
) -> list[Choice] | None:
    if has_gaps(forest):
        return None if may_bridge else force_decode_by_parsing(forest, words)
    if list_context_kinds(forest) and forest.distortion_limit < 0 and not may_bridge:
        return force_decode_by_parsing(forest, words)
    return _force_decode(forest, words, estimate_links(forest, words) if may_bridge else None)


def estimate_links(forest: Forest, words: Sequence[str]) -> Matrix:
    """Return the probability that each input word of `forest` is aligned to each of `words`."""
    return compute_link_posteriors(compute_associations(forest, words))


def build_forced_derivation(forest: Forest, choices: Sequence[Choice]) -> Derivation:
    if forest.distortion_limit >= 0:
        return build_phrase_derivation(
            forest, [(edge, rule) for edge, rule, _ in choices], 0
        ).recompute_score()
    return Derivation(
        forest, [choice.edge for choice in choices], [choice.rule for choice in choices], 0
    ).recompute_score()


def find_gaps(forest: Forest, words: Sequence[str], links: Matrix | None = None) -> Gaps | None:
    """Return small and plausible rules with which the grammar of `forest` derives `words`.

    `links` defaults to `estimate_links(forest, words)`. Return None if no new target sides would
    suffice, or if the target sides are discontinuous.
    """
    if has_gaps(forest):
        return None
    links = estimate_links(forest, words) if links is None else links
    if (choices := _force_decode(forest, words, links)) is None:
        return None
    masks, bridges = compute_source_masks(forest), dict[tuple[Side, Side], Bridge]()
    rules = [_build_rule(forest, choice, words) for choice in choices]
    for index in _select_missing_rules(forest, choices, rules):
        edge, _, target = choices[index]
        target_positions = [symbol for symbol in target or () if symbol >= 0]
        rule_links = links[get_rule_positions(forest, masks, edge)][:, target_positions]
        is_copy = target is None and rules[index].source.words
        support = 1.0 if is_copy else _compute_support(rule_links)
        node_key, source = _get_node_key(forest, edge), forest.input
        features = _estimate_features(forest, edge, rules[index])
        rule = Rule(*rules[index].sides, features)
        bridge = Bridge(source.labels[node_key], source.get_words(node_key), rule, support)
        bridges.setdefault(rule.sides, bridge)
    return Gaps(sorted(bridges.values(), key=lambda bridge: -(bridge.support or 0)))


def _force_decode(
    forest: Forest, words: Sequence[str], links: Matrix | None
) -> list[Choice] | None:
    bridging = None if links is None else Bridging(forest, links)
    search = force_decode_phrases if forest.distortion_limit >= 0 else force_decode
    return search(forest, words, bridging)


def _compute_support(rule_links: Matrix) -> float | None:
    """Return the mean link probability of the words that index either axis of `rule_links`."""
    totals = np.minimum(np.append(rule_links.sum(axis=0), rule_links.sum(axis=1)), 1)
    return float(totals.mean()) if len(totals) else None


def _get_node_key(forest: Forest, edge: int) -> int:
    return int(forest.node_keys.array()[forest.heads.array()[edge]])


def _list_sibling_edges(forest: Forest, edge: int) -> range:
    """Return the edges that have the same head as `edge`, including `edge`."""
    node = forest.heads.array()[edge]
    return range(*forest.edge_starts.array()[node : node + 2])


def _list_rules(forest: Forest, edge: int) -> list[Rule]:
    rule_ids = range(forest.edges.first_rules.array()[edge], forest.edges.end_rules.array()[edge])
    return list(map(forest.rules.get_rule, rule_ids))


def _is_grammar_rule(rule: Rule) -> bool:
    return PLACEHOLDER_WORD not in rule.target.words and not _is_fallback(rule)


def _is_fallback(rule: Rule) -> bool:
    return FALLBACK_FEATURE in rule.features and _copies_children(rule)


def _copies_children(rule: Rule) -> bool:
    is_flat = not any(isinstance(child, Fragment) for child in rule.source.children)
    return is_flat and rule.source.leaves == rule.target.leaves


def _build_rule(forest: Forest, choice: Choice, words: Sequence[str]) -> Rule:
    """Return the rule of `choice`. That of a bridge has no features."""
    rule = forest.rules.get_rule(choice.rule)
    if choice.bridge is None:
        return rule
    variables = {leaf.child: leaf for leaf in rule.target.leaves if isinstance(leaf, Variable)}
    leaves = tuple(words[symbol] if symbol >= 0 else variables[~symbol] for symbol in choice.bridge)
    return Rule(rule.source, Side(rule.target.label, leaves))


def _select_missing_rules(forest: Forest, choices: list[Choice], rules: list[Rule]) -> list[int]:
    """Return the indices of those `choices` whose `rules` must be added to the grammar.

    These are the bridges, and the fallbacks that other rules turn off: in a tree or a lattice, a
    fallback applies only where no rule matches.
    """
    is_tree, missing, fallbacks = (
        not isinstance(forest.input, Constituents),
        list[int](),
        list[int](),
    )
    for index, (choice, rule) in enumerate(zip(choices, rules, strict=True)):
        if choice.bridge is not None:
            (fallbacks if is_tree and _copies_children(rule) else missing).append(index)
        elif _is_fallback(rule) and (is_tree or forest.distortion_limit >= 0):
            fallbacks.append(index)
    matching_rules = {
        index: [
            rule
            for edge in _list_sibling_edges(forest, choices[index].edge)
            for rule in _list_rules(forest, edge)
        ]
        for index in fallbacks
    }
    while True:
        added_sources = {rules[index].source for index in missing}
        disabled = [
            index
            for index, others in matching_rules.items()
            if index not in missing
            and any(_is_grammar_rule(rule) or rule.source in added_sources for rule in others)
        ]
        if not disabled:
            return sorted(missing)
        missing += disabled


def _estimate_features(forest: Forest, edge: int, rule: Rule) -> dict[str, float]:
    """Return the features of the rule of `edge` that is most similar to `rule`.

    If the source side is new, the candidates are the best rules of the other edges of its node.
    """
    first_rules = forest.edges.first_rules.array()
    templates = list(filter(_is_grammar_rule, _list_rules(forest, edge))) or [
        template
        for sibling in _list_sibling_edges(forest, edge)
        if _is_grammar_rule(template := forest.rules.get_rule(first_rules[sibling]))
    ]
    if not templates:
        return {}
    features = dict(min(templates, key=lambda template: _compute_distance(template, rule)).features)
    features.pop(FALLBACK_FEATURE, None)
    return features | ({"w": float(len(rule.target.words))} if "w" in features else {})


def _compute_distance(first: Rule, second: Rule) -> int:
    word_counts = Counter(first.target.words)
    word_counts.subtract(second.target.words)
    return sum(map(abs, word_counts.values())) + 3 * (first.permutation != second.permutation)
