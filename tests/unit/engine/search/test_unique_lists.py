"""A unique k-best list has every string of the search's forest, up to its length."""

import itertools
import random

import pytest

from engine.core.errors import SearchTooLarge
from engine.forest import kbest
from engine.grammar import parse_grammar
from engine.search import DECODERS, Translator
from support import synchronous as brute
from support.tree_problems import FOR_TREES

WEIGHTS = {"f": 1.0, "lm": 0.9, "unk": 0.0, "glue": 0.0}
AMBIGUOUS_RULES = [
    "S -> [X] [Y] ||| [X] [Y] ||| f=0",
    "X -> [X:1] [X:2] ||| [1] [2] ||| f=0",
    "X -> a ||| x ||| f=0",
    *(f"Y -> b ||| y{index} ||| f={-index}" for index in range(5)),
]


def create_translator(lines, lm=None):
    return Translator(parse_grammar("\n".join(lines)), lm, WEIGHTS)


@pytest.mark.parametrize("decoder", FOR_TREES)
def test_spurious_ambiguity_does_not_shorten_the_list(small_lm, decoder):
    """Each string has 1,430 derivations."""
    translator = create_translator(AMBIGUOUS_RULES, small_lm)
    actual = translator.nbest("a " * 9 + "b", 6, decoder, 0, unique=True)
    assert [result.words for result in actual] == [("x",) * 9 + (f"y{n}",) for n in range(5)]


@pytest.mark.parametrize("decoder", ["viterbi", "cube", "incremental"])
def test_a_copied_word_equals_the_same_word_of_a_rule(decoder):
    """The best string has 4,096 derivations."""
    lines = ["%origin imported", "X -> a ||| a ||| f=0", "X -> b ||| y ||| f=-1"]
    translator = create_translator(lines)
    actual = translator.nbest("a " * 12 + "b", 3, decoder, 0, unique=True)
    assert [result.words for result in actual] == [("a",) * 12 + (word,) for word in "by"]


@pytest.mark.parametrize("decoder", ["viterbi", "cube", "incremental", "incremental-cube"])
def test_unique_lists_match_enumeration(decoder):
    """With no language model, items recombine even if the words on their stacks differ."""
    checked_count = 0
    for seed in range(100):
        rules = brute.generate_scfg(random.Random(seed))
        translator, derive = (
            create_translator([brute.format_scfg(rules)]),
            brute.create_deriver(rules, 400),
        )
        for words in brute.enumerate_sentences("ab", 3):
            if derivations := derive(brute.LABELS[0], words):
                ascending = sorted(derivations, key=lambda derivation: derivation.value)
                expected = {derivation.target: derivation.value for derivation in ascending}
                actual = translator.nbest(words, 401, decoder, 0, unique=True)
                assert len(actual) == len(expected)
                assert {result.words: result.score for result in actual} == pytest.approx(expected)
                checked_count += len(derivations) - len(expected)
    assert checked_count > 200


@pytest.mark.parametrize("decoder", [name for name in FOR_TREES if DECODERS[name].uses_lm])
def test_a_pruned_search_lists_every_string_of_its_forest(small_lm, decoder):
    lines = [*AMBIGUOUS_RULES, "X -> a ||| u ||| f=-0.3", "X -> a a ||| x u ||| f=-0.1"]
    forest = create_translator(lines, small_lm).search("a a a a b", decoder, None, 2)
    expected = {derivation.words for derivation in kbest.find_best_derivations(forest, 10**6)}
    assert sorted(result.words for result in kbest.find_best_strings(forest, 10**6)) == sorted(
        expected
    )


def test_segments_are_compared_separately():
    lines = ["(S [V] b) ||| [1] x [1.2]", "(V a) ||| u [...] v", "(V a) ||| u v [...]"]
    lines += ["(V a) ||| u x [...] v", "(V a) ||| u [...] x v"]
    actual = create_translator(lines).nbest("(S (V a) b)", 9, unique=True)
    assert sorted(result.text for result in actual) == ["u v x", "u x v", "u x x v"]


def test_thue_morse_strings_are_distinct():
    """They have equal polynomial hashes modulo 2**64."""
    word_lists = [
        [pair[index.bit_count() % 2] for index in range(2048)]
        for pair in itertools.permutations("uv")
    ]
    translator = create_translator(f"S -> a ||| {' '.join(words)}" for words in word_lists)
    assert [list(result.words) for result in translator.nbest("a", 3, unique=True)] == word_lists


def test_the_duplicate_limit_raises(monkeypatch):
    monkeypatch.setattr(kbest, "MAX_DUPLICATES", 10)
    with pytest.raises(SearchTooLarge, match="more than 10 derivations"):
        create_translator(AMBIGUOUS_RULES).nbest("a " * 9 + "b", 5, unique=True)


@pytest.mark.parametrize("decoder", FOR_TREES)
def test_the_default_beam_does_not_shorten_the_list(small_lm, decoder):
    lines = ["S -> [X:1] [X:2] ||| [1] [2] ||| f=0"]
    lines += [f"X -> a ||| {word} ||| f={-9 * index}" for index, word in enumerate("uvwxa")]
    for lm in small_lm, None:
        actual = create_translator(lines, lm).nbest("a a", 30, decoder, unique=True)
        assert sorted(result.words for result in actual) == sorted(
            itertools.product("uvwxa", repeat=2)
        )
