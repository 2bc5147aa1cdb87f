"""Random synchronous grammars, with every derivation of some sentences."""

import random
from functools import partial

from engine.grammar import parse_grammar
from support import synchronous as brute

WEIGHTS = {"f": 1.0, "lm": 0.9, "unk": -0.6, "glue": -0.3}
MAX_DERIVATIONS = 400


def generate_grammars(count, **options):
    for seed in range(count):
        labels = brute.PAIRED_LABELS if seed % 3 == 0 else brute.LABELS
        rules = brute.generate_scfg(random.Random(seed), labels, **options)
        yield (
            rules,
            partial(brute.create_deriver(rules, MAX_DERIVATIONS), labels[0]),
            parse_grammar(brute.format_scfg(rules)),
        )
