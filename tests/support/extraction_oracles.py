"""Brute-force rule extraction from the definitions, sharing no code with the engine.

A span is a `range` of positions, and a result is a `Counter` of rules in the native notation.
"""

from collections import Counter
from itertools import chain, combinations, pairwise, product
from typing import NamedTuple

from support.oracles import Hole, format_rule, list_leaves


def list_spans(length):
    return [range(first, end) for first, end in combinations(range(length + 1), 2)]


def is_consistent(links, source, target):
    return any(i in source for i, _ in links) and all(
        (i in source) == (j in target) for i, j in links
    )


def list_phrase_pairs(pair, max_length, tight=False):
    sources, targets = ({link[side] for link in pair.links} for side in (0, 1))
    return [
        (source, target)
        for source, target in product(list_spans(len(pair.source)), list_spans(len(pair.target)))
        if max(len(source), len(target)) <= max_length and is_consistent(pair.links, source, target)
        if not tight or ({source[0], source[-1]} <= sources and {target[0], target[-1]} <= targets)
    ]


def substitute_holes(words, span, holes):
    """Return the `words` in `span`, with each of `holes` replaced by its number."""
    starts = {hole[0]: number for number, hole in enumerate(holes)}
    positions = (n for n in span if n in starts or not any(n in hole for hole in holes))
    return [starts.get(n, words[n]) for n in positions]


def extract_hiero(pair, max_length, tight, variables, symbols, min_hole_length):
    phrases, counts = list_phrase_pairs(pair, max_length, tight), Counter()
    for source, target in phrases:
        inside = [
            (s, t)
            for s, t in phrases
            if {*s} <= {*source} and {*t} <= {*target} and len(s) >= min_hole_length
        ]
        rules = []
        for holes in (
            hole_set for rank in range(variables + 1) for hole_set in combinations(inside, rank)
        ):
            source_side = substitute_holes(pair.source, source, [s for s, _ in holes])
            target_side = substitute_holes(pair.target, target, [t for _, t in holes])
            if (
                all(a.stop < b.start for (a, _), (b, _) in pairwise(holes))
                and not any({*a} & {*b} for (_, a), (_, b) in combinations(holes, 2))
                and any(i in source and all(i not in s for s, _ in holes) for i, _ in pair.links)
                and len(source_side) <= symbols
            ):
                texts = (
                    " ".join(
                        item if isinstance(item, str) else template.format(item + 1)
                        for item in side
                    )
                    for side, template in ((source_side, "[X:{}]"), (target_side, "[{}]"))
                )
                rules.append("X -> {} ||| {}".format(*texts))
        for rule in rules:
            counts[rule] += 1 / len(rules)
    return counts


class Cut(NamedTuple):
    top: tuple
    """The path to its node."""
    fragment: tuple
    joined: int
    """Its minimal rules."""
    words: frozenset
    """Its source positions."""
    attachments: dict
    """For each attachment of unlinked words: the target positions that it keeps, and its target."""
    highest: tuple


def enumerate_cuts(tree, pair):
    """Enumerate the fragments of `tree` whose root and variables are frontier nodes."""

    def get_target_spans(node, first):
        """Return the target spans that `node` can cover, shortest first."""
        if node is tree:
            return [range(len(pair.target))]
        source = range(first, first + len(list_leaves(node)))
        return sorted(
            (t for t in list_spans(len(pair.target)) if is_consistent(pair.links, source, t)),
            key=len,
        )

    def iterate_children(node, first):
        for child in node[1:]:
            yield child, first
            first += len(list_leaves(child))

    def expand(node, first):
        for parts in product(*(choose(*child) for child in iterate_children(node, first))):
            fragments, holes, joined, words = zip(*parts, strict=True)
            yield (node[0], *fragments), [*chain(*holes)], sum(joined), frozenset().union(*words)

    def choose(node, first):
        if isinstance(node, str):
            return [(node, [], 0, {first})]
        choices = get_target_spans(node, first)
        expansions = [
            (f, holes, n + bool(choices), words) for f, holes, n, words in expand(node, first)
        ]
        return [(Hole(node[0]), [choices], 0, set())] * bool(choices) + expansions

    def visit(node, first, path):
        for fragment, holes, joined, words in (
            expand(node, first) if get_target_spans(node, first) else ()
        ):
            attachments = {}
            for span, *under in product(get_target_spans(node, first), *holes):
                covered = [n for hole in under for n in hole]
                if len(set(covered)) == len(covered) and set(covered) <= set(span):
                    side = tuple(substitute_holes(pair.target, span, under))
                    attachments.setdefault(frozenset(span) - set(covered), side)
            yield Cut(
                path, fragment, joined + 1, words, attachments, next(iter(attachments.items()))
            )
        for index, (child, start) in enumerate(iterate_children(node, first)):
            if not isinstance(child, str):
                yield from visit(child, start, (*path, index))

    return list(visit(tree, 0, ())) if pair.links else []


def list_nodes(fragment):
    if isinstance(fragment, str | Hole):
        return []
    return [fragment, *(node for child in fragment[1:] for node in list_nodes(child))]


def extract_spmt(tree, pair, max_length, compose):
    """Count SPMT rules, with GHKM rules of up to `compose` minimal rules.

    If `compose` is 0, only the GHKM rules with no target word are included.
    """
    all_cuts, rules = enumerate_cuts(tree, pair), set()
    for cut in all_cuts:
        if cut.joined <= compose or (cut.joined == 1 and not cut.highest[0]):
            rules.add((cut.top, cut.fragment, cut.highest[1]))
    for phrase in list_spans(len(pair.target)):
        linked = [i for i, j in pair.links if j in phrase]
        source = range(min(linked, default=0), max(linked, default=0) + 1)
        if len(phrase) > max_length or not is_consistent(pair.links, source, phrase):
            continue
        smallest = min(
            (cut for cut in all_cuts if cut.words >= set(source)),
            key=lambda cut: (cut.joined, -len(cut.top)),
        )
        runs = [
            (len(positions), side)
            for positions, side in smallest.attachments.items()
            if positions >= set(phrase) and len(positions) == max(positions) - min(positions) + 1
        ]
        if runs:
            rules.add((smallest.top, smallest.fragment, min(runs, key=lambda run: run[0])[1]))
    return Counter(format_rule(fragment, side) for _, fragment, side in rules)
