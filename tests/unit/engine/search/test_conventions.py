"""Grammars with several tables and another toolkit's conventions, against enumeration."""

import itertools
import random
from functools import cache

import pytest

from engine.core.errors import EspalierError
from engine.features import WordPenalty
from engine.grammar import Edits, parse_grammar, parse_rule, read_grammar, write_grammar
from engine.grammar.conventions import Conventions, TableLimits
from engine.grammar.merging import merge_grammars
from engine.search import NoParse, Parsing, Translator

WEIGHTS = {"f": 1.0, "unk": -3.0}
GLUE_RULES = [("S", ("X",), -0.125), ("S", ("S", "X"), -0.25)]
MARKER_GLUE = "S -> <s> ||| <s>\nS -> [S] </s> ||| [S] </s>\nS -> [S] [X] ||| [S] [X]"


def generate_table(rng):
    sources = [("a",), ("b",), ("a", "b"), ("a", "X"), ("X", "b"), ("X", "a", "X")]
    return [(rng.choice("XXS"), source, -rng.random()) for source in rng.choices(sources, k=6)]


def build_grammar(tables, conventions):
    def format_rule(head, source, value):
        numbers = itertools.count(1)
        side = " ".join(f"[{s}:{next(numbers)}]" if s.isupper() else s for s in source)
        variables = " ".join(f"[{number}]" for number in range(1, next(numbers)))
        return f"{head} -> {side} ||| {variables} ||| f={value}"

    grammars = [parse_grammar("\n".join(format_rule(*rule) for rule in table)) for table in tables]
    return merge_grammars(grammars).with_start("S").with_conventions(conventions)


def enumerate_scores(words, tables, conventions):
    kept_rules = [
        (rule, limits)
        for table, limits in zip(tables, conventions.tables, strict=True)
        for rule in table
        if not limits.rule_limit
        or sum(other[1] == rule[1] and other[2] > rule[2] for other in table) < limits.rule_limit
    ]

    @cache
    def derive_symbols(symbols, start, end, variable_limit):
        if len(symbols) > 1:
            return [
                first + rest
                for middle in range(start + 1, end)
                for first in derive_symbols(symbols[:1], start, middle, variable_limit)
                for rest in derive_symbols(symbols[1:], middle, end, variable_limit)
            ]
        if symbols[0].islower():
            return [0.0] * (tuple(words[start:end]) == symbols)
        if end - start > (variable_limit or end):
            return []
        scores = [
            value + score
            for (head, source, value), limits in kept_rules
            if head == symbols[0]
            and end - start <= (limits.span_limit or end)
            and not (limits.starts_sentence and start)
            for score in derive_symbols(source, start, end, limits.variable_span_limit)
        ]
        has_rule = any(rule[1] == (words[start],) for rule, _ in kept_rules)
        is_copied = {"all": True, "uncovered": not has_rule, "none": False}[conventions.copy_policy]
        return scores + [WEIGHTS["unk"]] * (symbols == ("X",) and end == start + 1 and is_copied)

    return sorted(derive_symbols(("S",), 0, len(words), 0), reverse=True)


def test_tables_have_their_own_limits():
    checked_count = 0
    for seed in range(80):
        rng = random.Random(seed)
        tables = [generate_table(rng), generate_table(rng), GLUE_RULES]
        limits = [
            TableLimits(rng.randint(0, 3), rng.randint(0, 2), False, seed % 3) for _ in range(2)
        ]
        limits.append(TableLimits(starts_sentence=seed % 2 == 0))
        conventions = Conventions(
            tuple(limits), copy_policy=rng.choice(["all", "uncovered", "none"])
        )
        translator = Translator(build_grammar(tables, conventions), None, WEIGHTS)
        words = rng.choices("aaabbbc", k=rng.randint(1, 5))
        if not (expected := enumerate_scores(words, tables, conventions)[:200]):
            with pytest.raises(NoParse):
                translator.translate(words)
            continue
        for model in translator, translator.narrowed(words):
            actual = model.nbest(words, 200)
            assert [derivation.score for derivation in actual] == pytest.approx(expected)
            assert set(actual[0].features) <= {"f", "unk"}
        checked_count += len(expected)
    assert checked_count > 1500


@pytest.mark.parametrize("decoder", ["cube", "hook-cube", "incremental"])
def test_sentence_markers_are_parsed_and_counted_but_not_output(small_lm, tmp_path, decoder):
    grammar = merge_grammars([parse_grammar("X -> a ||| u"), parse_grammar(MARKER_GLUE)])
    conventions = Conventions((TableLimits(10), TableLimits()), True, "uncovered")
    write_grammar(grammar.with_start("S").with_conventions(conventions), tmp_path / "g", "compiled")
    grammar, features = read_grammar(tmp_path / "g"), [WordPenalty("words")]
    assert grammar.provenance.conventions == conventions
    translator = Translator(grammar, small_lm, {"lm": 1, "unk": -3}, features=features)
    edited = translator.narrowed("a z b").edited(Edits().adding(parse_rule("X -> b ||| v")))
    [best] = edited.nbest("a z b", 5, decoder)
    assert best.text == "u z v"
    assert best.score == pytest.approx(small_lm.score("u z v") - 3 + 5)


@pytest.mark.parametrize(
    ("rules", "source", "decoder"),
    [("X -> a ||| u", "a b", "phrase"), ("(A a) ||| u", "(S (A a) (B b))", None)],
)
def test_copy_policies_of_phrases_and_trees(rules, source, decoder):
    def translate(**conventions):
        grammar = parse_grammar(rules).with_conventions(Conventions(**conventions))
        translator = Translator(grammar, parsing=Parsing(distortion_limit=0))
        return [derivation.text for derivation in translator.nbest(source, 5, decoder)]

    assert translate(copy_policy="uncovered") == ["u b"]
    assert translate(copy_policy="all") == ["u b", "a b"]
    assert translate(copy_policy="uncovered", drops_copies=True) == ["u"]


def test_the_span_limit_setting_overrides_the_first_table():
    tables = [[("X", ("a", "b"), 0)], GLUE_RULES]
    grammar = build_grammar(tables, Conventions((TableLimits(1), TableLimits())))
    with pytest.raises(NoParse):
        Translator(grammar, None, WEIGHTS).translate("a b a b")
    translator = Translator(grammar, None, WEIGHTS, Parsing(span_limit=2))
    assert translator.translate("a b a b").score == -0.375


def test_tables_refuse_binarization():
    tables = [[("X", ("X", "X", "X"), 0), ("X", ("a",), 0)], GLUE_RULES]
    grammar = build_grammar(tables, Conventions((TableLimits(3), TableLimits())))
    with pytest.raises(EspalierError, match="span and table limits"):
        Translator(grammar, None, WEIGHTS, Parsing(binarize="synchronous")).translate("a a a")


def test_filtering_keeps_the_rules_beyond_a_rule_limit():
    tables = [[("X", ("a",), -1), ("X", ("a",), -2), ("X", ("b",), -1)], GLUE_RULES]
    grammar = build_grammar(tables, Conventions((TableLimits(rule_limit=1), TableLimits())))
    rules = grammar.select(Translator(grammar, None, WEIGHTS).find_usable_rules(["a"]))
    assert [rule.features["f"] for rule in rules if rule.source.words] == [-1, -2]
