"""Results for a deep tree take memory linear in its depth."""

import tracemalloc

import pytest

from engine.grammar import parse_grammar
from engine.search import Translator

GRAMMAR = "(X [X]) ||| u [X]\n(X [X]) ||| v [X] w ||| 0.5\n(X b) ||| z"


def check_alignment(translator, tree, depth):
    assert translator.translate(tree).steps.alignment() == [(0, depth)]


def check_target_tree(translator, tree, depth):
    assert str(translator.translate(tree).target_tree) == "(X u " * depth + "(X z)" + ")" * depth


def check_unique_list(translator, tree, depth, decoder="viterbi"):
    results = translator.nbest(tree, 2, decoder, unique=True)
    assert [len(result.words) for result in results] == [depth + 1, depth + 2]


def check_incremental_unique_list(translator, tree, depth):
    check_unique_list(translator, tree, depth, "incremental")


@pytest.mark.parametrize(
    "check", [check_alignment, check_target_tree, check_unique_list, check_incremental_unique_list]
)
def test_peak_memory_is_linear_in_depth(check):
    def measure_peak(depth):
        translator = Translator(parse_grammar(GRAMMAR))
        tracemalloc.start()
        try:
            check(translator, "(X " * depth + "(X b)" + ")" * depth, depth)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Linear growth gives a ratio of 4, and quadratic growth 16.
    assert measure_peak(3200) < 6 * measure_peak(800)
