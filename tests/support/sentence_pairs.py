"""Aligned sentence pairs, typed or random."""

import random

from engine.corpus import SentencePair, parse_tree
from support import oracles


def create_pair(tree, target, links):
    numbers = [tuple(map(int, link.split("-"))) for link in links.split()]
    return SentencePair(parse_tree(tree), tuple(target.split()), tuple(numbers))


def generate_pairs(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        tree = oracles.generate_tree(rng, 3)
        length = len(oracles.list_leaves(tree))
        target = rng.choices("uvw", k=length + 1)
        candidate_positions = [
            (i, min(max(i + rng.choice([0, 0, 0, 1, -1, 3]), 0), length)) for i in range(length)
        ]
        links = sorted(link for link in candidate_positions if rng.random() < 0.8)
        yield tree, SentencePair(parse_tree(oracles.format_tree(tree)), tuple(target), tuple(links))
