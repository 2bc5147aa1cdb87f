"""Slow, plain implementations from the definitions. They share no code with the engine.

A tree is a nested tuple `(label, child, ...)` whose leaves are strings. In a rule, a variable is
`Hole(label)` on the source side and a child's number on the target side.
"""

import itertools
import math
from collections import Counter, defaultdict
from typing import NamedTuple


class Hole(NamedTuple):
    label: str


def format_tree(tree):
    return tree if isinstance(tree, str) else f"({tree[0]} {' '.join(map(format_tree, tree[1:]))})"


def list_leaves(tree):
    if isinstance(tree, str | Hole):
        return [tree]
    return [leaf for child in tree[1:] for leaf in list_leaves(child)]


def iterate_subtrees(tree):
    if not isinstance(tree, str):
        yield tree
        for child in tree[1:]:
            yield from iterate_subtrees(child)


def format_rule(source, target):
    numbers = itertools.count(1)

    def format_side(node):
        if isinstance(node, Hole):
            return f"[{node.label}:{next(numbers)}]"
        return (
            node if isinstance(node, str) else f"({node[0]} {' '.join(map(format_side, node[1:]))})"
        )

    words = (item if isinstance(item, str) else f"[{item + 1}]" for item in target)
    return f"{format_side(source)} ||| {' '.join(words)}".strip()


def generate_tree(random, depth, max_children=3):
    if depth == 0 or random.random() < 0.15:
        return (random.choice("PQ"), random.choice("abc"))
    children = [
        generate_tree(random, depth - 1, max_children)
        for _ in range(random.randint(1, max_children))
    ]
    return (random.choice("XY"), *children)


def generate_rules(random, tree, words):
    """Cut random rules from `tree`; some targets are empty, and some nodes get no rule."""

    def cut_fragment(node, top):
        if isinstance(node, str):
            return node
        if not top and random.random() < 0.7:
            return Hole(node[0])
        return (node[0], *(cut_fragment(child, False) for child in node[1:]))

    rules = []
    for node in iterate_subtrees(tree):
        for _ in range(random.choice([0, 1, 1, 2])):
            source = cut_fragment(node, True)
            rank = sum(isinstance(leaf, Hole) for leaf in list_leaves(source))
            target = [*range(rank), *random.choices(words, k=random.choice([0, 1, 1, 2, 3]))]
            random.shuffle(target)
            rules.append((source, tuple(target), round(random.uniform(-3, 0), 4)))
    return rules


def enumerate_derivations(tree, rules):
    """Enumerate the derivations of `tree` as (words, summed rule feature, fallback count)."""

    def bind(pattern, node):
        if isinstance(pattern, str) or isinstance(node, str):
            return [] if pattern == node else None
        if isinstance(pattern, Hole):
            return [node] if pattern.label == node[0] else None
        if pattern[0] != node[0] or len(pattern) != len(node):
            return None
        parts = [bind(p, n) for p, n in zip(pattern[1:], node[1:], strict=True)]
        return None if None in parts else [tail for part in parts for tail in part]

    matches = [
        (tails, target, value, 0)
        for source, target, value in rules
        if (tails := bind(source, tree)) is not None
    ]
    if not matches:
        numbers = itertools.count()
        target = [child if isinstance(child, str) else next(numbers) for child in tree[1:]]
        matches = [([child for child in tree[1:] if not isinstance(child, str)], target, 0, 1)]
    for tails, target, value, fallbacks in matches:
        for parts in itertools.product(
            *(itertools.islice(enumerate_derivations(tail, rules), 5000) for tail in tails)
        ):
            words = [
                w for item in target for w in ([item] if isinstance(item, str) else parts[item][0])
            ]
            yield words, value + sum(p[1] for p in parts), fallbacks + sum(p[2] for p in parts)


def extract_ghkm(tree, target, links, max_rules):
    """Extract every rule instance of `tree` as (source, target), by the GHKM definition."""

    def get_aligned_indices(first, end):
        return [j for i, j in links if first <= i < end]

    def get_span(node, first):
        if node is tree:
            return 0, len(target)
        inside = get_aligned_indices(first, first + len(list_leaves(node)))
        return (min(inside), max(inside) + 1) if inside else None

    def is_frontier(node, first):
        if not (rules := get_span(node, first)):
            return False
        outside = get_aligned_indices(0, first) + get_aligned_indices(
            first + len(list_leaves(node)), math.inf
        )
        return not any(rules[0] <= j < rules[1] for j in outside)

    def iterate_children(node, first):
        for child in node[1:]:
            yield child, first
            first += len(list_leaves(child))

    def enumerate_expansions(node, first):
        """Enumerate (fragment, variable spans, internal frontier nodes) for `node`."""
        for parts in itertools.product(
            *(enumerate_choices(*child) for child in iterate_children(node, first))
        ):
            fragment = (node[0], *(part[0] for part in parts))
            if (joined := sum(part[2] for part in parts)) < max_rules:
                yield fragment, [s for part in parts for s in part[1]], joined

    def enumerate_choices(node, first):
        if isinstance(node, str):
            return [(node, [], 0)]
        if not is_frontier(node, first):
            return list(enumerate_expansions(node, first))
        joined = [
            (fragment, spans, n + 1) for fragment, spans, n in enumerate_expansions(node, first)
        ]
        return [(Hole(node[0]), [get_span(node, first)], 0), *joined]

    def visit(node, first):
        if isinstance(node, str):
            return
        if is_frontier(node, first):
            for fragment, spans, _ in enumerate_expansions(node, first):
                starts = {start: number for number, (start, _) in enumerate(spans)}
                side = [
                    starts.get(j, target[j])
                    for j in range(*get_span(node, first))
                    if j in starts or not any(start <= j < end for start, end in spans)
                ]
                yield fragment, tuple(side)
        for child in iterate_children(node, first):
            yield from visit(*child)

    return visit(tree, 0) if links else ()


def estimate_kneser_ney(sentences, order, discounts):
    """Return the function p(word | history), using the same three `discounts` at every order."""
    counts = Counter()
    for sentence in sentences:
        words = ["<s>", *sentence, "</s>"]
        for n in range(1, order + 1):
            counts.update(tuple(words[i : i + n]) for i in range(len(words) - n + 1))
    preceded = Counter(ngram[1:] for ngram in counts)
    following = defaultdict(dict)
    for ngram, count in counts.items():
        if ngram != ("<s>",):
            raw = len(ngram) == order or ngram[0] == "<s>"
            following[ngram[:-1]][ngram[-1]] = count if raw else preceded[ngram]

    def compute_probability(history, word):
        lower = compute_probability(history[1:], word) if history else 1 / (len(following[()]) + 1)
        if not (successor_counts := following.get(history)):
            return lower
        discount_by_word = {
            w: discounts[min(count, 3) - 1] for w, count in successor_counts.items()
        }
        discounted_count = successor_counts.get(word, 0) - discount_by_word.get(word, 0)
        return (discounted_count + sum(discount_by_word.values()) * lower) / sum(
            successor_counts.values()
        )

    return compute_probability
