import ast
import gzip
import random

import pytest

from engine.core.errors import EspalierError, InputError
from engine.corpus import Arc, WordLattice, format_lattice, parse_lattice, read_sentences
from engine.corpus.detection import NO_HINT, FormatHint
from engine.corpus.inputs import parse_input
from engine.corpus.plf import is_lattice
from engine.corpus.readers import read_inputs
from engine.corpus.streaming import stream_records

LATTICE = "((('ice',0.3,1),('icecream',0.7,2),),(('cream',1,1),),)"
WORDS = ["a", "é", "don't", '"', "'\"", "\\", "(", ",", "),", "{", "a:b", "f=1", "*EPS*", "日本"]


def generate_nodes(rng):
    node_count = rng.randint(1, 5)
    return tuple(
        tuple(
            (
                rng.choice(WORDS),
                *(rng.gauss() * 10 ** rng.randint(-9, 3) for _ in range(rng.randrange(3))),
                *([{rng.choice(WORDS): rng.random()}] * rng.randrange(2)),
                rng.randint(1, node_count - start) if index else 1,
            )
            for index in range(rng.randint(1, 3))
        )
        for start in range(node_count)
    )


def test_python_literals_are_read_and_written():
    for seed in range(200):
        nodes = generate_nodes(random.Random(seed))
        expected = tuple(
            Arc(
                start,
                start + distance,
                word,
                tuple(field for field in fields if isinstance(field, float)),
                tuple(
                    item for field in fields if isinstance(field, dict) for item in field.items()
                ),
            )
            for start, arcs in enumerate(nodes)
            for word, *fields, distance in arcs
        )
        lattice = parse_input(repr(nodes), NO_HINT)
        assert lattice == WordLattice(expected)
        assert ast.literal_eval(format_lattice(lattice)) == nodes
        assert parse_lattice(format_lattice(lattice)) == lattice


def test_mutated_lattices_raise_only_input_errors():
    error_count = 0
    for seed in range(1500):
        rng = random.Random(seed)
        text = repr(generate_nodes(rng))
        index = rng.randrange(len(text))
        replacement = rng.choice(["", *"(){},:='\\-09e ", "nan", "1e999"])
        try:
            lattice = parse_lattice(text[:index] + replacement + text[index + 1 :], "in", 7)
        except InputError as error:
            assert str(error).startswith("in:7: ")
            error_count += 1
        else:
            assert parse_lattice(format_lattice(lattice)) == lattice
    assert 500 < error_count < 1500


def test_the_peers_variants_are_read():
    lattice = parse_lattice(r"((('D\'',{'f':0.1, 'g':1,},1),('b', 1),('',0.5,h=2,1.0)))")
    assert lattice.arcs == (
        Arc(0, 1, "D'", (), (("f", 0.1), ("g", 1.0))),
        Arc(0, 1, "b"),
        Arc(0, 1, "*EPS*", (0.5,), (("h", 2.0),)),
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("((('a',0.5,1),)", "expected ',' or '\\)' at column 16, found the end"),
        ("((('a',0.5),),)", "must end with its distance.*got 0.5"),
        ("((('a',0.5,2),),)", "leads to node 2, but the last node is 1"),
        ("((('a',1,1),),(),(('b',1,1),),)", "no path"),
        ("((('a b',1,1),),)", "white space"),
        ("((('a',len('b'),1),),)", "expected a number .* at column 8, found 'len'"),
        ("(((a,1,1),),)", "expected a quoted word"),
        (LATTICE + " x", "expected the end of the lattice"),
    ],
)
def test_errors_name_the_line_and_the_cause(write, text, cause):
    with pytest.raises(InputError, match=f"input:2: .*{cause}"):
        list(read_inputs(write("input", f"{LATTICE}\n{text}\n")).iter_inputs())


def test_sentences_mix_with_lattices_however_the_file_is_saved(tmp_path):
    text = "\ufeff" + "a b\r\n" * 300 + "\r\n()\r\n((('e\u0301',1,1),),)\r\n"
    (path := tmp_path / "input.gz").write_bytes(gzip.compress(text.encode()))
    expected = [("a", "b")] * 300 + [(), (), WordLattice((Arc(0, 1, "é", (1.0,)),))]
    assert list(read_inputs(path).iter_inputs()) == expected
    assert read_inputs(path, FormatHint("text")).get_input(302) == ("((('é',1,1),),)",)
    with pytest.raises(InputError, match=r":303: .*word lattices"):
        read_sentences(path)


def test_a_stream_may_start_with_sentences(monkeypatch):
    chunks = [(b"a b\n", False), (f"{LATTICE}\n".encode(), False), (b"c\n", True)]
    monkeypatch.setattr("engine.corpus.streaming._read_available_lines", lambda _: chunks)
    actual = [source for file in stream_records("-", NO_HINT) for source in file.iter_inputs()]
    assert actual == [("a", "b"), parse_lattice(LATTICE), ("c",)]


@pytest.mark.parametrize(
    "text",
    ["( ( ( ' a ' , b ) ) )", "((('yes', he said)))", '((("hi", 3 said)))', "( (S ('' '') (, ,)))"],
)
def test_bracketed_sentences_and_trees_are_not_lattices(text):
    assert not is_lattice(text)


def test_arcs_must_lead_forward():
    with pytest.raises(EspalierError, match="later node"):
        WordLattice((Arc(0, 1, "a"), Arc(1, 1, "b")))
