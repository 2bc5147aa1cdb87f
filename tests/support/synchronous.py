"""Synchronous grammars by brute force, sharing no code with the engine.

A context-free rule is (head, source, target, value). A head is a pair of labels, and a side holds
words and (label pair, link) tuples.
"""

import functools
import itertools
from collections import namedtuple

OracleDerivation = namedtuple("OracleDerivation", "source target value depth")

LABELS = [("S", "S"), ("A", "A"), ("B", "B")]
PAIRED_LABELS = [("S", "T"), ("A", "T"), ("A", "U")]


def generate_scfg(rng, labels=LABELS, values=(-1.5, 0.5)):
    """Generate rules with unary cycles, empty sides and ranks up to 4.

    The head of the first rule is the start symbol.
    """
    rules = []
    for number in range(rng.randint(3, 7)):
        rank = rng.choice([0, 0, 1, 1, 1, 2, 2, 2, 3, 4])
        variables = [(rng.choice(labels), link) for link in range(rank)]
        source = variables + rng.choices("ab", k=rng.choice([0, 0, 0, 1, 1, 2]))
        target = variables + rng.choices("uvw", k=rng.choice([0, 1, 1, 2]))
        rng.shuffle(source)
        rng.shuffle(target)
        head = rng.choice(labels) if number else labels[0]
        rules.append((head, source, target, round(rng.uniform(*values), 3)))
    for label in labels[:: rng.choice([1, 1, 2])]:
        words = rng.choices("uvw", k=rng.randint(0, 1))
        rules.append((label, [rng.choice("ab")], words, round(rng.uniform(*values), 3)))
    return rules


def format_scfg(rules):
    def format_side(label, symbols, n):
        texts = (s if isinstance(s, str) else f"[{s[0][n]}:{s[1] + 1}]" for s in symbols)
        return f"{label} -> {' '.join(texts)}"

    return "\n".join(
        f"{format_side(head[0], source, 0)} ||| {format_side(head[1], target, 1)} ||| f={value}"
        for head, source, target, value in rules
    )


def enumerate_splits(symbols, words):
    """Enumerate the assignments of spans of `words` to the variables in `symbols`."""
    if not symbols:
        yield from [] if words else [{}]
    elif isinstance(symbols[0], str):
        yield from enumerate_splits(symbols[1:], words[1:]) if words[:1] == (symbols[0],) else []
    else:
        for cut in range(len(words) + 1):
            for rest in enumerate_splits(symbols[1:], words[cut:]):
                yield {symbols[0]: words[:cut], **rest}


class TooManyDerivations(Exception):
    pass


def create_deriver(rules, max_count):
    """Return a function that lists the derivations of a source or of a sentence pair.

    It returns None if there are more than `max_count`. A derivation may not repeat a label on
    one input span.
    """

    @functools.cache
    def derive(head, source, target, ancestors):
        derivations = []
        for label, left, right, value in rules if head not in ancestors else ():
            rights = [None] if target is None else enumerate_splits(right, target)
            for sources, targets in (
                itertools.product(enumerate_splits(left, source), rights) if label == head else ()
            ):
                children = []
                for variable, words in sources.items():
                    target_splits = None if targets is None else targets[variable]
                    chain = (
                        ancestors | {head}
                        if (words, target_splits) == (source, target)
                        else frozenset()
                    )
                    children.append(derive(variable[0], words, target_splits, chain))
                for chosen in itertools.product(*children):
                    parts = dict(zip(sources, chosen, strict=True))
                    output = (
                        w for s in right for w in ((s,) if isinstance(s, str) else parts[s].target)
                    )
                    depth = 1 + max((subderivation.depth for subderivation in chosen), default=0)
                    derivations.append(
                        OracleDerivation(
                            source, tuple(output), value + sum(c.value for c in chosen), depth
                        )
                    )
                    if len(derivations) > max_count:
                        raise TooManyDerivations
        return derivations

    @functools.cache
    def list_derivations(head, source, target=None):
        try:
            return derive(head, source, target, frozenset())
        except TooManyDerivations:
            return None

    return list_derivations


def collect_at_most(count, derivations):
    """Return `derivations` as a list, or None if there are more than `count`."""
    items = list(itertools.islice(derivations, count + 1))
    return items if len(items) <= count else None


def enumerate_sentences(alphabet, max_length):
    return [w for n in range(max_length + 1) for w in itertools.product(alphabet, repeat=n)]


# An elementary tree is (label, link, children); a child is a tree, a word, FOOT, or (label, link).
# A node's link is None, or a number, which is negative if adjunction there is obligatory.
FOOT = ("foot",)


def generate_stag(rng):
    """Generate tree pairs, each with a source word. The first is an initial tree labelled S."""

    def generate_tree(label, leaves, links):
        leaves = rng.sample(leaves, len(leaves))
        for inner, link in links:
            first = rng.randrange(len(leaves))
            end = rng.randint(first + 1, len(leaves))
            leaves[first:end] = [(inner, link, leaves[first:end])]
        return (
            leaves[0]
            if links and len(leaves) == 1 and leaves[0][0] == label
            else (label, None, leaves)
        )

    pairs = []
    for number in range(rng.randint(3, 5)):
        label = rng.choice("SA") if number else "S"
        shared = [(label, None, [FOOT])] * (number > 0 and rng.random() < 0.7)
        shared += [(rng.choice("SA"), 3)] * (number > 0 and rng.random() < 0.2)
        links = [
            (rng.choice("SA"), n * rng.choice([1, 1, 1, -1]))
            for n in range(1, rng.choice([1, 2, 2, 3]))
        ]
        source = generate_tree(label, [*shared, rng.choice("ab")], links)
        target = generate_tree(
            label, [*shared, *rng.choices("uv", k=rng.randint(1, 2))], links[::-1]
        )
        pairs.append((source, target, round(rng.uniform(-1.5, 0), 3)))
    return pairs


def format_stag(pairs):
    def format_node(node):
        if isinstance(node, str) or node == FOOT:
            return node if node != FOOT else "[...]"
        if len(node) == 2:
            return f"[{node[0]}:{node[1]}]"
        label, link, children = node
        top = label if link is None else f"[{label}:{abs(link)}]{'!' * (link < 0)}"
        return f"({top} {' '.join(map(format_node, children))})"

    return "\n".join(
        f"{format_node(source)} ||| {format_node(target)} ||| f={value}"
        for source, target, value in pairs
    )


def _iterate_nodes(node):
    yield node
    for child in node[2] if isinstance(node, tuple) and len(node) == 3 else ():
        yield from _iterate_nodes(child)


def enumerate_stag_trees(pairs, label, auxiliary, budget):
    """Yield (source, target, value, tree count) per derivation of at most `budget` trees."""
    for source, target, value in pairs if budget else ():
        if source[0] == label and (FOOT in _iterate_nodes(source)) == auxiliary:
            slots = [
                n for n in _iterate_nodes(source) if isinstance(n, tuple) and len(n) > 1 and n[1]
            ]
            for filled, used in _fill_slots(pairs, slots, budget - 1):
                total = value + sum(subderivation[2] for subderivation in filled.values())
                yield (
                    _apply_operations(source, filled, 0),
                    _apply_operations(target, filled, 1),
                    total,
                    used + 1,
                )


def _fill_slots(pairs, slots, budget):
    if not slots:
        yield {}, 0
        return
    label, link, *children = slots[0]
    if children and link > 0:
        yield from _fill_slots(pairs, slots[1:], budget)
    for subderivation in enumerate_stag_trees(pairs, label, bool(children), budget):
        for rest, used in _fill_slots(pairs, slots[1:], budget - subderivation[3]):
            yield {link: subderivation, **rest}, used + subderivation[3]


def _apply_operations(node, filled, side):
    if isinstance(node, str) or node == FOOT:
        return node
    if len(node) == 2:
        return filled[node[1]][side]
    below = [_apply_operations(child, filled, side) for child in node[2]]
    return (
        _attach_at_foot(filled[node[1]][side], below)
        if node[1] in filled
        else (node[0], None, below)
    )


def _attach_at_foot(node, below):
    if isinstance(node, str):
        return node
    return (
        node[0],
        None,
        below if node[2] == [FOOT] else [_attach_at_foot(child, below) for child in node[2]],
    )


def get_yield(tree):
    return tuple(node for node in _iterate_nodes(tree) if isinstance(node, str))


def format_tree(tree):
    return tree if isinstance(tree, str) else f"({tree[0]} {' '.join(map(format_tree, tree[2]))})"
