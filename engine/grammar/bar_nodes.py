"""Infers the tree binarization of imported rules from the positions of bar nodes such as NP'."""

from collections.abc import Iterator

from engine.grammar.grammar import BAR, Grammar
from engine.grammar.rule import Fragment, Side, Variable

_SAMPLED_SOURCE_COUNT = 300


def find_bar_sides(grammar: Grammar) -> set[str]:
    """Return the sides (`left`, `right`) on which the source trees of `grammar` have bar nodes.

    The result is empty if some node has more than two subtrees, as in X-bar syntax.

    >>> from engine.grammar import parse_grammar
    >>> find_bar_sides(parse_grammar("(NP [DT] (NP' [JJ] [NN])) ||| [1] [3] [2]"))
    {'right'}
    """
    if not any(name.endswith(BAR) and name[0].isupper() for name in grammar.name_texts):
        return set()
    sample_stride = len(grammar.sources) // _SAMPLED_SOURCE_COUNT + 1
    sides = set()
    for row in grammar.rule_starts[:-1:sample_stride].tolist():
        for node in _iterate_nodes(grammar[row].source):
            subtrees = [child for child in node.children if isinstance(child, Fragment | Variable)]
            if len(subtrees) > 2:
                return set()
            bar_label = node.label.removesuffix(BAR) + BAR
            for side, child in zip(("left", "right"), subtrees, strict=False):
                if len(subtrees) == 2 and child.label == bar_label:
                    sides.add(side)
    return sides


def infer_tree_binarization(grammar: Grammar) -> Grammar:
    """Return an imported `grammar` marked as `left` or `right`, if all its bar nodes agree."""
    origin, binarization, *_ = grammar.provenance
    if origin != "imported" or binarization != "none" or len(sides := find_bar_sides(grammar)) != 1:
        return grammar
    return grammar.for_trees(*sides)


def _iterate_nodes(side: Side) -> Iterator[Fragment]:
    stack: list[Fragment] = [side] if side.is_tree else []
    while stack:
        yield (node := stack.pop())
        stack += (child for child in node.children if isinstance(child, Fragment))
