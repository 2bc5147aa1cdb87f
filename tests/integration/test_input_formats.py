"""Tests that format variants read as the canonical format, and ambiguous files are rejected."""

import subprocess
import sys
import unicodedata
from dataclasses import replace

import kenlm
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import EspalierError, InputError
from engine.corpus import (
    Corpus,
    SentencePair,
    parse_tree,
    read_corpus,
    read_sentences,
    read_trees,
    streaming,
)
from engine.corpus.agreement import compare_alignment_files
from engine.corpus.detection import NO_HINT, AmbiguousFormat
from engine.corpus.readers import read_inputs
from engine.extract import PhraseSettings, extract_rules
from engine.grammar import format_grammar, parse_grammar, read_grammar, write_grammar
from engine.lm import read_language_model
from engine.search import Parsing, Translator
from workbench.evaluation import evaluate
from workbench.tuning import tune

LOGICAL_FORMS = "(capital (state texas))\n(area (state utah))\n"
ARPA = """\\data\\
ngram 1=5
ngram 2=1

\\1-grams:
-6\t<unk>\t0
-99\t<s>\t0
-1\t</s>\t0
-1\tcafé\t0
-3\tbar\t0

\\2-grams:
-0.1\t<s> café

\\end\\
"""


def decompose(text):
    return unicodedata.normalize("NFD", text)


def test_a_carriage_return_inside_a_line_keeps_the_pairs_parallel(write):
    corpus = read_corpus(write("source", "a\rb\nc\nd\n"), write("target", "x\ny\nz\rw\n"))
    pairs = [(pair.source, pair.target) for pair in corpus]
    assert pairs == [(("a", "b"), ("x",)), (("c",), ("y",)), (("d",), ("z", "w"))]


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
def test_any_one_line_ending_gives_the_same_sentences(write, ending):
    assert read_sentences(write("text", f"a b{ending}c{ending}")) == [("a", "b"), ("c",)]


def test_mixed_line_endings_are_rejected_at_their_line(write):
    with pytest.raises(InputError, match=r"text:2: .*one line ending"):
        read_sentences(write("text", "a\nb\rc\rd\re\n"))


def test_byte_order_marks_from_concatenation_are_no_part_of_a_word(write):
    assert read_sentences(write("text", "\ufeffa\n\ufeffb\n")) == [("a",), ("b",)]
    grammar = read_grammar(write("rules", "\ufeffS -> a ||| x\n\ufeffS -> b ||| y\n"))
    assert list(map(str, grammar)) == ["S -> a ||| x", "S -> b ||| y"]


@pytest.mark.parametrize("decomposed", ["rules", "input", "lm"])
def test_decomposed_accents_match_composed_ones(write, decomposed):
    texts = {"rules": "S -> thé ||| bar\nS -> thé ||| café\n", "input": "thé", "lm": ARPA}
    texts[decomposed] = decompose(texts[decomposed])
    lm = read_language_model(write("lm", texts["lm"]))
    translator = Translator(read_grammar(write("rules", texts["rules"])), lm)
    best = translator.translate(texts["input"])
    assert (best.text, best.features["lm"]) == ("café", pytest.approx(-1.1))
    assert translator.translate([texts["input"]]).text == "café"


def test_a_compiled_grammar_with_both_forms_of_a_word_keeps_all_its_rules(tmp_path):
    grammar = parse_grammar("S -> thé ||| tea ||| 0.6\nS -> other ||| chai ||| 0.4")
    variants = [decompose("thé") if name == "other" else name for name in grammar.name_texts]
    write_grammar(replace(grammar, name_texts=variants), tmp_path / "compiled", "compiled")
    translations = Translator(read_grammar(tmp_path / "compiled")).nbest("thé", 5)
    assert [translation.text for translation in translations] == ["tea", "chai"]


@pytest.mark.parametrize("target", ["number #1 ||| 0.1", "number #1", "a # b ||| p=1", "#", "#tag"])
def test_a_hash_sign_that_may_be_a_word_is_rejected(target):
    with pytest.raises(InputError, match=r':2: #\S* could be a word .* as "#'):
        parse_grammar(f"X -> a ||| b\nX -> c ||| {target}")


@pytest.mark.parametrize(
    "ending", ["b # a note", "b #note", "b # X -> c ||| d ||| 1", "b ||| 0.5 #1", "b  #1"]
)
def test_a_comment_still_ends_a_rule(ending):
    assert [str(rule) for rule in parse_grammar(f"X -> a ||| {ending}")] == ["X -> a ||| b"]


@pytest.mark.parametrize(
    "text",
    [
        LOGICAL_FORMS,
        "(we drank tea)\n",
        "(I drank tea)\n",
        "(AND (P x) (NOT y))\n",
        "( S ( NP I ) )\n",
    ],
)
def test_a_file_that_could_be_text_or_trees_is_read_only_as_declared(write, text):
    path = write("input", text)
    with pytest.raises(AmbiguousFormat, match=r"input:1: .*--input-format text"):
        read_sentences(path)
    assert read_sentences(path, "text") == [tuple(line.split()) for line in text.splitlines()]
    assert read_sentences(path, "trees") == [parse_tree(line).words for line in text.splitlines()]


def test_the_model_shows_whether_brackets_are_words():
    with_labels = Translator(parse_grammar("(area (state utah)) ||| big"))
    assert with_labels.translate("(area (state utah))").text == "big"
    with_words = parse_grammar('S -> "(we" drank "tea)" ||| yes')
    assert Translator(with_words).translate("(we drank tea)").text == "yes"
    plain, parsing = parse_grammar("X -> drank ||| bu"), Parsing(glue=True, copy=True)
    with pytest.raises(EspalierError, match="labels that may be words"):
        Translator(plain, parsing=parsing).translate("(we drank tea)")
    as_text = Translator(plain, parsing=replace(parsing, input_format="text"))
    assert as_text.translate("(we drank tea)").text == "(we bu tea)"


def test_a_project_records_the_format_of_its_corpus(run_command, write):
    corpus = ["--source", write("source", "capital of texas\narea of utah\n"), "--align"]
    corpus += [write("links", "0-0 1-1 2-2\n" * 2), "--target", write("target", LOGICAL_FORMS)]
    with pytest.raises(AmbiguousFormat, match="--target-format"):
        run_command("train", *corpus, "-o", "model")
    run_command("train", *corpus, "-o", "model", "--target-format", "text")
    run_command("train", "--project", "model", "-o", "model", "--overwrite")
    output = run_command("decode", write("input", "area of texas\n"), "--project", "model").out
    assert output == "(area (state texas))\n"


def test_logical_forms_are_scored_with_their_brackets(write):
    references = write("references", LOGICAL_FORMS)
    details = evaluate(["(river (lake texas))", "(city (lake utah))"], [references]).bleu_details
    assert "ref_len = 6" in details
    with pytest.raises(AmbiguousFormat, match="--reference-format"):
        evaluate(["texas", "utah"], [references])


def test_one_tree_among_sentences_is_rejected(write):
    with pytest.raises(AmbiguousFormat, match="input:3: this line is a tree"):
        read_sentences(write("input", "a b\nc d\n(S (NP I) (VP ran))\n"))


def test_treebank_markup_is_skipped_and_an_empty_sentence_keeps_its_line(write):
    text = "<DOC>\n<DOCID>X1</DOCID>\n<S ID=1>\n( (IP (NN yu)\n  (VV ting)) )\n</S>\n"
    text += "<S ID=2>\n</S>\n\n<S ID=3>( (IP (NN xue)) )</S>\n</DOC>\n"
    assert read_sentences(write("ctb", text)) == [("yu", "ting"), (), ("xue",)]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("%% word tag\n#BOS 1 0 0 1\nRegen\tNN\t--\tSB\t500\n#EOS 1\n", "Negra"),
        ("sentence 1:\nit rains\nROOT[0,1] => S[0,1] ||| 0.0\n", "Egret"),
        ('{"rules": [], "nodes": [], "edges": []}\n', "JSON forest"),
        ('<srcset setid="test">\n<seg id="1">it rains</seg>\n', "SGML"),
        ("((('it',0,1),),(('rains',0,1),),)\n", "lattice"),
    ],
)
def test_unsupported_formats_are_named(write, text, name):
    with pytest.raises(InputError, match=name):
        read_sentences(write("input", text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(S\n  (N a))\n(S (N b))\n\n(S (N c))\n", "ab-c"),
        ("%% parser 1\n\n(S (N a))\n\n(S (N b))\n", "a-b"),
        ("(S\n  (N a))\n\n(S (N b))\n\n(S (N c))\n\n", "abc"),
        ("\n( (S\n  (N a)) )\n( (S\n  (N b)) )\n\n( (S\n  (N c)) )\n", "abc"),
    ],
)
def test_a_blank_line_is_a_failed_parse_unless_it_separates_trees(write, text, expected):
    trees = read_trees(write("trees", text))
    assert "".join(tree.words[0] if tree else "-" for tree in trees) == expected


def test_an_extra_blank_line_among_separators_is_rejected(write):
    with pytest.raises(InputError, match=r"trees:7: .*could be a failed parse"):
        read_trees(write("trees", "(S\n (N a))\n\n(S\n (N b))\n\n\n(S\n (N c))\n"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (r"(S (P \() (N a) (P \)))", ("(", "a", ")")),
        (r"(S (P \)) (N a))", (")", "a")),
        (r"(S (N \(a b\)))", ("(a", "b)")),
        (r"(S (SYM \) (N a))", ("\\", "a")),
    ],
)
def test_escaped_brackets_are_leaves(text, words):
    assert parse_tree(text).words == words


@pytest.mark.parametrize(
    "text",
    [
        "Built from 2 sentences\n\n" + ARPA,
        ARPA.replace("\n\n", "\n"),
        ARPA.replace("\t", " ") + "trailing notes\n",
        ARPA.replace("<s> café", "<s> café\t-0.5"),
        ARPA.replace("-6\t<unk>\t0\n", "").replace("1=5", "1=4"),
    ],
)
def test_noncanonical_arpa_files_score_as_a_clean_one(write, capfd, text):
    expected = kenlm.Model(str(write("clean", ARPA))).score("café bar")
    capfd.readouterr()
    assert read_language_model(write("lm", text)).score("café bar") == expected
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\end\\\n", "", r"lm:13: .*expected \\end\\, found the end of the file"),
        ("ngram 2=1", "ngram 2=2", "lm:15: .*declares 2 2-grams, and there are 1"),
        ("-3\tbar", "3\tbar", "lm:10: .*at most 0, got 3"),
        ("<s> café", "<s> tea", "lm:13: .*'tea' is not among the 1-grams"),
        ("-3\tbar", "x\tbar", "lm:10: .*expected a log probability"),
        ("\\data\\", "data", r"expected an ARPA file"),
    ],
)
def test_an_invalid_arpa_file_reports_its_line_and_cause(write, old, new, message):
    with pytest.raises(InputError, match=message):
        read_language_model(write("lm", ARPA.replace(old, new)))


def test_an_nltk_grammar_is_recognised(write):
    path = write("cfg", "# toy\nS -> NP 'go' [1.0]\nNP -> 'we' [0.25] | 'they' [0.75]\n")
    best = Translator(read_grammar(path)).translate("we go")
    assert (best.text, best.score) == ("we go", pytest.approx(-1.386294))
    with pytest.raises(InputError, match=r"expected \|\|\|"):
        parse_grammar("S -> NP VP\nNP -> we")


@pytest.mark.parametrize(
    ("line", "source", "features"),
    [
        ("haute mer ||| open sea ||| F=-0.5 B=-1", ("haute", "mer"), {"F": -0.5, "B": -1}),
        ("@ home ||| at home ||| 1", ("@", "home"), {"fgep": 0, "p": 1, "w": 2}),
        ("a ||| me @ home ||| 1 ||| 0-0", ("a",), {"fgep": 0, "p": 1, "w": 3}),
    ],
)
def test_phrase_tables_are_recognised(line, source, features):
    [rule] = grammar = parse_grammar(line)
    assert (rule.source.words, rule.features) == (source, features)
    assert grammar.provenance.origin == "imported"


def test_moses_probabilities_have_no_spurious_digits():
    grammar = parse_grammar(
        "%origin extracted\nX -> a ||| x ||| fgep=-0.693147 fgel=-2.302585 p=1 w=1"
    )
    assert format_grammar(grammar, "moses").startswith("a ||| x ||| 0.5 0.1 |||")


@pytest.mark.parametrize(
    "gold",
    [
        "0-0 1p1\n\n0-0\n",
        "0001 1 1 S\n0001 2 2 P 0.5\n0001 3 0 S\n0003 1 1\n",
        "1 0 0 S\n1 1 1 P\n3 0 0 S\n",
        "1\t0-0 1p1\n2\t\n3\t0-0\n",
        "0: 0-0 1p1\n2: 0-0\n",
        "SENT: 0\nS 0 0\nP 1 1\n\nSENT: 1\n\nSENT: 2\nS 0 0\n",
    ],
)
def test_gold_alignments_agree_in_every_form(write, gold):
    agreement = compare_alignment_files(write("links", "0-0 1-1\n\n0-1\n"), write("gold", gold))
    assert (agreement.precision, agreement.recall) == (2 / 3, 1 / 2)


def test_a_repeated_option_is_rejected(run_command, write):
    path = write("rules", "X -> a ||| x\n")
    for options in ["--weights", path] * 2, ["--glue", "--no-glue"], ["--beam=1", "--beam", "2"]:
        with pytest.raises(EspalierError, match="was given 2 times"):
            run_command("decode", "input", "--grammar", path, *options)


STREAMED_FILES = [
    "a b\n\nc\n" * 30,
    "(S (N a))\n\n(())\n(S (N b))\n" * 20,
    "(S\n  (N a)\n  (N b))\n\n" * 60,
    "# text = a b\n1\ta\t_\tX\t_\t_\t0\troot\t_\t_\n2\tb\t_\tX\t_\t_\t1\tdep\t_\t_\n\n" * 3,
]


@given(st.sampled_from(STREAMED_FILES), st.integers(1, 7))
def test_a_stream_has_the_records_of_the_whole_file(tmp_path_factory, text, batch_size):
    (path := tmp_path_factory.mktemp("stream") / "input").write_text(text)
    lines = text.encode().splitlines(keepends=True)
    starts = range(0, len(lines), batch_size)
    chunks = [*((b"".join(lines[i : i + batch_size]), False) for i in starts), (b"", True)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streaming, "_read_available_lines", lambda _: chunks)
        batches = list(streaming.stream_records(path, NO_HINT))
    actual = [source for batch in batches for source in batch.iter_inputs()]
    assert actual == list(read_inputs(path).iter_inputs())


@pytest.mark.parametrize(
    ("chunks", "message"),
    [
        ([b"a\n", b"(S (NP I) (VP ran))\n"], ":2: this line is a tree"),
        ([b"(S (N a))\n\n", b"(S\n (N b))\n"], ":2: this blank line was treated"),
    ],
)
def test_a_stream_that_contradicts_its_start_is_rejected(monkeypatch, chunks, message):
    monkeypatch.setattr(streaming, "_read_available_lines", lambda _: [(c, False) for c in chunks])
    with pytest.raises(InputError, match=message):
        list(streaming.stream_records("input", NO_HINT))


def test_decomposed_text_from_python_matches_too():
    words = decompose("un été très chaud").split()
    pair = SentencePair(None, tuple(words), ((0, 0), (1, 1), (2, 2), (3, 3)), tuple(words))
    translator = Translator(extract_rules(Corpus([pair]), PhraseSettings()))
    assert translator.translate(words).features["unk"] == 0
    assert next(tune(translator, [words], [[" ".join(words)]])).bleu == pytest.approx(100)


def test_decode_answers_each_line_of_a_pipe_before_the_next(write):
    grammar = write("rules", "(N a) ||| x\n(N b) ||| y\n")
    command = [sys.executable, "-m", "workbench", "decode", "-", "--grammar", grammar]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        for request, expected in ("(N a)\n", "x\n"), ("(S\n  (N b))\n", "y\n"), ("\n", "\n"):
            process.stdin.write(request)
            process.stdin.flush()
            assert process.stdout.readline() == expected
        assert process.communicate()[1] == "espalier: 1 sentence left empty (failed parse): 3\n"
