"""Lexicalized reordering, against the enumeration of all phrase sequences."""

import itertools
import math
import random

import pytest

from engine.core.errors import EspalierError, InputError
from engine.features import LexicalReordering, read_reordering_table
from engine.grammar import parse_grammar, write_grammar
from engine.search import Parsing, Translator
from support.phrase_problems import WEIGHTS, enumerate_phrase_sequences, generate_problem

COLUMNS = {
    "msd": {"monotone": 0, "swap": 1, "left": 2, "right": 2},
    "mslr": {"monotone": 0, "swap": 1, "left": 2, "right": 3},
    "monotonicity": {"monotone": 0, "swap": 1, "left": 1, "right": 1},
    "leftright": {"monotone": 0, "swap": 1, "left": 1, "right": 0},
}


def get_orientation(previous_positions, positions):
    if positions[0] > previous_positions[-1]:
        return "monotone" if positions[0] == previous_positions[-1] + 1 else "right"
    return "swap" if positions[-1] == previous_positions[0] - 1 else "left"


def compute_values(phrases, get_probabilities, columns, directions):
    width = len(set(columns.values()))
    values = [0.0] * width * len(directions)
    for previous, phrase in itertools.pairwise([(-1, 0, None), *phrases]):
        column = columns[get_orientation(range(*previous[:2]), range(*phrase[:2]))]
        for index, direction in enumerate(directions):
            if probabilities := get_probabilities(phrase if direction == "backward" else previous):
                values[index * width + column] += math.log(probabilities[index * width + column])
    return values


@pytest.mark.parametrize(
    ("decoder", "orientations", "direction", "condition"),
    [
        ("phrase", "msd", "bidirectional", "fe"),
        ("phrase-stack", "msd", "bidirectional", "fe"),
        ("phrase", "mslr", "bidirectional", "f"),
        ("phrase", "monotonicity", "forward", "fe"),
        ("phrase", "leftright", "backward", "fe"),
    ],
)
def test_unpruned_search(small_lm, write, decoder, orientations, direction, condition):
    directions = ["backward", "forward"] if direction == "bidirectional" else [direction]
    columns, side_count = COLUMNS[orientations], len(condition)
    score_count = len(set(columns.values())) * len(directions)
    for seed in range(15):
        rng, (words, table, grammar) = random.Random(seed), generate_problem(seed)
        entries = {
            pair[:side_count]: rng.choices([0.1, 0.5], k=score_count)
            for pair in [*table, (("z",), ("z",))]
            if pair[0] == ("z",) or rng.random() < 0.8
        }
        lines = [
            " ||| ".join(" ".join(map(str, field)) for field in (*key, probabilities))
            for key, probabilities in entries.items()
        ]
        path = write("table", "\n".join(lines))
        feature = LexicalReordering(
            read_reordering_table(path, f"wbe-{orientations}-{direction}-{condition}-allff")
        )
        weights = {name: rng.uniform(-0.2, 1) for name in feature.feature_names}

        def get_probabilities(phrase, entries=entries, words=words):
            return entries.get((tuple(words[phrase[0] : phrase[1]]), phrase[2])[:side_count])

        expected = []
        for phrases in enumerate_phrase_sequences(words, table, 4):
            values = compute_values(phrases, get_probabilities, columns, directions)
            score = sum(phrase[3] for phrase in phrases) + math.sumprod(weights.values(), values)
            output = " ".join(word for phrase in phrases for word in phrase[2])
            expected.append(score + WEIGHTS["lm"] * small_lm.score(output))
        parsing = Parsing(copy=True, distortion_limit=4)
        translator = Translator(grammar, small_lm, WEIGHTS | weights, parsing, features=[feature])
        actual = translator.nbest(words, 100, decoder, 0)
        assert [derivation.score for derivation in actual] == pytest.approx(
            sorted(expected, reverse=True)[:100], abs=1e-3
        )
        assert translator.translate(words, decoder, 0).score == pytest.approx(actual[0].score)
        assert actual[-1].score == pytest.approx(actual[-1].recompute_score().score, abs=1e-3)


def test_a_compiled_table_equals_its_text(write, tmp_path):
    text_table = read_reordering_table(write("table", "it&apos;s ||| x ||| .1 .2 .7 .3 .3 .4"))
    write_grammar(text_table.pairs, tmp_path / "compiled", "compiled")
    for table in text_table, read_reordering_table(tmp_path / "compiled"):
        features = [LexicalReordering(table)]
        translator = Translator(parse_grammar("X -> it's ||| x"), features=features)
        values = translator.translate("it's it's", "phrase").features
        assert values["reordering_0"] == pytest.approx(2 * math.log(0.1))
        assert values["reordering_3"] == pytest.approx(math.log(0.3))


def test_invalid_tables_and_models_are_refused(write):
    path = write("table", "a ||| x ||| .1 .2 .7 .3 .3 .4\nb ||| y ||| .1 .2 .7\n")
    with pytest.raises(InputError, match=r"table.*2.*needs 6 probabilities.*found 3"):
        read_reordering_table(path)
    with pytest.raises(EspalierError, match="hier in the reordering type"):
        read_reordering_table(path, "hier-msd-bidirectional-fe")
    feature = LexicalReordering(read_reordering_table(write("table", "a ||| x ||| 1 1 1 1 1 1")))
    with pytest.raises(EspalierError, match="reordering needs phrase pairs"):
        Translator(parse_grammar("X -> a [X] ||| [X]"), features=[feature])
