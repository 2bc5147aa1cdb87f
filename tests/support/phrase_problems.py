"""Random phrase tables, with every translation of a sentence."""

import itertools
import random

from engine.grammar import parse_grammar

WEIGHTS = {"f": 0.7, "lm": 0.9, "unk": -0.6, "distortion": 0.3}


def generate_problem(seed):
    rng = random.Random(seed)
    words = rng.choices("abcd", k=rng.randint(1, 5))
    phrases = {tuple(words[n : n + rng.randint(1, 3)]) for n in range(len(words)) for _ in "12"}
    table = {
        (source, tuple(rng.choices("uvwx?", k=rng.randint(0, 3)))): -rng.randint(0, 99) / 32
        for source in sorted(phrases)
        for _ in range(rng.randint(1, 2))
    }
    lines = (f"X -> {' '.join(s)} ||| {' '.join(t)} ||| f={f}" for (s, t), f in table.items())
    return words, table, parse_grammar("\n".join(lines))


def enumerate_phrase_sequences(words, table, limit, covered=frozenset(), last=0):
    """Enumerate the phrase sequences for `words`, each phrase as (start, end, target, score)."""
    uncovered = sorted(set(range(len(words))) - covered)
    if not uncovered:
        yield ()
    for start, end in itertools.combinations(range(len(words) + 1), 2):
        span, source = set(range(start, end)), tuple(words[start:end])
        if (
            span & covered
            or abs(start - last) > limit
            or (start > uncovered[0] and end - uncovered[0] > limit)
        ):
            continue
        options = [(t, WEIGHTS["f"] * f) for (s, t), f in table.items() if s == source]
        options = options or [(source, WEIGHTS["unk"])] * (len(source) == 1)
        suffixes = (
            list(enumerate_phrase_sequences(words, table, limit, covered | span, end))
            if options
            else []
        )
        for (target, score), suffix in itertools.product(options, suffixes):
            yield (start, end, target, score - WEIGHTS["distortion"] * abs(start - last)), *suffix


def enumerate_translations(words, table, limit):
    """Enumerate the phrase sequences for `words` as (output, score without the LM)."""
    for phrases in enumerate_phrase_sequences(words, table, limit):
        output = tuple(word for _, _, target, _ in phrases for word in target)
        yield output, sum(score for *_, score in phrases)
