"""Finds where in a corpus a rule can originate, whichever method or toolkit extracted it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine.corpus.concordance import Concordance
from engine.corpus.pairs import Corpus, SentencePair
from engine.corpus.tree import Tree
from engine.extract.methods import binarize_pair
from engine.extract.spans import Span, compute_node_spans, find_blocking_link, project_span
from engine.grammar.grammar import BAR
from engine.grammar.rule import Fragment, Leaf, Rule, Variable


class Origin(NamedTuple):
    """An occurrence of a rule. The spans refer to the pair as stored, and include the variables."""

    pair: int
    source: Span
    target: Span
    nodes: tuple[int, ...]
    """The addresses of the rule's fragment in the binarized tree, excluding its variables."""


def origins(
    corpus: Corpus,
    concordance: Concordance,
    rule: Rule,
    binarization: str = "none",
) -> Iterator[Origin | None]:
    """Yield the first origin of `rule` in each candidate pair of `corpus`, in corpus order.

    The candidates are the pairs in `concordance` with the rule's words and labels. A candidate with
    no match yields None.
    """
    tokens = [
        [token for token in _iter_tokens(side) if not token.endswith(BAR)] for side in rule.sides
    ]
    for pair_index in concordance.find_containing(*tokens).tolist():
        yield find_origin(corpus, pair_index, rule, binarization)


def find_origin(
    corpus: Corpus, pair_index: int, rule: Rule, binarization: str = "none"
) -> Origin | None:
    """Return the first origin of `rule` in pair `pair_index` of `corpus`, or None."""
    oriented_rule = rule.inverse if corpus.inverted else rule
    pair = binarize_pair(
        corpus[pair_index], binarization if oriented_rule.source.is_tree else "none"
    )
    match = (
        None
        if pair.get_unusable_reason(oriented_rule.source.is_tree)
        else next(_find_matches(pair, oriented_rule), None)
    )
    return match and Origin(pair_index, *match)


def get_fragment_nodes(fragment: Fragment, tree: Tree, top: int) -> list[int]:
    """Return the addresses in `tree` that `fragment` matches at `top`, excluding its variables."""
    nodes: list[int] = []
    _match_fragment(fragment, tree, top, nodes, [])
    return nodes


def _iter_tokens(item: Leaf | Fragment) -> Iterator[str]:
    if isinstance(item, str):
        yield item
    elif isinstance(item, Fragment):
        is_node = getattr(item, "is_tree", True)
        yield from [item.label] * is_node
        for child in item.children:
            yield from _iter_tokens(child)


def _find_matches(pair: SentencePair, rule: Rule) -> Iterator[tuple[Span, Span, tuple[int, ...]]]:
    """Yield the source span, target span and tree addresses of each match of `rule` in `pair`."""
    aligned_targets = {j for _, j in pair.links}

    def project_consistent_span(span: Span) -> Span | None:
        target = project_span(pair, span)
        return target if target and not find_blocking_link(pair, span, target) else None

    def match_target(leaves: Sequence[Leaf], position: int, holes: list[Span]) -> Iterator[int]:
        if not leaves:
            yield position
        elif isinstance(leaf := leaves[0], Variable):
            hole_start, hole_end = holes[leaf.child]
            if position <= hole_start and aligned_targets.isdisjoint(range(position, hole_start)):
                for end in range(hole_end, len(pair.target) + 1):
                    yield from match_target(leaves[1:], end, holes)
                    if end in aligned_targets:
                        break
        elif pair.target[position : position + 1] == (leaf,) and not any(
            other_start <= position < other_end for other_start, other_end in holes
        ):
            yield from match_target(leaves[1:], position + 1, holes)

    for span, variable_spans, nodes in _find_source_matches(pair, rule):
        if (target_span := project_consistent_span(span)) and len(
            holes := list(filter(None, map(project_consistent_span, variable_spans)))
        ) == rule.rank:
            for start in range(target_span[0], -1, -1):
                for end in match_target(rule.target.leaves, start, holes):
                    if end >= target_span[1] and not find_blocking_link(pair, span, (start, end)):
                        yield span, (start, end), nodes
                if start - 1 in aligned_targets:
                    break


def _find_source_matches(
    pair: SentencePair, rule: Rule
) -> Iterator[tuple[Span, list[Span], tuple[int, ...]]]:
    """Yield the span, variable spans and addresses of each source match of `rule` in `pair`."""
    if rule.source.is_tree and (tree := pair.tree):
        spans = None
        for top in (node for node, label in enumerate(tree.labels) if label == rule.source.label):
            nodes: list[int] = []
            variables: list[int] = []
            if _match_fragment(rule.source, tree, top, nodes, variables):
                spans = spans or compute_node_spans(pair)
                yield spans[top], [spans[node] for node in variables], tuple(nodes)
        return

    def match_leaves(leaves: Sequence[Leaf], position: int) -> Iterator[tuple[int, list[Span]]]:
        if not leaves:
            yield position, []
        elif isinstance(leaves[0], Variable):
            for end in range(position + 1, len(pair.source) + 1):
                for match_end, later_spans in match_leaves(leaves[1:], end):
                    yield match_end, [(position, end), *later_spans]
        elif pair.source[position : position + 1] == (leaves[0],):
            yield from match_leaves(leaves[1:], position + 1)

    for start in range(len(pair.source)):
        for end, variable_spans in match_leaves(rule.source.leaves, start):
            yield (start, end), variable_spans, ()


def _match_fragment(
    item: Leaf | Fragment, tree: Tree, node: int, nodes: list[int], variables: list[int]
) -> bool:
    """Return whether `item` matches `tree` at `node`, and append the matched addresses.

    The addresses of variables go to `variables`, and all others to `nodes`.
    """
    if not isinstance(item, Variable | Fragment):
        nodes.append(node)
        return tree.is_word(node) and tree.labels[node] == item
    if tree.is_word(node) or tree.labels[node] != item.label:
        return False
    if isinstance(item, Variable):
        variables.append(node)
        return True
    nodes.append(node)
    children = list(tree.children(node))
    return len(children) == len(item.children) and all(
        _match_fragment(child_item, tree, child, nodes, variables)
        for child_item, child in zip(item.children, children, strict=True)
    )
