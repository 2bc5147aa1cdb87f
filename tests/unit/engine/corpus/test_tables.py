"""Corpora in one TSV, CSV or TMX file."""

import csv
import gzip
import io
from xml.sax.saxutils import escape

import pytest

from engine.core.errors import InputError
from engine.corpus import read_corpus
from engine.corpus.tables import preview_table

PAIRS = [
    ('"Stop," he said; twice.', "„Halt“, sagte er; zweimal."),
    ('He is 6" taller & <thin>.', "Er ist größer."),
    ("Go.", "Geh!"),
    ('"Well.', 'Gut."'),
]
CREDIT = "CC-BY 2.0 (France) Attribution: tatoeba.org #{0} (a) & #{0}1 (b)"


def format_spreadsheet(rows, **dialect):
    csv.writer(stream := io.StringIO(), **dialect).writerows(rows)
    return stream.getvalue()


def format_tmx(units, source_language="en", doctype='<!DOCTYPE tmx SYSTEM "tmx14.dtd">'):
    variants = (
        "".join(
            f'<tuv xml:lang="{tag}"><note>x</note><seg>{text}</seg></tuv>'
            for tag, text in unit.items()
        )
        for unit in units
    )
    body = "".join(f"<tu>{unit}</tu>\n" for unit in variants)
    header = f'<?xml version="1.0" encoding="UTF-16"?>\n{doctype}\n<tmx version="1.4">'
    return f'{header}<header srclang="{source_language}"/><body>\n{body}</body></tmx>'


@pytest.fixture
def read_pairs(tmp_path):
    def read_file(name, text, source=None, target=None, encoding="utf-8"):
        data = text.encode(encoding)
        (path := tmp_path / name).write_bytes(gzip.compress(data) if name.endswith("gz") else data)
        corpus = read_corpus(path, path, source_column=source, target_column=target)
        return [(" ".join(pair.source), " ".join(pair.target)) for pair in corpus]

    return read_file


BROKEN_PAIRS = [(source.replace(" ", "\n", 1), target) for source, target in PAIRS]
EXPORTS = {
    "plain.tsv": "".join(f"{s}\t{t}\n" for s, t in PAIRS),
    "tatoeba.tsv.gz": "".join(f"{n}\t{s}\t{n}7\t{t}\r\n" for n, (s, t) in enumerate(PAIRS)),
    "anki.txt": "".join(f"{s}\t{t}\t{CREDIT.format(n)}\n" for n, (s, t) in enumerate(PAIRS)),
    "damaged-ids.tsv": "".join(f"{n or 'n/a'}\t\ufeff{s}\t{t}\n" for n, (s, t) in enumerate(PAIRS)),
    "comma.csv": format_spreadsheet(BROKEN_PAIRS),
    "unicode.txt": format_spreadsheet([("English", "German"), *BROKEN_PAIRS], delimiter="\t"),
    "quoted.tsv": format_spreadsheet(PAIRS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "semicolon.csv": "sep=;\nMy phrases;;\n\n"
    + format_spreadsheet([("Nr", "Satz", "Übersetzung"), *((7, *p) for p in PAIRS)], delimiter=";"),
    "roles.csv": format_spreadsheet(
        [("Target text", "Reviewer", "Source text"), *((t, s[:3], s) for s, t in PAIRS)]
    ),
    "memory.xml": format_tmx({"de-DE": escape(t), "EN_us": escape(s)} for s, t in PAIRS),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", EXPORTS)
def test_every_export_gives_the_same_pairs(read_pairs, name, encoding):
    assert read_pairs(name, EXPORTS[name], encoding=encoding) == PAIRS


@pytest.mark.parametrize(
    ("name", "source", "target"),
    [
        ("tatoeba.tsv.gz", "4", None),
        ("unicode.txt", None, "en"),
        ("semicolon.csv", "übersetzung", "2"),
        ("memory.xml", "de", None),
        ("memory.xml", "German", "en-US"),
    ],
)
def test_selectors_reverse_the_direction(read_pairs, name, source, target):
    assert read_pairs(name, EXPORTS[name], source, target) == [pair[::-1] for pair in PAIRS]


@pytest.mark.parametrize("text", ['"Yes."\tJa.\nNo.\tNein.\n', '"Yes.\tJa.\nNo."\tNein.\n'])
def test_quotation_marks_that_no_spreadsheet_wrote_are_text(read_pairs, text):
    assert read_pairs("a.tsv", text) == [tuple(line.split("\t")) for line in text.splitlines()]


def test_a_memory_loses_its_markup_and_merges_regions(read_pairs):
    markup = (
        "A <bpt>&lt;a t='<sub>tip</sub>'></bpt><hi>b</hi>ig<ept>&lt;/a></ept><ph>br</ph>cat<ph/>."
    )
    units = [{"en-US": markup, "fr": "a"}, {"en-GB": "b", "de": "c"}, {"en-GB": "d", "fr": "e"}]
    assert read_pairs("a.tmx", format_tmx(units), "en", "fr") == [("A big cat.", "a"), ("d", "e")]


def test_the_corpus_says_which_columns_it_has(write):
    path = write("a.csv", "id,fr,en\n1,Va !,Go!\n")
    [note] = read_corpus(path, path).notes
    assert note.endswith("the source is column fr (“Va !”), and the target is column en (“Go!”)")


@pytest.mark.parametrize("name", ["comma.csv", "memory.xml"])
def test_a_preview_reads_the_start_of_a_large_file(tmp_path, name):
    is_memory = name == "memory.xml"
    text = format_tmx([{"en": "a", "de": "ä"}] * 3000) if is_memory else EXPORTS[name] * 3000
    (path := tmp_path / name).write_text(text, "utf-16")
    table = preview_table(path)
    assert table.choose_columns((None, None)) == (0, 1)
    assert 100 < len(table.rows) < (3000 if is_memory else 12000)


@pytest.mark.parametrize(
    ("name", "text", "source", "message"),
    [
        ("a.csv", 'a,b\n"c\nd",e\nf,g,h\ni,j\n', None, r"a\.csv:4: expected 2 columns, found 3"),
        ("a.csv", 'a,b\nc,d\ne,"f\ng,h\n', None, r"a\.csv:3: a quoted cell is malformed"),
        ("a.tsv", "a\tb\tc\n", None, r"choose two of 1 \(“a”\), 2 \(“b”\), 3 \(“c”\)"),
        ("a.tsv", "en\tde\na\tb\n", "fr", r"no column matches 'fr'.* en \(“a”\), de"),
        ("a.tsv", "a\tb\n", "3", "no column matches '3'"),
        ("a.txt", "Yes, it is.\nNo.\nWell, no.\n", None, "only one side"),
        ("a.csv", "\n", None, "the file is empty"),
        ("a.xlsx", "PK\3\4", None, "workbook"),
        ("a.tmx", format_tmx([{"en": "a", "de": "b", "fr": "c"}]), None, "choose two of en"),
        ("a.tmx", format_tmx([{"zh-CN": "a", "zh-TW": "b"}]), "zh", "several columns match"),
        ("a.tmx", format_tmx([{"en": "a & b"}]), None, r"a\.tmx:4: .*not well-formed"),
        ("a.tmx", format_tmx([{"en": "&nbsp;"}]), None, r"a\.tmx:4: the entity 'nbsp'"),
        (
            "a.tmx",
            format_tmx([{"en": "&x;"}], doctype='<!DOCTYPE tmx [<!ENTITY x "y">]>'),
            None,
            r"a\.tmx:2: the entity 'x' is not expanded",
        ),
    ],
)
def test_errors_name_the_line_or_the_choices(read_pairs, name, text, source, message):
    with pytest.raises(InputError, match=message):
        read_pairs(name, text, source)
