"""The rules that a bracketing makes, with each virtual nonterminal named by what it covers."""

from dataclasses import replace
from typing import NamedTuple

from engine.grammar import Rule, Side, Variable
from engine.grammar.notations import format_subscript
from engine.grammar.rule import Leaf
from engine.transform import Bracketing, split_rule
from engine.transform.permutations import find_bit_spans
from workbench.reporting.formatting import format_count

_MAX_LISTED_CHILDREN = 3


class NamedPart(NamedTuple):
    node: int
    """The node of the bracketing that `rule` rewrites."""
    rule: Rule
    """For display: children keep their original indices, and virtual nonterminals are text."""


def format_node_name(rule: Rule, tree: Bracketing, node: int) -> str:
    """Return the nonterminal over `node`, such as V[PP,VP]. Repeated labels have indices."""
    labels, bits = rule.tails, tree.sources[node]
    if bits.bit_count() == rule.rank:
        return rule.source.label
    names = [
        label + format_subscript(child + 1) * (labels.count(label) > 1)
        for child, label in enumerate(labels)
    ]
    is_long = bits.bit_count() > _MAX_LISTED_CHILDREN
    runs = (
        f"{names[start]}…{names[end - 1]}"
        if is_long and end - start > 2
        else ",".join(names[start:end])
        for start, end in find_bit_spans(bits)
    )
    return f"V[{','.join(runs)}]"


def describe_gaps(tree: Bracketing, node: int) -> str:
    gap_counts = (len(find_bit_spans(side[node])) - 1 for side in tree.sides)
    texts = [
        f"{side} gap" if count == 1 else format_count(count, f"{side} gap")
        for side, count in zip(("source", "target"), gap_counts, strict=True)
        if count
    ]
    return ", ".join(texts) or "no gaps"


def build_named_parts(rule: Rule, tree: Bracketing) -> list[NamedPart]:
    """Return the flat rules into which `tree` splits `rule`, from the top down."""
    tree = tree.join_roots()
    source, target = (Side(side.label, side.leaves) for side in rule.sides)
    top, *virtual_rules = sorted(
        split_rule(Rule(source, target), tree),
        key=lambda part: part.source.label != rule.source.label,
    )
    rules_by_head = {part.source.label: part for part in virtual_rules}

    def rename(node: int, part: Rule) -> list[NamedPart]:
        # A child with source words has a unary virtual rule of its own.
        members = sorted(
            tree.get_members(node), key=lambda m: tree.sources[m] & -tree.sources[m]
        ) or [node]

        def rename_leaf(leaf: Leaf) -> Leaf:
            if not isinstance(leaf, Variable):
                return leaf
            if leaf.label not in rules_by_head:
                return replace(leaf, child=members[leaf.child])
            return format_node_name(rule, tree, members[leaf.child]) + "′" * leaf.segment

        name = "" if part is top else format_node_name(rule, tree, node)
        source, target = (
            Side(name or s.label, tuple(map(rename_leaf, s.leaves))) for s in part.sides
        )
        parts = [NamedPart(node, Rule(source, target))]
        for member, label in zip(members, part.tails, strict=True):
            parts += rename(member, rules_by_head[label]) if label in rules_by_head else []
        return parts

    return rename(tree.roots[0], top)
