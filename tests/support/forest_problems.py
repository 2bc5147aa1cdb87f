"""Random parse forests as Egret text, with every tree of each and its `parse` score.

A forest here maps a node (label, start, end) to its edges, each (children, unnormalized score). A
child is a node or a word, and a tree is a nested tuple as in `oracles`.
"""

import itertools
import math
import random

from engine.grammar import parse_grammar
from support import oracles

LABELS = "XYZ"

# The parser prefers to attach the PP to the verb, and the grammar to the noun.
ATTACHMENT_FOREST = """\
sentence 1 :
eat rice with sticks
V[0,0] => eat ||| 0
N[1,1] => rice ||| 0
P[2,2] => with ||| 0
N[3,3] => sticks ||| 0
PP[2,3] => P[2,2] N[3,3] ||| 0
NP[1,1] => N[1,1] ||| -1
NP[1,3] => N[1,1] PP[2,3] ||| -2
S[0,3] => V[0,0] NP[1,1] PP[2,3] ||| -1
S[0,3] => V[0,0] NP[1,3] ||| -2

"""
ATTACHMENT_GRAMMAR = """\
(S (V eat) (NP [N:1]) (PP (P with) [N:2])) ||| yong [2] chi [1] ||| logp=-2
(S (V eat) [NP]) ||| chi [1]
(NP [N:1] (PP (P with) [N:2])) ||| [2] de [1]
(N rice) ||| fan
(N sticks) ||| kuaizi
"""
ATTACHMENT_TREEBANK = 3 * "(S (V eat) (NP (N rice)) (PP (P with) (N sticks)))\n" + (
    "(S (V eat) (NP (N rice) (PP (P with) (N sticks))))\n"
)


def generate_forest(seed, max_words=5):
    """Return the words, the edges by node in bottom-up order, and the root."""
    rng = random.Random(seed)
    words = rng.choices("abc", k=rng.randint(2, max_words))
    edges = {}

    def generate_children(label, start, end):
        lower_labels = LABELS[LABELS.index(label) + 1 :]
        if lower_labels and rng.random() < 0.15:
            return (generate_node(rng.choice(lower_labels), start, end),)
        if end - start == 1:
            return (words[start],)
        cuts = rng.sample(range(start + 1, end), rng.randint(1, min(3, end - start - 1)))
        return tuple(
            words[left]
            if right - left == 1 and rng.random() < 0.1
            else generate_node(rng.choice(LABELS), left, right)
            for left, right in itertools.pairwise([start, *sorted(cuts), end])
        )

    def generate_node(*node):
        if node not in edges:
            options = dict.fromkeys(generate_children(*node) for _ in range(rng.choice([1, 2, 2])))
            edges[node] = [(children, round(rng.uniform(-3, 0), 3)) for children in options]
        return node

    return words, edges, generate_node("X", 0, len(words))


def format_forest(words, edges):
    def format_node(node):
        return node if isinstance(node, str) else f"{node[0]}[{node[1]},{node[2] - 1}]"

    lines = [
        f"{format_node(node)} => {' '.join(map(format_node, children))}  ||| {score}"
        for node, node_edges in edges.items()
        for children, score in node_edges
    ]
    return "\n".join(["sentence 1 :", " ".join(words), *lines, "", ""])


def enumerate_trees(edges, node):
    """Yield each tree at `node` with the sum of its edges' normalized scores."""
    if isinstance(node, str):
        yield node, 0.0
        return
    total = math.log(sum(math.exp(score) for _, score in edges[node]))
    for children, score in edges[node]:
        for parts in itertools.product(*(enumerate_trees(edges, child) for child in children)):
            subtrees, scores = zip(*parts, strict=True)
            yield (node[0], *subtrees), score - total + sum(scores)


def list_scored_trees(forest):
    """Return the sorted (bracketed tree, score) pairs of the `ParseForest`."""

    def expand(node):
        if forest.is_word(node):
            return [(forest.labels[node], 0.0)]
        return [
            (
                f"({forest.labels[node]} {' '.join(text for text, _ in parts)})",
                edge.score + sum(score for _, score in parts),
            )
            for edge in forest.edges[node]
            for parts in itertools.product(*map(expand, edge.tails))
        ]

    return sorted(expand(0))


def generate_problems(count, max_trees=12):
    """Yield (Egret text, grammar, trees with scores) for the usable seeds below `count`."""
    for seed in range(count):
        words, edges, root = generate_forest(seed, 4)
        trees = list(enumerate_trees(edges, root))
        rng = random.Random(seed)
        rules = [
            rule
            for tree, _ in rng.choices(trees, k=2)
            for rule in oracles.generate_rules(rng, tree, [*"uuvvwx", "unknown"])
        ]
        lines = (f"{oracles.format_rule(*sides)} ||| f={value}" for *sides, value in rules)
        if rules and 1 < len(trees) <= max_trees:
            scored_trees = [(oracles.format_tree(tree), score) for tree, score in trees]
            yield format_forest(words, edges), parse_grammar("\n".join(lines)), scored_trees
