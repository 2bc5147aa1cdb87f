"""Replays of searches over parse forests."""

import pytest

from engine.corpus import parse_egret
from engine.forest.events import Event
from engine.grammar.rule import Fragment, Variable
from engine.search import DECODERS, Parsing, Translator
from support.forest_problems import generate_problems
from support.tree_problems import FOR_TREES, WEIGHTS
from workbench.replay import replay


def list_fragment_labels(pattern):
    if isinstance(pattern, Fragment):
        labels = (label for child in pattern.children for label in list_fragment_labels(child))
        return [pattern.label, *labels]
    return [] if isinstance(pattern, Variable) else [pattern]


@pytest.mark.parametrize(
    ("decoder", "scheme"), [*((name, None) for name in FOR_TREES), ("cube", "target")]
)
def test_each_step_draws_a_tree_of_the_forest_that_has_its_rule(small_lm, decoder, scheme):
    has_other_trees = has_ambiguous_nodes = False
    for text, grammar, trees in generate_problems(14):
        forest = parse_egret(text)
        translator = Translator(grammar, small_lm, WEIGHTS, Parsing(binarize=scheme))
        [best], recording = translator.record(forest, decoder, 3)
        search = replay(recording, grammar)
        for time in search.get_all_times().tolist():
            scene = search.scene(time)
            assert str(scene.tree) in dict(trees)
            assert len(scene.shades) == len(scene.tree)
            if scene.rule:
                labels = [scene.tree.labels[address] for address in scene.fragment]
                assert labels == list_fragment_labels(scene.rule.source)
            elif DECODERS[decoder].direction == "bottom-up" and scene.fragment:
                node = search.get_node_key(scene.cell)
                if node < len(forest):
                    assert scene.tree.get_words(scene.fragment[0]) == forest.get_words(node)
            has_other_trees |= scene.tree != forest.best_tree
            has_ambiguous_nodes |= bool(scene.edge_counts)
        assert search.scene(int(search.history.find_times(Event.GOAL)[-1])).tree == best.tree
    assert has_other_trees and has_ambiguous_nodes
