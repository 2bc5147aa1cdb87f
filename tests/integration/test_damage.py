"""Tests of every reader on whitespace and compression variants and on corrupt files."""

import bz2
import gzip
import lzma
import random
from contextlib import suppress

import pytest

from engine.core.errors import EspalierError, InputError
from engine.corpus import read_corpus, read_sentences, read_trees
from engine.corpus.links import SIDE_HINTS, read_links
from engine.extract import GhkmSettings, HieroSettings, extract_rules
from engine.grammar import format_grammar, read_grammar, read_weights, write_grammar
from engine.grammar.query import filter_rules
from engine.lm import read_language_model
from engine.search import Translator
from workbench.corpora.bitext_parsing import read_pairs
from workbench.project import examples, read_project

CHINESE = examples.EXAMPLES_DIRECTORY / "everyday-chinese"
TREE = "(S (NP (PN שלום)) (VP (V größer) (N 茶)))"
ARPA = (
    "\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n-1\t<unk>\t0\n0\t<s>\t-0.3\n-0.5\t</s>\t0\n"
    "-0.4\t茶\t-0.2\n\n\\2-grams:\n-0.1\t<s> 茶\n-0.2\t茶 </s>\n\n\\end\\\n"
)
CONLLU = "1\tHe\t_\tPRON\tPRP\t_\t2\tnsubj\t_\t_\n2\tran\t_\tVERB\tVBD\t_\t0\troot\t_\t_\n\n"
A3 = (
    "# Sentence pair (1) source length 2 target length 2 alignment score : 1\n"
    "le chat\nNULL ({ }) the ({ 1 }) cat ({ 2 })\n"
)


def extract_sample_rules(settings):
    corpus = read_corpus(*(CHINESE / f"train.{kind}" for kind in ("zh.trees", "en", "links")))
    return extract_rules(type(corpus)(corpus[:2]), settings).select(range(6))


def read_all_links(path):
    return [(file := read_links(path))[0], *(file[n] for n in range(1, len(file.records)))]


def make_grammar_reader(dialect):
    return lambda path: [*(grammar := read_grammar(path, dialect)), grammar.provenance]


def score_with_lm(path):
    translator = Translator(
        read_grammar(examples.DEFAULT_EXAMPLE / "grammar.txt"), read_language_model(path)
    )
    return translator.translate(read_trees(examples.DEFAULT_EXAMPLE / "input.trees")[0]).score


TREE_GRAMMAR, FLAT_GRAMMAR = (
    extract_sample_rules(GhkmSettings()),
    extract_sample_rules(HieroSettings()),
)
READERS = {
    "trees": (read_trees, f"{TREE}\n(())\n{TREE}\n"),
    "xml": (read_trees, '<tree label="S"> <tree label="N"> é </tree> ran </tree>\n' * 2),
    "conllu": (read_trees, CONLLU * 2),
    "sentences": (read_sentences, "größer 茶\n\nשלום עולם\n"),
    "pairs": (lambda path: read_pairs(path, None, SIDE_HINTS), "a é ||| 茶\nb ||| c d\n"),
    "links": (read_all_links, "0-0 1-2\n\n2p1 0-1\n"),
    "joined": (lambda path: list(read_corpus(path, path, path)), "le thé ||| 茶 ||| 0-0 1-0\n" * 2),
    "a3": (lambda path: list(read_corpus(path, path, path)), A3 * 2),
    "weights": (lambda path: dict(read_weights(path)), "lm=0.3\nw -1e-2\n"),
    "arpa": (score_with_lm, ARPA),
    "project": (
        lambda path: read_project(path).decode,
        'format = 1\n[decode]\nbeam = 3\ndecoder = "cube"\n',
    ),
    "adjoining": (
        make_grammar_reader(None),
        (examples.EXAMPLES_DIRECTORY / "cross-serial/grammar.txt").read_text(),
    ),
    **{
        name: (make_grammar_reader(None), format_grammar(TREE_GRAMMAR, name))
        for name in ("espalier", "travatar", "xrs", "tsv", "jsonl")
    },
    **{
        name: (make_grammar_reader(name), format_grammar(FLAT_GRAMMAR, name))
        for name in ("moses", "cdec", "joshua")
    },
}
FORMAT_VARIANTS = {
    "CRLF": lambda data: data.replace(b"\n", b"\r\n"),
    "byte-order mark": lambda data: b"\xef\xbb\xbf" + data,
    "doubled spaces": lambda data: data.replace(b" ", b"  "),
    "tabs": lambda data: data.replace(b" ", b"\t"),
    "spaces at the ends": lambda data: data.replace(b"\n", b" \n"),
    "blank last lines": lambda data: data + b"\n\n",
    "no final newline": lambda data: data.rstrip(b"\n"),
    "gzip": gzip.compress,
    "xz": lzma.compress,
    "bzip2": bz2.compress,
}
# A tab is a column separator in TSV, and is invalid in a JSON string.
TAB_SENSITIVE_FORMATS = ("tsv", "jsonl")
FRAGMENTS = [
    *(mark.encode() for mark in "()[]{}|:=-\"'\\<>/%#@*. \t\n\r\0"),
    *(b" ||| ", b"[X]", b"[1]", b"[X:9]", b"x0", b"1e999", b"nan", b"-1", b"99999999999", b"\xff"),
]


def corrupt_bytes(data, rng):
    for _ in range(rng.randint(1, 3)):
        offset, copy_offset = (rng.randrange(len(data) + 1) for _ in range(2))
        fragment = rng.choice(
            [
                b"",
                data[copy_offset : copy_offset + 12],
                rng.choice(FRAGMENTS),
                rng.choice(FRAGMENTS),
            ]
        )
        data = data[:offset] + fragment + data[offset + rng.choice([0, 0, 1, 1, 5, len(data)]) :]
    return data


@pytest.mark.parametrize("variant_name", FORMAT_VARIANTS)
@pytest.mark.parametrize("kind", READERS)
def test_a_format_variant_reads_as_the_canonical_file(write, kind, variant_name):
    read, text = READERS[kind]
    data = (
        text.encode()
        if variant_name == "tabs" and kind in TAB_SENSITIVE_FORMATS
        else FORMAT_VARIANTS[variant_name](text.encode())
    )
    assert read(write("mes données 茶", data)) == read(write("clean", text))


@pytest.mark.parametrize("kind", READERS)
def test_a_corrupt_file_is_read_or_rejected_with_its_path(write, kind):
    (read, text), rng, rejected_count = READERS[kind], random.Random(kind), 0
    for _ in range(300):
        try:
            read(path := write("damaged", corrupt_bytes(text.encode(), rng)))
        except InputError as error:
            assert str(error.path) == str(path) and error.cause
            rejected_count += 1
    assert rejected_count


@pytest.mark.parametrize("name", ["cross-serial", "fronting", "bush-sharon", "hiero-de"])
def test_a_corrupt_grammar_that_reads_also_decodes_or_raises_an_espalier_error(write, name):
    project, rng, decoded_count = (
        read_project(examples.EXAMPLES_DIRECTORY / name),
        random.Random(name),
        0,
    )
    source = project.decode.input.read_text().splitlines()[0]
    source = read_trees(project.decode.input)[0] if source.startswith("(") else source
    for _ in range(200):
        with suppress(EspalierError):
            grammar = read_grammar(
                write("rules", corrupt_bytes(project.model.grammar.read_bytes(), rng))
            )
            decoded_count += bool(
                Translator(grammar, parsing=project.decode.parsing).nbest(source, 3)[0].text
            )
    assert decoded_count


def test_an_altered_compiled_grammar_is_rejected_or_reads_unchanged(tmp_path):
    write_grammar(TREE_GRAMMAR, path := tmp_path / "rules", "compiled")
    data, expected, rejected_count = path.read_bytes(), format_grammar(TREE_GRAMMAR), 0
    versions = [data[:end] for end in range(1, len(data), 7)]
    versions += [
        data[:offset] + bytes([data[offset] ^ 0x81]) + data[offset + 1 :]
        for offset in range(len(data))
    ]
    for index, version in enumerate(versions):
        (path := tmp_path / str(index % 50)).unlink(missing_ok=True)
        path.write_bytes(version)
        try:
            grammar = read_grammar(path, "compiled")
            filter_rules(grammar, "N* rank=0 count>0 egfp<1")
            assert format_grammar(grammar) == expected
        except InputError:
            rejected_count += 1
    assert rejected_count > len(data) / 2
