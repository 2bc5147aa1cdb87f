"""Behaviour specific to each decoder. test_search.py tests their common contract."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest

from engine.core.errors import SearchTooLarge
from engine.forest.events import Event
from engine.forest.outside import Outside
from engine.grammar import parse_grammar
from engine.search import Translator, multipass
from support.tree_problems import WEIGHTS, compute_score, generate_problems


def enumerate_derivations(forest, node):
    """Enumerate the derivations of `node` in `forest` as (score, nodes used)."""
    starts, edges = forest.edge_starts.array(), forest.edges
    for edge in range(starts[node], starts[node + 1]):
        first, end = edges.tail_starts.array()[edge : edge + 2]
        edge_score = (
            edges.scores.array()[edge]
            + forest.rules.scores.array()[edges.first_rules.array()[edge]]
        )
        below = [
            list(enumerate_derivations(forest, tail)) for tail in edges.tails.array()[first:end]
        ]
        for parts in itertools.product(*below):
            yield (
                edge_score + sum(part[0] for part in parts),
                [node, *(n for p in parts for n in p[1])],
            )


@pytest.mark.parametrize("length", [1, 3, 20])
def test_rescoring_takes_the_best_of_the_list_without_the_model(small_lm, length):
    checked_count = 0
    for tree, grammar, all_derivations in generate_problems(80):
        ranked = sorted(all_derivations, key=lambda derivation: -compute_score(*derivation, None))
        cut = [compute_score(*derivation, None) for derivation in ranked[length - 1 : length + 1]]
        if (
            len(cut) == 2 and cut[0] - cut[1] > 1e-6
        ):  # A tie at the cutoff would make the list ambiguous.
            actual = Translator(grammar, small_lm, WEIGHTS).nbest(tree, 99, "rescore", length)
            expected = sorted(
                (compute_score(*derivation, small_lm) for derivation in ranked[:length]),
                reverse=True,
            )
            assert [derivation.score for derivation in actual] == pytest.approx(expected, abs=1e-4)
            checked_count += 1
    assert checked_count >= 5


def test_exhaustive_enumeration_has_a_limit():
    translator = Translator(parse_grammar("(W a) ||| u\n(W a) ||| v"))
    with pytest.raises(SearchTooLarge, match="lower the beam"):
        translator.translate(f"(S {'(W a) ' * 40})", "rescore", 0)


@pytest.mark.parametrize("beam", [0, 2, 5])
def test_hooks_find_the_same_with_fewer_hyperedges(small_lm, beam):
    saved_count = 0
    for tree, grammar, _ in generate_problems(80):
        translator = Translator(grammar, small_lm, WEIGHTS)
        plain, hooked = (translator.search(tree, name, beam) for name in ("cky", "hooks"))
        assert hooked.best_scores.array()[-1] == pytest.approx(plain.best_scores.array()[-1])
        assert hooked.work.plain_hyperedges == plain.work.hyperedges[0]
        saved_count += plain.work.hyperedges[0] - hooked.work.hyperedges[0]
    assert saved_count > 10


def test_cky_combines_everything_and_hooks_factor_it(small_lm):
    """Each child has nine items: three first words by three last. Joining hides two of four."""
    targets = [f"{first} u u {last}" for first in "uvw" for last in "uvw"]
    lines = ["(S a [X:1] [X:2]) ||| u u [1] [2]", *(f"(X b) ||| {target}" for target in targets)]
    translator = Translator(parse_grammar("\n".join(lines)), small_lm, WEIGHTS)
    plain, hooked = (
        translator.search("(S a (X b) (X b))", name, 0).work for name in ("cky", "hooks")
    )
    assert plain.hyperedges == (9 + 9 + 9 * 9 + 3,)
    assert (hooked.hyperedges, hooked.hook_steps) == ((9 + 9 + 3 * 3 + 3,), 9 + 3 * 9 + 3)


def test_outside_scores_against_enumeration(small_lm):
    for tree, grammar, _ in generate_problems(40):
        forest = Translator(grammar, small_lm, WEIGHTS).search(tree, "cube", 0, 2)
        outside, all_derivations = (
            Outside(forest, 0),
            list(enumerate_derivations(forest, forest.root)),
        )
        for node, inside in enumerate(forest.best_scores.array()):
            best = max(total for total, nodes in all_derivations if node in nodes)
            assert inside + outside.get_score(node) == pytest.approx(best)


def test_the_first_pass_scores_boundaries_by_bigrams(small_lm):
    words = "uvwx"
    grammar = parse_grammar("\n".join(f"(W a) ||| {w} ||| f={-n / 9}" for n, w in enumerate(words)))
    _, recording = Translator(grammar, small_lm, WEIGHTS).record(
        "(S (W a) (W a) (W a))", "multipass", 0
    )
    first_goal = recording.events["score"][recording.events["kind"] == Event.GOAL][0]

    def score_by_bigrams(sentence):
        total = small_lm.score(sentence[0], bos=True, eos=False)
        for before, word in itertools.pairwise([*sentence, "</s>"]):
            total += [*small_lm.full_scores(f"{before} {word}", bos=False, eos=False)][1][0]
        return compute_score(sentence, -sum(map(words.index, sentence)) / 9, 1, None) + 0.9 * total

    assert first_goal == pytest.approx(
        max(map(score_by_bigrams, itertools.product(words, repeat=3))), abs=1e-4
    )
    assert len(recording.work.hyperedges) == 2


def test_the_third_pass_maximizes_expected_counts(small_lm):
    changed, scale = 0, multipass.POSTERIOR_SCALE * math.log(10) / WEIGHTS["lm"]
    for tree, grammar, _ in generate_problems(100):
        translator = Translator(grammar, small_lm, WEIGHTS)
        fine = translator.search(tree, "multipass", 0, 2)
        all_derivations, counts = list(enumerate_derivations(fine, fine.root)), Counter()
        best = max(total for total, _ in all_derivations)
        weights = [math.exp(scale * (total - best)) for total, _ in all_derivations]
        for share, (_, nodes) in zip(weights, all_derivations, strict=True):
            counts.update(dict.fromkeys(nodes, share))
        sums = [sum(map(counts.get, nodes)) / sum(weights) for _, nodes in all_derivations]
        best_totals = [
            total
            for (total, _), m in zip(all_derivations, sums, strict=True)
            if m > max(sums) - 1e-6
        ]
        actual = translator.translate(tree, "expected", 0)
        assert min(abs(actual.score - total) for total in best_totals) < 1e-6
        changed += actual.score < best - 1e-6
    assert changed


def test_growing_rarely_expands_a_useless_node(small_lm):
    lines = ["(S [X]) ||| [X] ||| f=-50", "(S (X a)) ||| u"]
    lines += [
        f"(X a) ||| {' '.join(t)} ||| f={-n}" for n, t in enumerate(itertools.permutations("uvwx"))
    ]
    translator = Translator(parse_grammar("\n".join(lines)), small_lm, WEIGHTS)
    lazy, eager = (translator.search("(S (X a))", name, 100).work for name in ("growing", "cube"))
    assert lazy.hyperedges[0] < 12 < 24 < eager.hyperedges[0]


def test_hook_cube_pops_in_the_true_order(small_lm):
    """With so few rules, hooks predict each score exactly, so the pops are in order."""
    for tree, grammar, _ in generate_problems(80):
        translator = Translator(grammar, small_lm, WEIGHTS)
        _, recording = translator.record(tree, "hook-cube", 3)
        pops = recording.events[recording.events["kind"] == Event.POP]
        assert (np.diff(pops["score"])[np.diff(pops["cell"]) == 0] < 1e-5).all()


@pytest.mark.parametrize("limit", [1, 3, 6])
def test_a_bin_takes_its_best_points_and_no_more(small_lm, limit):
    full = 0
    for tree, grammar, _ in generate_problems(60):
        _, recording = Translator(grammar, small_lm, WEIGHTS).record(
            tree, "incremental-cube", limit
        )
        prediction_counts = np.bincount(
            recording.events["cell"][recording.events["kind"] == Event.PREDICT]
        )
        assert prediction_counts.max() <= limit
        full += prediction_counts.max() == limit
    assert full > 5
