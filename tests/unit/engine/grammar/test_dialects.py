"""Other toolkits' rule files: parsing, round trips and rejected input."""

import json
import math

import pytest

from engine.core.errors import EspalierError, InputError
from engine.grammar import format_grammar, invert, parse_grammar, read_grammar, write_grammar
from engine.search import Translator

LN = math.log


@pytest.mark.parametrize(
    ("line", "native", "features"),
    [
        (
            "le chat ||| the cat ||| 0.5 0.4 0.6 0.3 ||| 0-0 1-1 ||| 2 3 1",
            "X -> le chat ||| the cat",
            {"fgep": LN(0.5), "fgel": LN(0.4), "egfp": LN(0.6), "egfl": LN(0.3), "p": 1, "w": 2},
        ),
        (
            "[X][X] de [X][X] [X] ||| [X][X] of [X][X] [X] ||| 0.5 ||| 0-2 1-1 2-0",
            "X -> [X:1] de [X:2] ||| [2] of [1]",
            {"fgep": LN(0.5), "p": 1, "w": 1},
        ),
        (
            "[X][NP] de [X][NN] [X] ||| [X][NN] of [X][NP] [NP] ||| 0.5 ||| 0-2 1-1 2-0",
            "X -> [X:1] de [X:2] ||| NP -> [NN:2] of [NP:1]",
            {"fgep": LN(0.5), "p": 1, "w": 1},
        ),
        (
            "! ( &amp;lt; &#91; ||| &apos;s ||| 1 0 ||| ||| ||| rare 2 ||| {{Tree x}}",
            'X -> ! "(" &lt; "[" ||| \'s',
            {"fgep": 0, "fgel": -100, "rare": 2, "p": 1, "w": 1},
        ),
        (
            "[X] ||| [X,1] de [X,2] ||| [2] of [1] ||| F=0.3 ||| 1-1",
            "X -> [X:1] de [X:2] ||| [2] of [1]",
            {"F": 0.3},
        ),
        (
            "[S] ||| [X] [X] ( ||| [2] [1] ||| A=1;B=2",
            'S -> [X:1] [X:2] "(" ||| [2] [1]',
            {"A": 1, "B": 2},
        ),
        (
            "(NP [NP] (DEG de) [NP]) ||| [2] of [1] ||| F=0.3",
            "(NP [NP:1] (DEG de) [NP:2]) ||| [2] of [1]",
            {"F": 0.3},
        ),
        (
            'x0:X "de" x1:X @ X ||| x1:X "of" x0:X @ X ||| egfp=-0.69',
            "X -> [X:1] de [X:2] ||| [2] of [1]",
            {"egfp": -0.69},
        ),
        (
            'NP(x0:NN PP(IN("of") x1:NP)) -> x1 """ x0 ### id=1 p=e^-0.69 a={{{x = y}}} q=10^2',
            'NP -> [NP:1] "\\"" [NN:2] ||| (NP [2] (PP (IN of) [1]))',
            {"id": 1, "p": -0.69, "q": LN(100)},
        ),
        ('"a" @ X ||| "b" @ X ||| 1 ||| 0-0', "X -> a ||| b", {}),
        ("# ||| a ||| 1", 'X -> "#" ||| a', {"fgep": 0, "p": 1, "w": 1}),
        (
            "Target\tsource\tProbability\tnote\tf\nb\tS -> a\t0.5\tchecked",
            "S -> a ||| b",
            {"logp": LN(0.5)},
        ),
        ('{"source": "S -> a", "target": "", "features": {"f": 2}}', "S -> a |||", {"f": 2}),
    ],
)
def test_each_dialect_is_recognised_and_read(line, native, features):
    [rule] = grammar = parse_grammar(line)
    assert (str(rule), grammar.provenance.origin) == (native, "imported")
    assert rule.features == pytest.approx(features)


@pytest.mark.parametrize(
    "text",
    [
        '(S [NP] [VP]) ||| [2] [1] ||| f=-0.3\n(NP I) ||| "watashi" ||| f=1',
        "(S [NP] [VP]) ||| [2] [1] ||| f=-0.3\n(NP I) ||| watashi ||| 0.9",
        "# source ||| target ||| 0.5 0.3\nS -> a ||| b ||| 0.5",
        "# source target\nS -> a ||| b",
    ],
)
def test_a_typed_grammar_is_not_detected_as_another_dialect(text):
    assert parse_grammar(text).provenance.origin == "typed"


@pytest.mark.parametrize(
    "rule", ["S → a", "S->a", "S => a", "S\u00a0-> a", "S -> a ||| b ||| 0.5 0.3 #"]
)
def test_a_typo_in_a_typed_grammar_is_an_error_and_not_a_phrase(rule):
    with pytest.raises(InputError):
        parse_grammar(f"{rule} ||| b ||| 0.5")


def test_links_and_counts_come_in_our_order():
    [rule] = parse_grammar("[X][X] a b [X] ||| c d [X][X] [X] ||| 1 1 ||| 0-2 2-0 ||| 9 6 3")
    assert (rule.links, rule.counts) == (((1, 0),), (3, 6, 9))


def test_unnamed_scores_need_their_toolkit():
    line = "[X] ||| a -lsb- ||| b ||| 0.5 -2"
    assert parse_grammar(line, "cdec")[0].features == {"PhraseModel_0": 0.5, "PhraseModel_1": -2}
    [joshua] = parse_grammar(line, "joshua")
    assert (joshua.features, joshua.source.words) == ({"tm_pt_0": -0.5, "tm_pt_1": 2}, ("a", "["))
    ambiguous = parse_grammar(line)
    assert Translator(ambiguous, None, {"PhraseModel_0": 2}).translate("a -lsb-").score == 1
    for depends_on_the_sign in Translator, format_grammar:
        with pytest.raises(EspalierError, match="--from cdec or --from joshua"):
            depends_on_the_sign(ambiguous)


SCORES = "fgep=-1 fgel=-0.5 egfp=-0.25 egfl=-2e-7 p=1 w=2 other=1e-7"
PHRASES = rf"""
X -> "\"" & = ||| < 's ||| {SCORES} ||| 1 2 3 ||| 0-1 2-0
X -> -1 "#" x0 ||| "%" @ ||| {SCORES} ||| 1 1 1
"""
HIERO = rf"""{PHRASES}
S -> [X:1] de [,:2] [X:3] ||| [3] of [1] "(" [2] ||| {SCORES} ||| 1 2 2 ||| 0-0
"""
SYNTAX = f"X -> [X:1] de [X:2] ||| NP -> [NN:2] of the [NP:1] ||| {SCORES} ||| 1 2 2 ||| 0-0"
TREES = rf"""
(NP [NP:1] (, ,) (DEG de) [NP:2]) ||| [2] "\"" of [1] ||| {SCORES} ||| 1 2 2 ||| 1-1
(NN 猫) ||| the cat ||| {SCORES} ||| 1 2 2 ||| 0-1
"""
TAG = "([S:1]! a ([A:2] b)) ||| (T ([B:2] c) ([1]! d)) ||| 0.5\n(A e (A [...])) ||| (B [...] f)"
SYNTAX_WORDS = rf'X -> "[X]" "|||" "[1]" "->" ||| "[X][X]" a|b ||| {SCORES} ||| 1 1 1'
DIALECT_CAPABILITIES = [
    *((PHRASES, name) for name in ("moses", "cdec", "joshua", "travatar", "tsv", "jsonl")),
    *((HIERO, name) for name in ("moses", "cdec", "joshua", "travatar", "tsv", "jsonl")),
    *((SYNTAX, name) for name in ("moses", "travatar", "tsv", "jsonl")),
    *((TREES, name) for name in ("cdec", "travatar", "xrs", "tsv", "jsonl")),
    *((format_grammar(invert(parse_grammar(TREES))), name) for name in ("xrs", "tsv", "espalier")),
    *((TAG, name) for name in ("espalier", "compiled", "tsv", "jsonl")),
    *((SYNTAX_WORDS, name) for name in ("moses", "joshua", "travatar", "tsv", "jsonl")),
]


@pytest.mark.parametrize(
    ("text", "dialect"),
    DIALECT_CAPABILITIES,
    ids=[f"{n}-{d}" for n, (_, d) in enumerate(DIALECT_CAPABILITIES)],
)
@pytest.mark.parametrize(
    "resave", [bytes, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n") + b"\r\n"]
)
def test_an_export_reads_back_as_the_same_rules(text, dialect, resave, tmp_path):
    grammar, path = parse_grammar(text, "espalier"), tmp_path / "rules"
    write_grammar(grammar, path, dialect)
    if dialect != "compiled":
        path.write_bytes(resave(path.read_bytes()))
    reloaded = read_grammar(path, "joshua" if dialect == "joshua" else None)
    for rule, copy in zip(sorted(grammar, key=str), sorted(reloaded, key=str), strict=True):
        assert (copy.source, copy.target) == (rule.source, rule.target)
        assert copy.features == pytest.approx(rule.features, rel=1e-8)
        assert copy.links == (() if dialect == "xrs" else rule.links)
        assert copy.counts == (() if dialect in ("xrs", "cdec", "joshua") else rule.counts)


@pytest.mark.parametrize(
    ("text", "dialect", "line"),
    [
        (HIERO, "cdec", "[S] ||| [X,1] de [-COMMA-,2] [X,3] ||| [3] of [1] ( [2] ||| fgep=-1 "),
        (HIERO, "cdec", "egfl=-2.0e-7 p=1 w=2 other=1.0e-7 ||| 1-1\n"),
        (HIERO, "joshua", "||| [X,3] of [X,1] ( [-COMMA-,2] |||"),
        (HIERO, "moses", "||| 0-2 1-1 2-4 3-0 ||| 2 2 1 ||| other 1e-7\n"),
        (PHRASES, "moses", "&quot; &amp; = ||| &lt; &apos;s ||| 0.367"),
        (TREES, "xrs", 'NP(x0:NP ,(",") DEG("de") x1:NP) -> x1 """ "of" x0 ### fgep=e^-1 '),
        (SYNTAX, "travatar", 'x0:X "de" x1:X @ X ||| x1:NN "of" "the" x0:NP @ NP |||'),
        ('X -> "a]>" ||| a|b', "moses", "a&#93;&gt; ||| a&#124;b |||"),
        ('X -> "]" ||| "|"', "joshua", "||| -rsb- ||| -pipe- |||"),
        ("X -> [X:2] a [X:1] ||| [1] [2]", "joshua", "||| [X,1] a [X,2] ||| [X,2] [X,1]"),
        ("X -> [X:2] a [X:1] ||| [1] [2]", "cdec", "||| [X,1] a [X,2] ||| [2] [1]"),
        ("(S [A:2] [B:1]) ||| [1] [2]", "travatar", "S ( x0:A x1:B ) ||| x1 x0"),
        ("X -> a ||| =1+1", "tsv", "X -> a\t =1+1\t"),
        (
            "X -> a ||| b ||| 0.5",
            "moses",
            "a ||| b ||| 1 |||  |||  ||| logp -0.6931471805599453 p 0 w 0",
        ),
    ],
)
def test_an_export_is_formatted_as_its_toolkit_requires(text, dialect, line):
    assert line in format_grammar(parse_grammar(text, "espalier"), dialect)


def test_a_cdec_file_has_rules_alone_and_ends_its_last_line():
    text = format_grammar(parse_grammar("%start X\n# note\nX -> a ||| b"), "cdec")
    assert text.startswith("[X] ||| a ||| b") and text.count("\n") == 1 and text.endswith("\n")


def test_json_lines_are_json():
    [record] = map(json.loads, format_grammar(parse_grammar(SYNTAX_WORDS), "jsonl").splitlines())
    assert (record["target"], record["features"]["p"], record["counts"]) == (
        '"[X][X]" a|b',
        1,
        [1, 1, 1],
    )


@pytest.mark.parametrize(
    ("rule", "dialect", "reason"),
    [
        ('X -> "[X]" ||| a', "cdec", r"no syntax for \[X\]"),
        ('X -> a ||| "|||"', "cdec", "no syntax for"),
        ("X -> a ||| -lsb-", "joshua", "no syntax for -lsb-"),
        ('(X "(") ||| a', "cdec", "no syntax for"),
        ("X -> [X:1] ||| [Y:1]", "cdec", "same labels on both sides"),
        ("X -> a ||| (X b)", "moses", "--flatten"),
        ("(X a) ||| b", "joshua", "--flatten"),
        ("X -> a [...] b ||| c", "travatar", "not support gaps"),
        ("X -> ||| b", "cdec", "not support empty source"),
        ("X -> a ||| b", "xrs", "a tree on one side"),
        ("X -> a ||| b ||| fgep=-800", "moses", "too far from 0"),
    ],
)
def test_what_a_dialect_cannot_express_is_rejected_by_name(rule, dialect, reason, tmp_path):
    grammar = parse_grammar(rule, "espalier")
    with pytest.raises(EspalierError, match=reason) as caught:
        write_grammar(grammar, tmp_path / "rules", dialect)
    assert str(grammar[0]) in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_flattening_gives_moses_its_own_labels(tmp_path):
    grammar = parse_grammar("NP -> [NP] de [NN] ||| (NP [NN] (PP of [NP]))")
    write_grammar(grammar, tmp_path / "rules", "moses", flatten=True)
    expected = "[X][NP] de [X][NN] [X] ||| [X][NN] of [X][NP] [NP] |||"
    assert (tmp_path / "rules").read_text().startswith(expected)


@pytest.mark.parametrize(
    ("valid_line", "invalid_line", "cause"),
    [
        ("a ||| b ||| 1 1", "[X][X] [X] ||| [X][X] [X] ||| 1 1", "no link aligns"),
        ("a ||| b ||| 1 1", "a ||| b ||| 1 -1", "cannot be below 0"),
        ("a ||| b ||| 1 1", "a ||| b ||| 1 1 ||| 0-1", "expected a link"),
        ("[X] ||| a ||| b ||| F=1", "a ||| b ||| F=1", "must start with its head"),
        ("[X] ||| a ||| b ||| F=1", "[X] ||| [X,1] ||| [2] ||| F=1", "not on the source side"),
        ('A("a") -> "b"', 'A("a") -> b', 'expected a "word"'),
        ('{"source": "S -> a", "target": "b"}', '{"source": ', "not a rule in JSON"),
        ('{"source": "S -> a", "target": "b"}', '{"source": "S -> a ||| b"}', "bare"),
        (
            '{"source": "S -> a", "target": "b"}',
            '{"source": "S -> a", "feature": {}}',
            "found feature",
        ),
        ("source\ttarget", "S -> a\tb #1", "bare"),
        ("source\ttarget", "S -> a\tb\tc", "more cells than the header"),
    ],
)
def test_a_bad_line_deep_in_a_table_is_named(valid_line, invalid_line, cause, write):
    filler_line = "S -> a\tb" if valid_line.startswith("source") else valid_line
    path = write(
        "rules",
        f"{valid_line}\n\n" + f"{filler_line}\n" * 150_000 + f"{invalid_line}\n{filler_line}\n",
    )
    with pytest.raises(InputError, match=cause) as caught:
        read_grammar(path)
    assert caught.value.line == 150_003
