import gzip
import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import EspalierError, InputError
from engine.grammar import (
    GAP,
    Fragment,
    Variable,
    parse_grammar,
    read_grammar,
    read_weights,
    write_grammar,
)
from engine.grammar.query import RuleFinder, find_rule
from engine.search import Translator
from support.paths import STORED

TREE_RULES = r"""
%binarize-trees left
(NP [NP:2] (DEG de) [NN]) ||| [NN] of [2] ||| egfp=-0.123456789012 p=1 ||| 1 2 2.5 ||| 0-0
(X "[X]" x0 "|||" <b> "\"" "(" "#" @ a\b) ||| "|||" x0:X "\"" "->" "%" ||| tiny=1e-300
(, [":":1] [,] [.]) ||| [.] [,] [1]   # a comment
(DT the) |||
(NP [NP] (DEG de) [NN]) ||| [NP] 's [NN] ||| 0.25
"""
GENERAL_RULES = """
X -> [X:1] de [X:2] ||| (NP [NP:2] (PP (IN of) [NP:1]))
V -> [NP] [PP] ||| [NP] [...] [PP]
S -> [V:1] [W:2] [1.2] ||| T -> [2] [1] [2.2]
(VP (ADV often) [A:1] (VP [...]) [1.2]) ||| (VP [1] (VP [...]) [1.2] (ADV souvent))
E -> ||| nothing
"""


def write_and_read(grammar, path, dialect):
    write_grammar(grammar, path, dialect)
    return read_grammar(path)


def test_a_rule_reads_as_written():
    first, second, escaped_rule, _, deletion = parse_grammar(TREE_RULES)
    assert first.source.children == (Variable(0, "NP"), Fragment("DEG", ("de",)), Variable(1, "NN"))
    assert first.target.segments == ((Variable(1, "NN"), "of", Variable(0, "NP")),)
    assert (first.features, first.counts, first.links) == (
        {"egfp": -0.123456789012, "p": 1},
        (1, 2, 2.5),
        ((0, 0),),
    )
    assert second.features == {"logp": math.log(0.25)}
    assert escaped_rule.source.words == ("[X]", "x0", "|||", "<b>", '"', "(", "#", "@", "a\\b")
    assert deletion.target.leaves == ()


def test_gapped_rules_and_tag_pairs_fit_the_rule_type():
    string_to_tree, gapped, wrapping, auxiliary, _ = parse_grammar(GENERAL_RULES)
    assert (string_to_tree.tails, string_to_tree.target.leaves[0]) == (
        ("X", "X"),
        Variable(1, "NP"),
    )
    assert gapped.target.segments == ((Variable(0, "NP"),), (Variable(1, "PP"),))
    assert (wrapping.rank, wrapping.target.label, wrapping.source.leaves[2]) == (
        2,
        "T",
        Variable(0, "V", 1),
    )
    assert auxiliary.source.children[2] == Fragment("VP", (GAP,))
    assert len(auxiliary.source.segments) == len(auxiliary.target.segments) == 2


@pytest.mark.parametrize("name", ["rules", "rules.gz"])
@pytest.mark.parametrize("dialect", ["espalier", "compiled", "travatar"])
def test_tree_rules_read_back_with_what_their_dialect_records(tmp_path, dialect, name):
    grammar = parse_grammar(TREE_RULES)
    reloaded = write_and_read(grammar, tmp_path / name, dialect)
    assert sorted(reloaded, key=str) == sorted(grammar, key=str)
    assert reloaded.provenance[:2] == (
        ("imported", "none") if dialect == "travatar" else ("typed", "left")
    )


@pytest.mark.parametrize("dialect", ["espalier", "compiled"])
@pytest.mark.parametrize("text", [GENERAL_RULES, ""])
def test_native_dialects_represent_any_grammar(tmp_path, dialect, text):
    grammar = parse_grammar(text)
    assert list(write_and_read(grammar, tmp_path / "rules", dialect)) == list(grammar)
    assert list(parse_grammar("\n".join(map(str, grammar)))) == list(grammar)


names = st.text('ax0:,.[]()"\\|#%->@=1\u00a0中', min_size=1, max_size=4)


@given(word=names, label=names)
def test_any_word_or_label_stays_text(tmp_path_factory, word, label):
    w, x = ('"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"' for name in (word, label))
    grammar = parse_grammar(f"({x} {w} [{x}:1]) ||| [1] {w}")
    assert grammar[0].source.children == (word, Variable(0, label))
    path = tmp_path_factory.getbasetemp() / "awkward"
    assert list(write_and_read(grammar, path, "espalier")) == list(grammar)
    try:
        write_grammar(grammar, path, "travatar")
    except EspalierError as refusal:
        assert "would be misread" in str(refusal)
    else:
        assert list(read_grammar(path)) == list(grammar)


@given(
    st.decimals(-1e9, 1e9, places=7).map(str)
    | st.floats(allow_nan=False, allow_infinity=False).map(repr)
)
def test_numbers_read_exactly_as_python_reads_them(text):
    assert parse_grammar(f"(A a) ||| b ||| x={text}")[0].features["x"] == float(text)


def test_travatar_output_is_sorted_bytewise_and_spaced_exactly(tmp_path):
    grammar = parse_grammar(
        '(NP [B] (A "\\"")) ||| é [B] ||| p=1 ||| 1 2 3 ||| 0-0\n'
        "(NP' a) ||| z\n(NP' a) |||\n(NP a) ||| b"
    )
    write_grammar(grammar, tmp_path / "table", "travatar")
    lines = (tmp_path / "table").read_bytes().splitlines()
    assert lines == sorted(lines)
    assert lines[1].decode() == 'NP ( x0:B A ( """ ) ) ||| "é" x0 ||| p=1 ||| 1 2 3 ||| 0-0'


def test_a_raw_travatar_extract_has_counts():
    [rule] = parse_grammar('NN ( "a" ) ||| "b" ||| 3 ||| 0-0')
    assert (rule.features, rule.counts, rule.links) == ({}, (3,), ((0, 0),))


@pytest.mark.parametrize("rule", GENERAL_RULES.strip().splitlines())
def test_travatar_export_names_unsupported_rules(tmp_path, rule):
    grammar = parse_grammar(f"(A a) ||| b\n{rule}")
    with pytest.raises(EspalierError) as raised:
        write_grammar(grammar, tmp_path / "table", "travatar")
    assert str(grammar[1]) in str(raised.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("(A a) b", "extra symbols after the end of its tree"),
        ("(A a)", r"expected \|\|\|"),
        ("(A (B a) ||| b", "unclosed brackets"),
        ("a b ||| c", "must start with a tree"),
        ("(A [B]) ||| b", r"\[B\] is not on the target"),
        ("(A [B]) ||| [B] [C]", r"\[C\] is not on the source"),
        ("(A [B] [B]) ||| [B] [B]", "occurs twice"),
        ("(A [B:1] [B:2]) ||| [B] [B]", "ambiguous"),
        ("(A [B,1]) ||| [1]", r"as \[B:1\]"),
        ("(A a) ||| b ||| x=1,5", "expected a number"),
        ("(A a) ||| b ||| x=nan", "expected a number"),
        ("(A a) ||| b ||| x=1 x=2", "two values"),
        ("(A a) ||| b ||| -0.5", "above 0"),
        ("(A a) ||| b ||| ||| ||| 0-1", "expected a link"),
        ("%espalier 2", "upgrade"),
    ],
)
def test_a_bad_line_deep_in_a_table_is_named(write, line, cause):
    with pytest.raises(InputError, match=f"rules:100001: .*{cause}"):
        read_grammar(write("rules", "(A a) ||| b c\n" * 100_000 + line))


@pytest.mark.parametrize("text", [TREE_RULES, 'NP ( x0:A B ( "b" ) ) ||| x0 "c" ||| p=1\n' * 2])
def test_irregular_formatting_is_ignored(write, text):
    irregular_text = "\ufeff\n" + text.replace(" ", " \t ").replace("\n", " \r\n") + "\r\n\r\n"
    assert list(read_grammar(write("rules", gzip.compress(irregular_text.encode())))) == list(
        parse_grammar(text)
    )


def test_corruption_of_a_compiled_grammar_is_detected(tmp_path, write):
    grammar = parse_grammar(TREE_RULES)
    write_grammar(grammar, tmp_path / "whole", "compiled")
    data = (tmp_path / "whole").read_bytes()
    for index in range(0, len(data), 3):
        with pytest.raises(InputError):
            read_grammar(write("cut", data[:index]), "compiled")
        altered = data[:index] + bytes([data[index] ^ 0x41]) + data[index + 1 :]
        with suppress(InputError):  # Only padding can change without an error.
            reloaded = read_grammar(write(f"altered{index}", altered))
            Translator(reloaded, weights={}).translate("(DT the)")
            assert list(reloaded) == list(grammar)


@pytest.mark.parametrize("name", ["notation-1.txt", "compiled-1"])
def test_stored_versions_still_open(name):
    grammar = read_grammar(STORED / name)
    assert list(grammar) == list(parse_grammar(TREE_RULES + GENERAL_RULES))
    assert grammar.provenance.tree_binarization == "left"


def test_finding_rules():
    grammar = parse_grammar(
        "(NP [NN]) ||| [NN] mit ||| x=-2 ||| 5\n(NN with) ||| mit ||| x=-1 ||| 1\n"
        "(IN mit) ||| mitte ||| ||| 3"
    )
    find = RuleFinder(grammar).find
    queries = ["mit", "target:mit", "target:mit*", "NN rank=0", "count>=3 x<0", "absent", "*"]
    assert [find(query).tolist() for query in queries] == [
        [0, 1, 2],
        [0, 1],
        [0, 1, 2],
        [1],
        [0],
        [],
        [0, 1, 2],
    ]
    orders = [find("", by).tolist() for by in ("source", "target", "count")]
    assert orders == [[2, 1, 0], [0, 1, 2], [1, 2, 0]]
    assert find("target:mit", "x", descending=True).tolist() == [1, 0]
    assert list(grammar.select([2, 0])) == [grammar[0], grammar[2]]
    expected = parse_grammar("(NN with) ||| mit\n(NN with) ||| ohne\n(NN new) ||| mit")
    assert [find_rule(grammar, rule) for rule in expected] == [grammar[1], None, None]


def test_weights_are_parsed_and_validated(write):
    text = "# tuned\negfp=0.5\nLanguageModel 1e-1\r\n\nw = -2 # words\nPassThrough\t3"
    assert read_weights(write("weights", text)) == {"egfp": 0.5, "lm": 0.1, "w": -2, "unk": 3}
    for invalid_text in "lm=0,3", "lm", "a=1 b=2", "w=2":
        with pytest.raises(InputError, match="weights:2"):
            read_weights(write("weights", f"w=1\n{invalid_text}"))
