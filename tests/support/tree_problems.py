"""Random tree-to-string problems, with every derivation of each and its score."""

import itertools
import random

from engine.grammar import parse_grammar
from engine.search import DECODERS
from support import oracles

WEIGHTS = {"f": 0.7, "lm": 0.9, "unk": -0.6, "lmunk": -0.4}
MAX_DERIVATIONS = 1500
FOR_TREES = [name for name, decoder in DECODERS.items() if decoder.supported_rules != "phrases"]
EXACT = [name for name in FOR_TREES if DECODERS[name].is_exact]


def generate_problems(count):
    """Yield (tree, grammar, all derivations) for the usable seeds below `count`."""
    for seed in range(count):
        rng = random.Random(seed)
        tree = oracles.generate_tree(rng, 3)
        rules = oracles.generate_rules(rng, tree, [*"uuvvwx", "unknown"])
        derivations = list(
            itertools.islice(oracles.enumerate_derivations(tree, rules), MAX_DERIVATIONS)
        )
        if rules and len(derivations) < MAX_DERIVATIONS:
            text = "\n".join(
                f"{oracles.format_rule(source, target)} ||| f={value}"
                for source, target, value in rules
            )
            yield oracles.format_tree(tree), parse_grammar(text), derivations


def compute_score(words, value, fallbacks, lm, weights=WEIGHTS):
    total = weights["f"] * value + weights["unk"] * fallbacks
    if lm:
        total += weights["lm"] * lm.score(" ".join(words))
        total += weights["lmunk"] * sum(word not in lm for word in words)
    return total
