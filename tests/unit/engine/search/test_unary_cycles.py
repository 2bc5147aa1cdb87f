"""Exact searches of charts whose cycles are too many to unfold, against brute force."""

import functools
import itertools
import random

import pytest

from engine.core.errors import SearchTooLarge
from engine.forest import cycle_bounds
from engine.grammar import parse_grammar
from engine.parse import sentences
from engine.search import Parsing, Translator
from support import synchronous as brute
from workbench.choosing import chooser
from workbench.explaining import explain

WEIGHTS = {"f": 1.0}


@pytest.fixture
def no_eager_unfolding(monkeypatch):
    """Make small charts take the code path of large ones."""
    monkeypatch.setattr(sentences, "_EAGER_UNFOLDING_LIMIT", -(10**9))


def create_translator(lines, parsing=None):
    return Translator(parse_grammar("\n".join(lines)), None, WEIGHTS, parsing)


def format_clique(label_count, get_score, get_word=lambda head, child: ""):
    """Format a unary rule between every two labels. N0 is the start symbol."""
    return [
        f"N{head} -> [N{child}] ||| [1] {get_word(head, child)} ||| f={get_score(head, child)}"
        for head, child in itertools.permutations(range(label_count), 2)
    ]


def get_scores(derivations):
    return [derivation.score for derivation in derivations]


@pytest.mark.parametrize("scheme", ["none", "source"])
@pytest.mark.parametrize("score_range", [(-1.5, 0), (-1, 1), (0, 0)])
@pytest.mark.usefixtures("no_eager_unfolding")
def test_viterbi_lists_match_enumeration(scheme, score_range):
    checked_count = 0
    for seed in range(80):
        rng = random.Random(seed)
        rules = brute.generate_scfg(rng, values=score_range)
        for head, child in rng.sample([*itertools.permutations(brute.LABELS, 2)], 4):
            target = [(child, 0), *rng.choices("uv", k=rng.randint(0, 1))]
            rules.append((head, [(child, 0)], target, round(rng.uniform(*score_range), 3)))
        translator = create_translator([brute.format_scfg(rules)], Parsing(binarize=scheme))
        derive = brute.create_deriver(rules, 400)
        for words in brute.enumerate_sentences("ab", 2):
            if not (derivations := derive(brute.LABELS[0], words)):
                continue
            derivations = sorted(derivations, key=lambda derivation: derivation.value)
            all_scores = [derivation.value for derivation in reversed(derivations)]
            string_scores = {derivation.target: derivation.value for derivation in derivations}
            unique_scores = sorted(string_scores.values(), reverse=True)
            for count in 1, 2, 9:
                actual = get_scores(translator.nbest(words, count))
                assert actual == pytest.approx(all_scores[:count])
                actual = get_scores(translator.nbest(words, count, unique=True))
                assert actual == pytest.approx(unique_scores[:count])
            checked_count += 1
    assert checked_count > 100


@pytest.mark.parametrize("seed", range(4))
def test_viterbi_finds_the_longest_simple_paths(seed):
    label_count, rng = 12, random.Random(seed)
    labels = range(label_count)
    scores = {pair: round(rng.uniform(-2, 1), 3) for pair in itertools.permutations(labels, 2)}

    @functools.cache
    def get_best_scores(head, unused_labels):
        candidates = [
            scores[head, child] + score
            for child in unused_labels
            for score in get_best_scores(child, unused_labels - {child})
        ]
        return sorted([0, *candidates], reverse=True)[:5]

    lines = format_clique(label_count, lambda *pair: scores[pair])
    translator = create_translator(lines + [f"N{label} -> a ||| x ||| f=0" for label in labels])
    expected = get_best_scores(0, frozenset(labels[1:]))
    for count in 1, 5:
        assert get_scores(translator.nbest("a", count)) == pytest.approx(expected[:count])


@pytest.mark.parametrize("rule_score", [0, -1])
def test_tied_cycles_do_not_prevent_a_list(rule_score):
    lines = format_clique(30, lambda *_: rule_score, lambda head, _: f"w{head}")
    translator = create_translator([*lines, "N29 -> a ||| x ||| f=0"])
    expected = [rule_score] + [2 * rule_score] * 19
    for unique in False, True:
        assert get_scores(translator.nbest("a", 20, unique=unique)) == expected


def test_one_positive_cycle_in_a_large_component_is_searched_exactly():
    lines = format_clique(30, lambda *pair: 1 if set(pair) == {1, 2} else -0.5)
    lines += ["N1 -> a ||| x ||| f=0", "S -> [N0] ||| [1] ||| f=0"]
    lines += ["%start S", "S -> [S:1] [N0:2] ||| [1] [2] ||| f=0"]
    # Each word takes N0 -> N2 -> N1.
    assert create_translator(lines).translate(["a"] * 20).score == pytest.approx(20 * 0.5)


def test_parser_pruning_does_not_use_the_scores_of_cut_cycles():
    """B's best derivation, B -> A -> a, is set aside because A -> B is accepted first."""
    lines = ["%start S", "A -> a ||| x ||| f=0", "B -> a ||| y ||| f=0.5"]
    lines += ["A -> [B] ||| [1] ||| f=3", "B -> [A] ||| [1] ||| f=2", "S -> [B] b ||| [1] ||| f=0"]
    for index in range(150):
        lines += [f"C{index} -> a ||| z ||| f=1", f"S -> [C{index}] b ||| [1] ||| f=0"]
    best = create_translator(lines).translate("a b")
    assert (best.text, best.score) == ("x", 2)


@pytest.mark.parametrize("limit", ["MAX_STEPS", "MAX_TABLE_SIZE"])
def test_viterbi_raises_on_too_many_positive_cycles(monkeypatch, limit):
    monkeypatch.setattr(cycle_bounds, limit, 100_000)
    translator = create_translator([*format_clique(30, lambda *_: 1), "N29 -> a ||| x"])
    with pytest.raises(SearchTooLarge, match=r"score above 0.*100,000.*decoder cube"):
        translator.translate("a")
    assert translator.translate("a", "cube").text == "x"


def create_detour_translator():
    """The path N0 -> N1 -> N2 outputs `x to2 to1`, and a cut chart lacks it."""
    lines = format_clique(3, lambda *_: -1, lambda _, child: f"to{child}")
    return create_translator([*lines, "N0 -> a ||| y ||| f=0", "N2 -> a ||| x ||| f=-5"])


@pytest.mark.usefixtures("no_eager_unfolding")
def test_explain_proves_unreachable_despite_cut_cycles(monkeypatch):
    translator = create_detour_translator()
    for text, score in ("x to2", -6), ("x to2 to1", -7):
        explanation = explain(translator, "a", text)
        assert (explanation.verdict, explanation.forced.score) == ("model", score)
    assert explain(translator, "a", "y to0 to1").verdict == "unreachable"

    monkeypatch.setattr(sentences, "_EXACT_UNFOLDING", -(10**9))
    assert explain(translator, "a", "to1 x").verdict == "unreachable"
    with pytest.raises(SearchTooLarge, match="cycles"):
        explain(translator, "a", "x to2 to1")


@pytest.mark.usefixtures("no_eager_unfolding")
def test_manual_derivation_offers_rules_on_cycles():
    editor = chooser(create_detour_translator(), "a")
    actual = [option.draft.score for option in editor.options(editor.best, 0)]
    assert actual == [0, -6, -7]
