"""Decoding word lattices, against decoding each of their paths as a sentence."""

import itertools
import math
import pickle
import random
from collections import Counter
from contextlib import suppress

import pytest

from engine.core.errors import EspalierError, SentenceError
from engine.corpus import parse_lattice
from engine.grammar import invert, parse_grammar, read_grammar
from engine.grammar.conventions import Conventions, TableLimits
from engine.grammar.merging import merge_grammars
from engine.search import DECODERS, NoParse, Parsing, Translator
from support import phrase_problems, sentence_problems
from support.lattice_problems import (
    compute_path_score,
    enumerate_paths,
    generate_lattice,
    get_path_words,
)
from support.tree_problems import EXACT
from workbench.project.examples import EXAMPLES_DIRECTORY

LATTICE_WEIGHTS = {"lattice": 0.8, "g": 0.5}
MAX_DERIVATIONS = 300


def decode_each_path(translator, lattice, decoder):
    """Return every (score, path, output), or None if there are too many."""
    results = []
    for path in enumerate_paths(lattice):
        with suppress(NoParse):
            words, cost = get_path_words(path), compute_path_score(path, LATTICE_WEIGHTS)
            derivations = translator.nbest(words, MAX_DERIVATIONS, decoder, 0) if words else []
            results += [(item.score + cost, path, item.words) for item in derivations]
    return None if len(results) >= MAX_DERIVATIONS else sorted(results, reverse=True)


def check_derivations(translator, actual, expected):
    assert [item.score for item in actual] == pytest.approx([e[0] for e in expected], abs=1e-3)
    assert Counter((item.path, item.words) for item in actual) == Counter(e[1:] for e in expected)
    for item in actual[:5]:
        weighted = sum(translator.weights.get(n, 0) * value for n, value in item.features.items())
        assert weighted == pytest.approx(item.score, abs=1e-3)
        words = [word for word in item.steps.derived(0).words if word not in ("<s>", "</s>")]
        assert tuple(words) == get_path_words(item.path)


@pytest.mark.parametrize("name", EXACT)
def test_unpruned_searches_list_every_derivation_of_every_path(small_lm, name):
    checked_count = 0
    for seed, (_, _, grammar) in enumerate(sentence_problems.generate_grammars(40)):
        if DECODERS[name].get_validation_error(grammar):
            continue
        parsing = Parsing(glue=seed % 2 == 0, copy=seed % 4 == 0)
        weights = sentence_problems.WEIGHTS | LATTICE_WEIGHTS
        translator = Translator(grammar, small_lm, weights, parsing)
        if not DECODERS[name].uses_lm:
            translator = Translator(grammar, None, weights, parsing)
        lattice = generate_lattice(random.Random(seed), "aabbz", 3)
        if (expected := decode_each_path(translator, lattice, name)) == []:
            with pytest.raises(NoParse):
                translator.translate(lattice, name)
        elif expected:
            check_derivations(
                translator, translator.nbest(lattice, MAX_DERIVATIONS, name, 0), expected
            )
            assert translator.translate(lattice, name, 0).score == pytest.approx(expected[0][0])
            checked_count += len(expected)
    assert checked_count > 100


@pytest.mark.parametrize("scheme", ["none", "synchronous"])
def test_the_parser_prunes_by_arc_scores(scheme):
    """Thousands of edges reach a cell, and only the arcs' scores tell the best from the others."""
    rng = random.Random(0)
    lines = [f"X -> {a} ||| {a}" for a in "abc"] + ["Y -> [X] ||| [X] ||| f=0.3"]
    lines += [f"X -> [X:1] {a} [X:2] [Y:3] ||| [2] {a} [1] [3] ||| f=0.1" for a in "abc"]
    lines += [f"X -> {a} [X] {b} ||| {a} [X] {b}" for a, b in itertools.product("abc", repeat=2)]
    nodes = tuple(tuple((a, -5 * rng.random(), 1) for a in "abc") for _ in range(12))
    parsing = Parsing(binarize=scheme)
    translator = Translator(parse_grammar("\n".join(lines)), None, {"f": 1}, parsing)
    exact = [item.score for item in translator.nbest(repr(nodes), 5, "cube", 0)]
    for count in 1, 5:
        scores = [item.score for item in translator.nbest(repr(nodes), count, "viterbi")]
        assert scores == pytest.approx(exact[:count])


def measure_distance(lattice, first, second):
    start, end = sorted((first, second))
    if start == end:
        return 0
    arcs = [arc for arc in lattice.arcs if arc.start == start and arc.end <= end]
    return min((1 + measure_distance(lattice, arc.end, end) for arc in arcs), default=math.inf)


@pytest.mark.parametrize("name", ["phrase", "phrase-stack"])
@pytest.mark.parametrize(("limit", "distortion_weight"), [(0, 0.3), (6, 0)])
def test_phrase_searches_list_every_derivation_of_every_path(
    small_lm, name, limit, distortion_weight
):
    checked_count = 0
    for seed in range(25):
        _, _, grammar = phrase_problems.generate_problem(seed)
        weights = phrase_problems.WEIGHTS | LATTICE_WEIGHTS | {"distortion": distortion_weight}
        parsing = Parsing(copy=True, distortion_limit=limit)
        translator = Translator(grammar, small_lm, weights, parsing)
        lattice = generate_lattice(random.Random(seed), "abcd")
        if expected := decode_each_path(translator, lattice, name):
            check_derivations(
                translator, translator.nbest(lattice, MAX_DERIVATIONS, name, 0), expected
            )
            checked_count += len(expected)
    assert checked_count > 100


@pytest.mark.parametrize("limit", [1, 2, 3])
def test_distortion_is_measured_on_the_shortest_path(limit):
    """Each word is copied and is unique, so the output shows the order of the arcs."""
    grammar, checked_count = parse_grammar("X -> y ||| y"), 0
    translator = Translator(grammar, None, None, Parsing(copy=True, distortion_limit=limit))
    for seed in range(8):
        rng = random.Random(seed)
        nodes = tuple(
            tuple((f"{start}-{size}", size) for size in {1, rng.randint(1, 5 - start)})
            for start in range(5)
        )
        lattice, expected = parse_lattice(repr(nodes)), {}
        for path in enumerate_paths(lattice):
            for order in itertools.permutations(path):
                ends = [0, *(arc.end for arc in order)]
                jumps = [
                    measure_distance(lattice, e, a.start) for e, a in zip(ends, order, strict=False)
                ]
                gaps = [min(arc.start for arc in order[index:]) for index in range(len(order))]
                returns = [
                    measure_distance(lattice, g, a.end) for g, a in zip(gaps, order, strict=True)
                ]
                if max(jumps + returns) <= limit:
                    expected[get_path_words(order)] = -sum(jumps)
        actual = translator.nbest(lattice, 1000, "phrase-stack", 0)
        distortions = {item.words: item.features["distortion"] for item in actual}
        assert distortions.items() <= expected.items()
        for path in enumerate_paths(lattice):
            sentences = translator.nbest(get_path_words(path), 1000, "phrase-stack", 0)
            assert {item.words for item in sentences} <= distortions.keys()
        for item in actual:
            weighted = sum(translator.weights[n] * value for n, value in item.features.items())
            assert item.score == pytest.approx(weighted)
        assert translator.translate(lattice, "phrase", 1).words in expected
        checked_count += len(actual)
    assert checked_count > 50


def test_the_span_limit_counts_the_words_of_the_shortest_path():
    grammar = parse_grammar("X -> a b c ||| long\nX -> a b ||| short\nX -> c ||| c")
    translator = Translator(grammar, parsing=Parsing(glue=True, span_limit=1))
    with_shortcut = "((('a',1),('z',3)),(('b',1),),(('c',1),))"
    assert [item.text for item in translator.nbest(with_shortcut, 9)] == ["long"]
    with pytest.raises(NoParse):
        translator.translate("((('a',1),),(('b',1),),(('c',1),))")


@pytest.mark.parametrize(
    ("values", "lattice_values", "expected"),
    [
        ((0.2, 0.8), None, {"lattice": math.log(0.8)}),
        ((-2, -1), None, {"lattice": -1}),
        ((-2, 1e-7), None, {"lattice": 1e-7}),
        ((3, 2), "costs", {"lattice": -2}),
        ((0, 2), "probabilities", {"lattice": math.log(2)}),
        (("0.5,-3", "0.5,-1"), None, {"lattice": math.log(0.5), "lattice_1": -1}),
        ((0.2, 0.8), "moses", {"InputFeature0": math.log(0.8)}),
        ((0.2, 0.8), "cdec", {"LatticeCost_0": 0.8}),
        ((0.2, 0.8), "joshua", {"SourcePath": 0.8}),
    ],
)
def test_values_become_weighted_features(values, lattice_values, expected):
    weights = {name: 1.0 for name in expected if not name.startswith("lattice")}
    parsing = Parsing(lattice_values=lattice_values)
    translator = Translator(parse_grammar("X -> a ||| x\nX -> b ||| y"), None, weights, parsing)
    best = pickle.loads(pickle.dumps(translator)).translate(
        "((('a',{},1),('b',{},1),),)".format(*values)
    )
    assert (best.text, best.score) == ("y", pytest.approx(sum(expected.values())))
    assert best.features == pytest.approx(expected | {"unk": 0})


@pytest.mark.parametrize(
    ("rules", "text", "error", "cause"),
    [
        ("X -> a ||| x", "((('a',0.5,1),('b',2,1)))", EspalierError, "--lattice-values"),
        ("X -> a ||| x", "((('a',0.5,1),('b',0,1)))", EspalierError, "--lattice-values"),
        ("X -> a ||| x", "((('*EPS*',1,1)))", SentenceError, "no path .* has a word"),
        ("X -> a ||| x", "((('b',1,1),('c',1,1)))", NoParse, "no rule has “b”, “c”"),
        ("(S (A a)) ||| x", "((('b',1,1)))", NoParse, "no rule has “b”"),
    ],
)
def test_failures_name_their_cause(rules, text, error, cause):
    with pytest.raises(error, match=cause):
        Translator(parse_grammar(rules)).translate(text)


@pytest.mark.parametrize("copy_policy", ["all", "uncovered"])
def test_sentence_markers_and_glue_tables_apply_to_every_path(small_lm, copy_policy):
    glue = "S -> <s> ||| <s>\nS -> [S] [X] ||| [S] [X] ||| f=-1\nTOP -> [S] </s> ||| [S] </s>"
    rules = "X -> a ||| u ||| f=-0.5\nX -> a [X] ||| [X] v ||| f=0.25"
    tables = TableLimits(span_limit=4), TableLimits(starts_sentence=True)
    conventions = Conventions(tables=tables, has_sentence_markers=True, copy_policy=copy_policy)
    grammar = merge_grammars([parse_grammar(rules), parse_grammar(glue)])
    grammar = grammar.with_start("TOP").with_conventions(conventions)
    weights = sentence_problems.WEIGHTS | LATTICE_WEIGHTS
    translator = Translator(grammar, small_lm, weights, Parsing(copy=True))
    for seed in range(15):
        lattice = generate_lattice(random.Random(seed), "aab")
        expected = decode_each_path(translator, lattice, "cube")
        for model in translator, translator.narrowed(lattice):
            check_derivations(model, model.nbest(lattice, MAX_DERIVATIONS, "cube", 0), expected)


def test_rules_with_source_gaps_and_bitext_parsing_refuse_a_lattice():
    translator = Translator(read_grammar(EXAMPLES_DIRECTORY / "cross-serial/grammar.txt"))
    with pytest.raises(SentenceError, match="cannot parse a word lattice"):
        Translator(invert(translator.grammar)).translate("((('dat',1),),)")
    with pytest.raises(EspalierError, match="not a word lattice"):
        translator.biparse("((('that',1),),)", "dat")


def test_a_named_value_has_no_default_weight():
    grammar = parse_grammar("S -> a ||| x\nS -> b ||| y")
    lattice = "((('a',{'asr':-2},1),('b',{'asr':-1},1),),)"
    with pytest.raises(EspalierError, match="no default weight for asr"):
        Translator(grammar).translate(lattice)
    assert Translator(grammar, weights={"asr": 1}).translate(lattice).text == "y"
    assert Translator(grammar).for_inputs([lattice]).translate(lattice).score == 0


@pytest.mark.parametrize("scheme", ["none", "synchronous"])
def test_each_step_has_the_values_of_its_arcs(scheme):
    grammar = parse_grammar("S -> a [B:1] c [B:2] [B:3] ||| [3] [1] [2]\nB -> b ||| y")
    nodes = [f"(('{word}',{-(2**index)},1),)," for index, word in enumerate("abcbb")]
    best = Translator(grammar, parsing=Parsing(binarize=scheme)).translate(f"({''.join(nodes)})")
    assert best.collect_input_values() == [{"lattice": value} for value in (-5, -2, -8, -16)]
