"""Translation, bitext parsing and generation on strings, against brute force."""

import itertools
import math
import pickle
import random
from collections import Counter

import pytest

from engine.core.errors import EspalierError
from engine.generate import Generator, Limits
from engine.grammar import flatten, invert, parse_grammar
from engine.search import DECODERS, NoParse, Parsing, Translator
from support import synchronous as brute
from support.sentence_problems import MAX_DERIVATIONS, WEIGHTS, generate_grammars
from support.tree_problems import EXACT, FOR_TREES


def round_scores(pairs):
    return Counter((words, round(score, 3)) for words, score in pairs)


def compute_log_sum(scores):
    return math.log(sum(map(math.exp, scores)))


def test_viterbi_lists_every_derivation():
    checked_count = 0
    for _, derive, grammar in generate_grammars(300):
        translator = Translator(grammar, None, WEIGHTS)
        for words in brute.enumerate_sentences("ab", 3):
            if (all_derivations := derive(words)) == []:
                with pytest.raises(NoParse):
                    translator.translate(words)
            elif all_derivations:
                actual = translator.nbest(words, MAX_DERIVATIONS + 1)
                assert round_scores((d.words, d.score) for d in actual) == round_scores(
                    e[1:3] for e in all_derivations
                )
                best = sorted((derivation.value for derivation in all_derivations), reverse=True)
                for count in 1, 3:
                    scores = [derivation.score for derivation in translator.nbest(words, count)]
                    assert scores == pytest.approx(best[:count])
                assert actual[-1].steps.derived(0).words == words
                assert actual[-1].steps.derived(1).words == actual[-1].words
                checked_count += len(all_derivations)
    assert checked_count > 5000


@pytest.mark.parametrize("name", FOR_TREES[1:])
def test_unpruned_searches_list_every_derivation(small_lm, name):
    checked_count, decoder = 0, DECODERS[name]
    for _, derive, grammar in generate_grammars(70):
        translator = Translator(grammar, small_lm, WEIGHTS)
        for words in (
            () if decoder.get_validation_error(grammar) else brute.enumerate_sentences("ab", 3)
        ):
            if all_derivations := derive(words):
                scores = [
                    e.value + 0.9 * small_lm.score(" ".join(e.target)) for e in all_derivations
                ]
                actual = translator.nbest(words, MAX_DERIVATIONS, name, 0)
                listed = [d.score for d in actual]
                assert (listed if decoder.is_exact else sorted(listed)[::-1]) == pytest.approx(
                    sorted(scores)[::-1], abs=1e-3
                )
                assert translator.translate(words, name, 0).score == pytest.approx(listed[0])
                for derivation in (translator.translate(words, name, 2), *actual[:20]):
                    rescored = derivation.features["f"] + 0.9 * small_lm.score(derivation.text)
                    assert derivation.score == pytest.approx(rescored, abs=1e-3)
                checked_count += len(all_derivations)
    assert checked_count > 500


def test_pruning_a_dense_chart_keeps_the_best_derivations():
    """Rank 4 over twelve words has thousands of edges a cell, and viterbi keeps only a few."""
    rng = random.Random(0)
    words = tuple("abcdefghijkl")
    lines = [
        f"X -> [X:1] [X:2] [X:3] [X:4] ||| [{n}] [4] [{3 - n}] [3] ||| f={n / 9}" for n in (1, 2)
    ]
    lines += ["X -> [Y] ||| [Y] ||| f=0.4", "Y -> [X:1] [X:2] ||| [2] [1] ||| f=-0.9"]
    for first, size, head in itertools.product(range(12), (1, 2, 3), "XY"):
        phrase = " ".join(words[first : first + size])
        lines.append(f"{head} -> {phrase} ||| w ||| f={rng.uniform(-2, 0):.3f}")
    translator = Translator(parse_grammar("\n".join(lines)), None, WEIGHTS)
    exact = [derivation.score for derivation in translator.nbest(words, 5, "cube", 0)]
    for count in 1, 5:
        assert [derivation.score for derivation in translator.nbest(words, count)] == pytest.approx(
            exact[:count]
        )


def test_a_high_rank_stays_cubic():
    variables = [f"[X:{n}]" for n in range(1, 11)]
    rules = f"X -> {' '.join(variables)} ||| {' '.join(reversed(variables))}\nX -> a ||| b"
    assert Translator(parse_grammar(rules)).translate(["a"] * 64).words == ("b",) * 64


def test_glue_copying_and_the_span_limit():
    for rules, _, grammar in generate_grammars(60):
        copies = [(("X", "X"), [word], [word], -0.6) for word in "abz"]
        heads = {rule[0] for rule in rules + copies}
        translator = Translator(grammar, None, WEIGHTS, Parsing(glue=True, copy=True, span_limit=2))

        derive = brute.create_deriver(rules + copies, MAX_DERIVATIONS)
        if any(
            derive(h, words) is None for h in heads for words in brute.enumerate_sentences("abz", 2)
        ):
            continue

        def derive_with_glue(words, derive=derive, heads=heads):
            for cut in range(max(len(words) - 2, 0), len(words)):
                for head in heads:
                    for piece in derive(head, words[cut:]):
                        for before, value in derive_with_glue(words[:cut]) if cut else [((), 0.3)]:
                            yield before + piece.target, value + piece.value - 0.3

        for words in tuple("aba"), tuple("bzab"):
            if all_derivations := brute.collect_at_most(MAX_DERIVATIONS, derive_with_glue(words)):
                actual = translator.nbest(words, MAX_DERIVATIONS + 1)
                assert round_scores(
                    (derivation.words, derivation.score) for derivation in actual
                ) == round_scores(all_derivations)


def test_bitext_parsing_counts_and_sums():
    checked_count = 0
    for _, derive, grammar in generate_grammars(80):
        translator = Translator(grammar, None, WEIGHTS)
        for source, target in itertools.product(
            brute.enumerate_sentences("ab", 2), brute.enumerate_sentences("uvw", 3)
        ):
            if (all_derivations := derive(source, target)) == []:
                with pytest.raises(NoParse):
                    translator.biparse(source, target)
            elif all_derivations:
                actual, values = (
                    translator.biparse(source, target),
                    [derivation.value for derivation in all_derivations],
                )
                assert (actual.count, actual.best.words) == (len(all_derivations), target)
                assert actual.best.score == pytest.approx(max(values))
                assert actual.total_score == pytest.approx(compute_log_sum(values))
                checked_count += 1
    assert checked_count > 250


def test_the_derivations_of_an_itg_have_the_known_counts():
    itg = "X -> [X:1] [X:2] ||| [1] [2]\nX -> [X:1] [X:2] ||| [2] [1]\nX -> a ||| b"
    translator = Translator(parse_grammar(itg))
    counts = [translator.biparse(["a"] * n, ["b"] * n).count for n in range(1, 7)]
    assert counts == [1, 2, 8, 40, 224, 1344]


def test_the_alignment_follows_links_where_a_rule_has_them():
    rules = "S -> [A] de [B] ||| the [B] of [A] ||| 1 ||| ||| 0-1\nA -> a b ||| x\nB -> c ||| y"
    actual = Translator(parse_grammar(rules)).biparse("a b de c", "the y of x")
    assert actual.alignment == [(0, 3), (1, 3), (2, 2), (3, 1)]


def list_generable(derive, limits):
    pairs = itertools.product(
        brute.enumerate_sentences("ab", limits.length),
        brute.enumerate_sentences("uvw", limits.length),
    )
    lists = [derive(*pair) for pair in pairs]
    all_derivations = (
        []
        if None in lists
        else [e for pair_derivations in lists for e in pair_derivations if e.depth <= limits.depth]
    )
    return all_derivations if len(all_derivations) < MAX_DERIVATIONS else []


def test_the_best_pairs_are_those_of_brute_force():
    checked_count, limits = 0, Limits(depth=4, length=3)
    for _, derive, grammar in generate_grammars(40, values=(-1.5, 0)):
        if all_derivations := list_generable(derive, limits):
            actual = Generator(grammar, WEIGHTS).best(MAX_DERIVATIONS, limits)
            assert round_scores((p[:2], p.score) for p in actual) == round_scores(
                (e[:2], e.value) for e in all_derivations
            )
            assert all(a.score >= b.score - 1e-9 for a, b in itertools.pairwise(actual))
            checked_count += len(all_derivations)
    assert checked_count > 200


def test_samples_come_in_proportion_to_weight():
    checked_count, limits, draws = 0, Limits(depth=4, length=3), 1500
    for _, derive, grammar in generate_grammars(25, values=(-0.8, 0)):
        if len(all_derivations := list_generable(derive, limits)) > 2:
            total, probabilities = (
                compute_log_sum(derivation.value for derivation in all_derivations),
                Counter(),
            )
            for derivation in all_derivations:
                probabilities[derivation[:2]] += draws * math.exp(derivation.value - total)
            samples = itertools.islice(Generator(grammar, WEIGHTS).sample(1, limits), draws)
            sample_counts = Counter(pair[:2] for pair in samples)
            assert sample_counts.keys() <= probabilities.keys()
            assert all(
                abs(sample_counts[pair] - n) < 4.5 * math.sqrt(n) + 2
                for pair, n in probabilities.items()
            )
            checked_count += 1
    assert checked_count > 5


def test_sampling_reaches_short_pairs_where_nearly_all_weight_is_on_long_ones():
    generator = Generator(parse_grammar("S -> [S:1] [S:2] ||| [2] [1] ||| 1\nS -> a ||| b ||| 0.9"))
    samples = itertools.islice(generator.sample(3, Limits(length=8)), 2000)
    weights = [math.comb(2 * n, n) / (n + 1) * 0.9**n for n in range(8)]
    mean = sum((n + 1) * weight for n, weight in enumerate(weights)) / sum(weights)
    assert sum(len(pair.source) for pair in samples) / 2000 == pytest.approx(mean, abs=0.08)


def test_rules_without_probabilities_share_their_head_equally():
    generator = Generator(parse_grammar("S -> a [S] ||| [S]\nS -> b ||| c"))
    assert generator.is_normalized
    assert [math.exp(pair.score) for pair in generator.best(3)] == pytest.approx([0.5, 0.25, 0.125])
    first, repeated = (list(itertools.islice(generator.sample(7), 20)) for _ in range(2))
    assert first == repeated
    assert sum(generator.scores(first[0].steps)) == pytest.approx(first[0].score)


def test_adjunction_agrees_with_operating_on_trees(small_lm):
    checked_count = 0
    for seed in range(150):
        pairs = brute.generate_stag(random.Random(seed))
        grammar = parse_grammar(brute.format_stag(pairs))
        if not (
            all_derivations := brute.collect_at_most(
                3000, brute.enumerate_stag_trees(pairs, "S", False, 4)
            )
        ):
            continue
        translator = Translator(grammar, small_lm, WEIGHTS)
        inverse = Translator(invert(grammar), None, WEIGHTS)
        for words in {brute.get_yield(derivation[0]) for derivation in all_derivations}:
            matching = [
                derivation
                for derivation in all_derivations
                if brute.get_yield(derivation[0]) == words
            ]
            actual = translator.nbest(words, 3000, "viterbi")
            assert round_scores(
                ((str(d.tree), str(d.target_tree)), d.score) for d in actual
            ) == round_scores(
                ((brute.format_tree(s), brute.format_tree(t)), value) for s, t, value, _ in matching
            )
            best = max(
                v + 0.9 * small_lm.score(" ".join(brute.get_yield(t))) for _, t, v, _ in matching
            )
            for name in (
                decoder_name
                for decoder_name in EXACT[1:]
                if not DECODERS[decoder_name].get_validation_error(grammar)
            ):
                assert translator.translate(words, name, 0).score == pytest.approx(best, abs=1e-3)
            target = brute.get_yield(matching[0][1])
            derivation_count = sum(
                brute.get_yield(derivation[1]) == target for derivation in matching
            )
            assert (
                translator.biparse(words, target).count
                == inverse.biparse(target, words).count
                == derivation_count
            )
            checked_count += len(matching)
        short = round_scores(
            ((brute.get_yield(s), brute.get_yield(t)), v)
            for s, t, v, _ in all_derivations
            if len(brute.get_yield(t)) <= 4
        )
        listed = Generator(grammar, WEIGHTS).best(3000, Limits(length=4))
        assert round_scores((pair[:2], pair.score) for pair in listed) == short
    assert checked_count > 500


SWAP = """
(S [NP:1] (VP (V misses) [NP:2])) ||| (P [GN:2] (GV (V manque) (GP (P à) [GN:1]))) ||| 0.9
(NP John) ||| (GN Jean)
(NP Mary) ||| (GN Marie) ||| 0.5
(NP Mary) ||| (ADJ marial)
"""


def test_a_tree_substitution_grammar_takes_trees_and_strings_alike():
    grammar = parse_grammar(SWAP)
    expected = "(P (GN Marie) (GV (V manque) (GP (P à) (GN Jean))))"
    for source in "John misses Mary", "(S (NP John) (VP (V misses) (NP Mary)))":
        [actual] = Translator(grammar).nbest(source, 5)
        assert (str(actual.target_tree), actual.score) == (expected, pytest.approx(math.log(0.45)))
    assert Translator(flatten(grammar)).translate("John misses Mary").text == "Marie manque à Jean"
    unknown = Translator(grammar).translate("(S (NP Sue) (VP (V misses) (NP Mary)))", "incremental")
    assert unknown.text == "Marie manque à Sue"


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        (
            "John loves Mary",
            None,
            "no rule has “loves”; the largest constituents are NP/GN “John”, NP/",
        ),
        (
            "John misses Mary John",
            None,
            "no S/P covers the sentence; the largest constituents are S/P “John misses",
        ),
        ("John misses Mary", "Marie aime Jean", "no translation of the source has “aime”"),
        (
            "John misses Mary",
            "Jean manque à Marie",
            "no derivation yields the target; .* “John” / “Jean”",
        ),
    ],
)
def test_a_failure_reports_its_cause(source, target, message):
    translator = Translator(parse_grammar(SWAP))
    with pytest.raises(NoParse, match=message) as caught:
        translator.biparse(source, target) if target else translator.translate(source)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_unary_rules_fire_in_any_file_order():
    rules = ["S -> [A] ||| s [A]", "A -> [B] ||| a [B]", "B -> [S] ||| [S]", "B -> x ||| y"]
    for order in itertools.permutations(rules):
        actual = Translator(parse_grammar("\n".join(["%start S", *order]))).nbest("x", 9)
        assert [derivation.text for derivation in actual] == ["s a y"]


def test_a_grammar_with_many_cycles_gives_its_best_derivation():
    pairs = itertools.permutations(range(30), 2)
    rules = [f"N{a} -> [N{b}] ||| [1] w ||| f={-(abs(a - b) ** 2)}" for a, b in pairs]
    translator = Translator(parse_grammar("\n".join([*rules, "N29 -> x ||| y"])), None, WEIGHTS)
    assert translator.translate("x").score == -29


def test_the_glue_symbol_collides_with_no_label():
    grammar = parse_grammar("%origin imported\nS -> [GLUE] b ||| B [GLUE]\nGLUE -> a ||| A")
    assert {derivation.text for derivation in Translator(grammar).nbest("a a b", 99)} == {
        *(f"{first} {second} b" for first in "aA" for second in "aA"),
        *(f"{first} B A" for first in "aA"),
    }


def test_words_that_look_like_syntax_are_copied(small_lm):
    words = ("[X]", "x0", "|||", "<b>", '"', "<s>", "</s>", "X", "(")
    translator = Translator(parse_grammar("%origin imported\nX -> z ||| u"), small_lm)
    assert translator.translate(" ".join(words)).words == words


@pytest.mark.parametrize("name", ["incremental", "incremental-cube"])
def test_glue_from_the_right_derives_the_same(small_lm, name):
    rules = ["a ||| u", "a ||| v w", "b ||| x", "a b ||| w", "a [X] ||| [X] u", "[X] b ||| v [X]"]
    lines = (f"X -> {rule} ||| f={-n / 7}" for n, rule in enumerate(rules))
    grammar = parse_grammar("\n".join(["%origin imported", *lines]))
    translator = Translator(grammar, small_lm, WEIGHTS | {"glue": -0.3, "unk": -1})
    for words in filter(None, brute.enumerate_sentences("abc", 4)):
        actual, expected = (
            sorted((d.words, round(d.score, 3), d.features.get("glue")) for d in derivations)
            for derivations in (
                translator.nbest(words, MAX_DERIVATIONS, decoder_name, 0)
                for decoder_name in (name, "cube")
            )
        )
        assert [derivation[::2] for derivation in actual] == [
            derivation[::2] for derivation in expected
        ]
        assert [derivation[1] for derivation in actual] == pytest.approx(
            [e[1] for e in expected], abs=2e-3
        )


def test_left_to_right_search_rejects_gaps():
    grammar = parse_grammar("(S [V] b) ||| [1] x [1.2]\n(V a) ||| u [...] v")
    with pytest.raises(EspalierError, match="targets have gaps; use hook-cube"):
        Translator(grammar).translate("(S (V a) b)", "incremental")
