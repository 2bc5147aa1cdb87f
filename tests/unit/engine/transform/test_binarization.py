"""Binarized rules and edges, against brute force over the whole rules."""

import itertools
import random
from collections import Counter

import pytest

from engine.core.errors import EspalierError
from engine.forest.inside import count_derivations
from engine.generate import Generator
from engine.grammar import (
    DIALECTS,
    format_grammar,
    invert,
    parse_grammar,
    read_grammar,
    restore,
    to_nltk,
    write_grammar,
)
from engine.search import DECODERS, NoParse, Parsing, Translator
from engine.transform import binarize, parse_bracketing, split_rule
from engine.transform.rank_histogram import compute_rank_histogram
from engine.transform.rules import count_binarized_rules
from engine.transform.schemes import FOR_DECODING, FOR_GRAMMARS
from support import oracles
from support import synchronous as brute
from support.tree_problems import EXACT

WEIGHTS = {"f": 1.0, "lm": 0.9, "unk": -0.6, "glue": -0.3}
MAX_DERIVATIONS = 300
REVERSIBLE = ["source", "synchronous", "target", "factorize", "optimal"]
BLOCKED = [(1, 3, 0, 2), (2, 0, 3, 1), (1, 4, 2, 0, 3), (0, 2, 4, 1, 3)]


def generate_high_rank_scfg(seed):
    """Generate a small grammar with cycles, empty sides and usable rules of rank 3 to 5."""
    rng = random.Random(seed)
    labels = brute.PAIRED_LABELS if seed % 3 == 0 else brute.LABELS
    rules = brute.generate_scfg(rng, labels)[: 1 + seed % 4]
    for order in rng.choice(BLOCKED), *(rng.sample(range(n), n) for n in (3, 3, 4)):
        source = [(rng.choice(labels[1:]), link) for link in range(len(order))]
        target = [source[child] for child in order]
        for side, words in (source, "b"), (target, "uvw"), (target, "uvw"):
            for word in rng.choices(words, k=rng.choice([0, 0, 1, 2][: 2 + len(words)])):
                side.insert(rng.randint(0, len(side)), word)
        rules.append((rng.choice(labels[:2]), source, target, round(rng.uniform(-1, 0), 3)))
    rules.append((labels[0], [(labels[1], 0)], [(labels[1], 0)], -0.2))
    for label, word in zip([*labels[1:], labels[2]], "aab", strict=True):
        words = rng.choices("uvw", k=rng.randint(0, 2))
        rules.append((label, [word], words, round(rng.uniform(-1, 0), 3)))
    return rules, labels[0]


@pytest.fixture(scope="module")
def problems():
    """Return grammars, each with sample sentences and all of their derivations."""
    test_cases = []
    for seed in range(36):
        rules, start = generate_high_rank_scfg(seed)
        derive = brute.create_deriver(rules, MAX_DERIVATIONS)
        derived = [
            (words, derive(start, words)) for words in brute.enumerate_sentences("ab", 5)[1:]
        ]
        parsed = [case for case in derived if case[1]]
        sampled = random.Random(seed).sample(parsed, min(len(parsed), 6))
        sampled += [case for case in derived if case[1] == []][:2]
        test_cases.append((parse_grammar(brute.format_scfg(rules)), sampled))
    return test_cases


def count_pairs(pairs):
    return Counter((words, round(score, 3)) for words, score in pairs)


def format_rules(grammar):
    return sorted(f"{rule} {sorted(rule.features.items())}" for rule in grammar)


def check_steps(derivation, grammar, words=None):
    """Check that `derivation` is a derivation of the original `grammar`."""
    rules = {str(rule) for rule in grammar}
    assert all(str(rule) in rules or "unk" in rule.features for _, rule in derivation.steps.steps)
    assert derivation.steps.derived(1).words == derivation.words
    assert derivation.steps.derived(0).words == (words or derivation.tree.words)
    feature_sum = sum(rule.features.get("f", 0) for _, rule, _ in derivation.applications)
    assert feature_sum == pytest.approx(derivation.features.get("f", 0))


@pytest.mark.parametrize("scheme", FOR_DECODING)
def test_unpruned_on_strings(problems, small_lm, scheme):
    checked_count = blocked = 0
    for grammar, sentences in problems:
        translator = Translator(grammar, small_lm, WEIGHTS, Parsing(binarize=scheme))
        for words, all_derivations in sentences:
            if not all_derivations:
                with pytest.raises(NoParse):
                    translator.translate(words, "cube", 0)
                continue
            scores = (e.value + 0.9 * small_lm.score(" ".join(e.target)) for e in all_derivations)
            actual = translator.nbest(words, MAX_DERIVATIONS + 1, "cube", 0)
            assert [d.score for d in actual] == pytest.approx(sorted(scores)[::-1], abs=1e-3)
            pruned = translator.translate(words, "cube", 2)
            rescored = pruned.features["f"] + 0.9 * small_lm.score(pruned.text)
            assert pruned.score == pytest.approx(rescored, abs=1e-3)
            best = translator.translate(words, "viterbi").score
            assert best == pytest.approx(max(derivation.value for derivation in all_derivations))
            for derivation in actual[:3]:
                check_steps(derivation, grammar, words)
                blocked += any(rule.permutation in BLOCKED for _, rule in derivation.steps.steps)
            checked_count += len(all_derivations)
    assert checked_count > 2500
    assert blocked > 20


def generate_tree_problems():
    for seed in range(150):
        rng = random.Random(seed)
        tree = oracles.generate_tree(rng, 2, max_children=5)
        rules = oracles.generate_rules(rng, tree, "uuvvwx")
        for source, target, value in rules[:3]:
            rules.append((source, (*target, "u"), value - 0.1))
            rank = sum(isinstance(item, int) for item in target)
            rules += [(source, ("v", *order), value) for order in BLOCKED if len(order) == rank]
        all_derivations = list(
            itertools.islice(oracles.enumerate_derivations(tree, rules), MAX_DERIVATIONS)
        )
        if rules and len(all_derivations) < MAX_DERIVATIONS:
            lines = (f"{oracles.format_rule(*sides)} ||| f={value}" for *sides, value in rules)
            yield oracles.format_tree(tree), parse_grammar("\n".join(lines)), all_derivations


@pytest.mark.parametrize("scheme", FOR_DECODING)
def test_unpruned_on_trees(small_lm, scheme):
    blocked = 0
    for tree, grammar, all_derivations in generate_tree_problems():
        translator = Translator(grammar, small_lm, WEIGHTS, Parsing(binarize=scheme))
        for decoder in map(DECODERS.get, EXACT):
            scores = (
                value - 0.6 * unknown + 0.9 * decoder.uses_lm * small_lm.score(" ".join(words))
                for words, value, unknown in all_derivations
            )
            actual = translator.nbest(tree, MAX_DERIVATIONS, decoder.name, 0)
            assert [d.score for d in actual] == pytest.approx(sorted(scores)[::-1], abs=1e-3)
            best = translator.translate(tree, decoder.name, 0)
            assert best.score == pytest.approx(actual[0].score, abs=1e-4)
            check_steps(actual[0], grammar)
        pruned = translator.translate(tree, "cube", 1)
        assert pruned.features["lm"] == pytest.approx(small_lm.score(pruned.text), abs=1e-3)
        assert pruned.score == pytest.approx(
            sum(WEIGHTS.get(name, 0) * value for name, value in pruned.features.items())
        )
        blocked += len(compute_rank_histogram(grammar).non_binarizable_rows)
    assert blocked > 20


def test_edges_become_binary_and_sharing_never_adds_nodes():
    saved = 0
    for tree, grammar, all_derivations in generate_tree_problems():
        forests = {
            scheme: Translator(grammar, None, WEIGHTS, Parsing(binarize=scheme)).build_forest(tree)
            for scheme in ("source", "target", "target-fly", "optimal")
        }
        for forest in forests.values():
            starts = forest.edges.tail_starts.array()
            assert max(starts[1:] - starts[:-1]) <= 2
            assert count_derivations(forest) == len(all_derivations)
        assert forests["target"].root <= forests["target-fly"].root
        saved += forests["target-fly"].root - forests["target"].root
    assert saved > 0


@pytest.mark.parametrize("scheme", FOR_GRAMMARS)
def test_a_binarized_grammar_keeps_each_derivation_and_its_weight(problems, scheme):
    checked_count = 0
    for grammar, sentences in problems:
        if scheme == "cnf-target":  # The inverted grammar has the cycles of the other direction.
            binarized = binarize(invert(grammar), scheme)
            binarized = parse_grammar(
                "\n".join(f"{rule.inverse} ||| f={rule.features.get('f', 0)}" for rule in binarized)
            ).with_start(*reversed(binarized.provenance.start))
        else:
            binarized = parse_grammar(format_grammar(binarize(grammar, scheme)))
            assert count_binarized_rules(grammar, scheme).rules == len(binarized)
        translator = Translator(binarized, None, WEIGHTS)
        for words, all_derivations in filter(lambda case: case[1], sentences):
            actual = translator.nbest(words, MAX_DERIVATIONS + 1, "cube", 0)
            assert count_pairs((d.words, d.score) for d in actual) == count_pairs(
                e[1:3] for e in all_derivations
            )
            assert actual[0].steps.derived(0).words == words
            checked_count += len(all_derivations)
    assert checked_count > 2500


@pytest.mark.parametrize("scheme", REVERSIBLE)
def test_pairs_have_as_many_derivations(problems, scheme):
    for grammar, sentences in problems[:12]:
        original, split = (
            Translator(g, None, WEIGHTS) for g in (grammar, binarize(grammar, scheme))
        )
        for words, all_derivations in filter(lambda case: case[1], sentences[:3]):
            expected, actual = (
                translator.biparse(words, all_derivations[0].target)
                for translator in (original, split)
            )
            assert actual.count == expected.count
            assert actual.total_score == pytest.approx(expected.total_score)


@pytest.mark.parametrize("scheme", REVERSIBLE)
def test_restoring_gives_the_original(problems, scheme):
    grammars = [grammar for grammar, _ in problems] + [
        problem[1] for problem in generate_tree_problems()
    ]
    grammars += [invert(grammar) for grammar in grammars[-20:]]
    grammars += [
        parse_grammar(brute.format_stag(brute.generate_stag(random.Random(n)))) for n in range(20)
    ]
    for grammar in grammars:
        assert format_rules(restore(binarize(grammar, scheme))) == format_rules(grammar)


def test_each_scheme_has_its_shape(problems):
    for grammar, _ in problems:
        original = {
            str(grammar[row]) for row in compute_rank_histogram(grammar).non_binarizable_rows
        }
        assert {str(rule) for rule in binarize(grammar) if rule.rank > 2} == original
        assert not binarize(grammar).shape.has_gaps
        assert not binarize(grammar, "source").shape.source_gaps
        assert not binarize(grammar, "target").shape.target_gaps
        assert not binarize(grammar, "factorize").shape.has_gaps
        factorized = compute_rank_histogram(binarize(grammar, "factorize"))
        assert all(rank == minimal for rank, minimal in factorized.table)
        for scheme in "source", "target", "optimal":
            assert compute_rank_histogram(binarize(grammar, scheme)).max_rank == 2


def test_chomsky_normal_form(problems):
    """Composing empty rules can take too many steps, and then they stay."""
    strict = 0
    for (grammar, _), (scheme, side) in zip(
        problems, itertools.cycle([("cnf", "source"), ("cnf-target", "target")]), strict=False
    ):
        cfg = to_nltk(binarize(grammar, scheme), side, weights=WEIGHTS)
        assert all(
            len(production) <= 2 - production.is_lexical() for production in cfg.productions()
        )
        strict += cfg.is_chomsky_normal_form()
    assert strict > 30


def test_words_attach_early_and_parts_are_shared():
    rules = """
        ADJP -> [RB] fuze [PP] de [NN] ||| [RB] responsible for the [NN] [PP] ||| f=1
        NP -> [JJ] [PP] de [NN] ||| [JJ] responsible for the [NN] [PP] ||| f=2"""
    assert [(str(rule), dict(rule.features)) for rule in binarize(parse_grammar(rules))] == [
        ("ADJP -> [V·1:1] [V·3:2] ||| [1] [2]", {"f": 1}),
        ("NP -> [JJ:1] [V·3:2] ||| [1] [2]", {"f": 2}),
        ("V·1 -> [RB:1] fuze ||| [1]", {}),
        ("V·2 -> [PP:1] de ||| [1]", {}),
        ("V·3 -> [V·2:1] [NN:2] ||| responsible for the [2] [1]", {}),
    ]


def test_manual_binarization_of_one_rule():
    [rule] = parse_grammar("(S [A] (B* [B] [C])) ||| [A] x [C] [B]")
    assert [
        str(binary_rule)
        for binary_rule in split_rule(rule, parse_bracketing("(1 2)", rule.permutation))
    ] == [
        "S -> [T·S{*B%2A{**}}/:1] ||| [1]",
        "T·S{*B%2A{**}}/ -> [V·1:1] [C:2] ||| [1] [2] [1.2]",
        "V·1 -> [A:1] [B:2] ||| [1] x [...] [2]",
    ]


@pytest.mark.parametrize("dialect", sorted(set(DIALECTS) - {"xrs"}))
def test_an_export_translates_as_the_original_does(tmp_path, small_lm, dialect):
    """Glue must skip virtual symbols, and tree input must work without source trees."""
    parsing = Parsing(glue=True, copy=True, span_limit=0)
    for tree, grammar, _ in itertools.islice(generate_tree_problems(), 25):
        write_grammar(binarize(grammar), tmp_path / "rules", dialect)
        read = read_grammar(tmp_path / "rules", dialect)
        original, split = (Translator(g, small_lm, WEIGHTS, parsing) for g in (grammar, read))
        words = original.interpret_input(tree).words[:5]
        for source in tree, words:
            expected, actual = (
                translator.nbest(source, 20, "cube", 0) for translator in (original, split)
            )
            assert [d.score for d in actual] == pytest.approx([d.score for d in expected])
        assert {str(rule) for rule in split.original} == {str(rule) for rule in grammar}


def test_the_span_limit_means_the_same(problems):
    for (grammar, sentences), scheme in zip(problems, itertools.cycle(REVERSIBLE), strict=False):
        original, split = (
            Translator(
                grammar,
                None,
                WEIGHTS,
                Parsing(glue=True, copy=True, span_limit=4, binarize=scheme_name),
            )
            for scheme_name in (None, scheme)
        )
        for words, _ in sentences:
            expected, actual = (
                count_derivations(t.build_forest((*words, "a"))) for t in (original, split)
            )
            assert actual == expected


def test_sampling_and_inverting_see_whole_rules():
    grammar = parse_grammar(
        "(S [A:1] [A:2] [A:3]) ||| [2] [3] [1] x ||| w=1\nA -> a b ||| c ||| w=1"
    )
    assert format_rules(invert(binarize(grammar))) == format_rules(invert(grammar))
    assert Generator(binarize(grammar)).best(1) == Generator(grammar).best(1)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ("V·1 -> a ||| b\nV·1 -> c ||| d", "one rule"),
        ("V·1 -> a ||| b ||| 0.5", "no weight"),
        ("V·1 -> a [V·1] ||| [V·1]", "derive itself"),
        ("V·1 -> [V·2] ||| [V·2]", "V·2 is a virtual symbol"),
        ("V·1 -> a ||| b\nS -> [T·S{**}/] ||| [1]\nT·S{**}/ -> a ||| b", "a leaf for each"),
    ],
)
def test_an_edit_that_breaks_a_virtual_symbol_is_rejected(rules, cause):
    with pytest.raises(EspalierError, match=cause):
        restore(parse_grammar(f"S -> [V·1] ||| [V·1]\n{rules}"))


def test_too_many_gaps_are_rejected():
    source = " ".join(f"[X:{n}]" for n in range(1, 71))
    target = " ".join(f"[{n}]" for n in [*range(1, 71, 2), *range(2, 71, 2)])
    with pytest.raises(EspalierError, match="more than 31 segments"):
        binarize(parse_grammar(f"X -> {source} ||| {target}"), "target")


@pytest.mark.parametrize("scheme", REVERSIBLE)
def test_filtering_keeps_the_parts_of_each_usable_rule(scheme):
    for tree, grammar, _ in itertools.islice(generate_tree_problems(), 30):
        for source in tree, Translator(grammar, None, WEIGHTS).interpret_input(tree).words[:4]:
            parsing = Parsing(glue=False, copy=True)
            original, split = (
                rules.select(Translator(rules, None, WEIGHTS, parsing).find_usable_rules([source]))
                for rules in (grammar, binarize(grammar, scheme))
            )
            restored_rules, required_rules = (
                set(format_rules(rules)) for rules in (restore(split), original)
            )
            # For gapped rules, the filter keeps every rule whose words are in the sentence.
            assert (
                restored_rules >= required_rules
                if scheme in ("target", "optimal")
                else restored_rules == required_rules
            )


def test_cnf_keeps_what_it_need_not_compose():
    rules = (
        "S -> [A] c ||| [A] hi ||| f=5\nA -> [X] ||| [X]\nZ -> q ||| r ||| f=1 ||| 7 8 9 ||| 0-0"
    )
    assert parse_grammar(rules)[2] in list(binarize(parse_grammar(rules), "cnf"))
    copying = binarize(parse_grammar(f"%origin extracted\n{rules}"), "cnf")
    assert Translator(copying, None, WEIGHTS).translate("z c").text == "z hi"


def test_a_new_symbol_takes_no_label_that_is_in_use():
    top, part = binarize(parse_grammar("S -> [V·1:1] [A:2] [A:3] ||| [3] [2] [1]"))
    assert (top.tails, part.source.label) == (("V·1", "V·2"), "V·2")
