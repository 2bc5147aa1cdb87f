import json
import math

import pytest

from engine.search import Translator
from support.tree_problems import WEIGHTS, compute_score, generate_problems
from workbench.forest_export import describe_forest
from workbench.project import examples


def compute_count_and_best_score(forest):
    counts, best = [0] * len(forest["nodes"]), [-math.inf] * len(forest["nodes"])
    for edge in forest["edges"]:
        head, tails = edge["head"], edge["tails"]
        counts[head] += len(edge["rules"]) * math.prod(counts[tail] for tail in tails)
        rule_score = max(forest["rules"][rule_index]["score"] for rule_index in edge["rules"])
        best[head] = max(best[head], rule_score + sum(best[tail] for tail in tails))
    assert best == pytest.approx([node["best"] for node in forest["nodes"]], abs=1e-4)
    return sum(counts[root] for root in forest["roots"]), max(best[r] for r in forest["roots"])


def test_an_export_contains_every_derivation():
    for tree, grammar, derivations in generate_problems(30):
        forest = describe_forest(Translator(grammar, None, WEIGHTS), tree)
        expected = (
            len(derivations),
            max(compute_score(*derivation, None) for derivation in derivations),
        )
        assert compute_count_and_best_score(forest) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["hiero-de", "cross-serial"])
def test_the_forest_command(espalier, name):
    model = [
        examples.EXAMPLES_DIRECTORY / name / "input.txt",
        "--project",
        examples.EXAMPLES_DIRECTORY / name,
    ]
    forest = json.loads(espalier("forest", *model).stdout)
    best = espalier("decode", *model, "--decoder", "viterbi", "--format", "jsonl").stdout
    assert compute_count_and_best_score(forest)[1] == pytest.approx(
        json.loads(best.splitlines()[0])["score"], abs=1e-4
    )
    assert "no sentence 99" in espalier("forest", *model, "--sentence", 99, fails=True).stderr


def test_words_are_escaped_in_dot(espalier, write):
    grammar = write("grammar", "(S a) ||| a")
    dot = espalier(
        "forest", write("in", '(S \\N&lt;")'), "--grammar", grammar, "--format", "dot"
    ).stdout
    assert "\\\\N&amp;lt;" in dot and dot.count("->") == 1


def test_the_window_exports_the_decoded_input(user, tmp_path):
    user.pick_file(user.actions["export.forest"], tmp_path / "forest", "JSON")
    assert json.loads((tmp_path / "forest").read_text())["words"][0] == "Bushi"
