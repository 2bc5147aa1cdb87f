"""Tree and alignment formats other than brackets and Pharaoh, and alignment comparison."""

import random

import pytest
from nltk.translate import Alignment as NltkAlignment
from nltk.translate import alignment_error_rate

from engine.core.errors import InputError
from engine.corpus import read_corpus, read_trees
from engine.corpus.agreement import agreement, compare_alignment_files
from engine.corpus.links import Alignment
from workbench.project.file_detection import build_project

SOURCE, TARGET = "the black cat\nyes\n", "le chat noir\noui\n"
LINKS = [((0, 0), (1, 2), (2, 1)), ((0, 0),)]
A3 = """# Sentence pair (1) source length 3 target length 3 alignment score : 1e-5
le chat noir
NULL ({ }) the ({ 1 }) black ({ 3 }) cat ({ 2 })
# Sentence pair (2) source length 1 target length 1 alignment score : 0.1
oui
NULL ({ }) yes ({ 1 })
"""
JOINED = "the black cat ||| le chat noir ||| 0-0 1-2 2-1\nyes ||| oui ||| 0-0\n"


def format_conllu(*rows):
    lines = (f"{n}\t{word}\t_\t{tag}\t_\t_\t{head}\t_\t_\t_\n" for n, word, tag, head in rows)
    return f"# text = …\n{''.join(lines)}\n"


@pytest.mark.parametrize(
    "text",
    [
        "0-0 1-2 2-1\n0-0\n",
        "1-1 2-3 3-2\n1-1\n",
        "0-0 1p2 2?1\n0-0-S",
        "0-0 1-2-P 2-1\n0-0",
        A3,
        JOINED,
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_each_alignment_format(write, text, saved):
    corpus = read_corpus(write("s", SOURCE), write("t", TARGET), write("l", saved(text)))
    assert [pair.links for pair in corpus] == LINKS


@pytest.mark.parametrize("text", [A3, JOINED])
def test_a_file_that_holds_the_sentences_too(write, tmp_path, text):
    files = build_project([write("all", text)]).corpus
    corpus = files.read()
    assert (corpus[0].source[1], corpus[0].target[2], corpus.has_plain_links) == (
        "black",
        "noir",
        False,
    )
    corpus.write_links(tmp_path / "links")
    assert read_corpus(files.source, files.target, tmp_path / "links").pairs == corpus.pairs


def test_a3_of_the_other_direction_is_inverted(write):
    corpus = read_corpus(
        write("t", TARGET + "oui\n"),
        write("s", SOURCE + "yes sir\n"),
        write("l", A3 + "# Sentence pair (3)\noui\nNULL ({ }) yes ({ }) sir ({ 1 })\n"),
    )
    assert corpus[2].links == ((0, 1),)


@pytest.mark.parametrize("reverse", [False, True])
def test_links_are_written_as_they_were_read(write, tmp_path, reverse):
    text = "0-1 1p0\n\n"
    sides = write("s", "x y\n"), write("t", "(S (A a) (B b))\n")
    corpus = read_corpus(*sides, write("l", text), reverse_links=reverse)
    corpus.write_links(tmp_path / "out", reverse_links=reverse)
    assert (tmp_path / "out").read_text() == text


def test_a_failed_parse_takes_its_words_from_the_text(write):
    trees, links = write("s", "(())\n(S yes)\n"), write("l", "0-0\n0-0\n")
    corpus = read_corpus(trees, write("t", TARGET), links, sentences=write("w", SOURCE))
    assert (corpus[0].get_unusable_reason(), corpus[0].get_unusable_reason(True)) == (
        None,
        "failed parse",
    )


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        (
            '<tree label="NP"> <tree label="NN"> r&amp;d </tree> b </tree>\n',
            "(NP (NN r&d) b)",
        ),
        (
            format_conllu(
                ("1-2", "Im", "_", "_"),
                (1, "I", "PRON", 3),
                (2, "m", "AUX", 3),
                ("2.1", "gone", "VERB", "_"),
                (3, "here", "ADV", 0),
            ),
            "(ROOT (ADVP (PRON I) (AUX m) (ADV here)))",
        ),
        ('<tree label="S">\n  <tree label="A"> a </tree>\n</tree>\n', "(S (A a))"),
        ("# newdoc\n\n" + format_conllu((1, "a", "N", 0)), "(ROOT (N a))"),
        (
            format_conllu(
                (1, "talk", "N", 2), (2, "came", "V", 0), (3, "on", "P", 4), (4, "it", "N", 1)
            ),
            "(ROOT (VP (N talk) (V came) (NP (P on) (N it))))",
        ),
    ],
)
def test_each_tree_format(write, text, tree):
    assert list(map(str, read_trees(write("trees", text * 2)))) == [tree, tree]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            format_conllu((1, "a", "N", 0)) + format_conllu((1, "a", "N", 2), (2, "b", "N", 1)),
            ":5: .*cycle",
        ),
        (format_conllu((1, "a", "N", 7)), ":2: the head 7"),
        ('<tree label="A"> a </tree>\n<tree label="A"> a\n', ":2: .*XML"),
    ],
)
def test_a_bad_tree_names_its_line(write, text, message):
    with pytest.raises(InputError, match=message):
        read_trees(write("trees", text))


def test_an_empty_line_among_xml_trees_is_a_failed_parse(write):
    tree = '<tree label="S"> a </tree>\n'
    assert list(map(str, read_trees(write("t", f"{tree}\n{tree}")))) == ["(S a)", "None", "(S a)"]


def test_the_error_rate_is_nltks():
    rng = random.Random(0)
    for _ in range(30):
        predicted, sure, possible = (
            {divmod(n, 4) for n in rng.sample(range(16), 6)} for _ in range(3)
        )
        actual = agreement(
            [Alignment(tuple(predicted))],
            [Alignment(tuple(sure | possible), tuple(possible - sure))],
        )
        expected = alignment_error_rate(*map(NltkAlignment, (sure, predicted, sure | possible)))
        assert actual.error_rate == pytest.approx(expected)


@pytest.mark.parametrize("text", [A3, JOINED])
def test_trees_of_either_side_go_with_a_file_of_both(write, text):
    corpus = build_project(
        [write("trees", "(S le chat noir)\n(S oui)\n"), write("all", text)]
    ).corpus.read()
    assert corpus[0].target == ("the", "black", "cat") and corpus[0].links == LINKS[0]


def test_one_side_is_not_detected_as_a_bitext(write):
    source, links = write("s", SOURCE), write("l", "0-0\n0-0\n")
    with pytest.raises(InputError, match="only one side"):
        read_corpus(source, source, links)
    with pytest.raises(InputError, match=r"both:2: expected source"):
        build_project([write("both", "a ||| b\nc\n"), links]).corpus.read()
    with pytest.raises(InputError, match="s:1: the file must have the same words"):
        read_corpus(write("trees", "(S a)\n(())\n"), write("t", TARGET), links, sentences=source)


@pytest.mark.parametrize(
    ("links", "gold"),
    [("0-0 1-2\n", "1-1 2-3\n"), ("a b ||| x ||| 1-0\n", "x ||| a b ||| 0-1\n"), (A3, JOINED)],
)
def test_links_are_compared_from_one_base_and_direction(write, links, gold):
    assert compare_alignment_files(write("links", links), write("gold", gold)).error_rate == 0


def test_alignments_are_not_detected_as_text(write):
    with pytest.raises(InputError, match="contains word alignments"):
        read_corpus(write("s", SOURCE * 20), write("l", "0-0 1-2 2-1\n0-0\n" * 20))
