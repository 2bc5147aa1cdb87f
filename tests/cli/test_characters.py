"""Character-level systems: their tokens, their training and their scores."""

import json
import random
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.errors import EspalierError
from engine.core.files import normalize_text, split_tokens
from engine.grammar import read_grammar
from engine.text import TextOptions, TextProcessing
from engine.text.characters import restore_case
from workbench.analysis import SystemOutput, analyze
from workbench.evaluation import compute_edit_scores
from workbench.model import load_translator
from workbench.project import CorpusFiles, DataSettings, examples, read_project
from workbench.training import train

EXAMPLE = examples.EXAMPLES_DIRECTORY / "old-spelling"
CHARACTERS = TextProcessing(tokenizer="characters")


@given(st.text("aAſ▁ \u00a0\u2003\u0364\u0301U+2581(<|", max_size=12))
def test_any_text_survives_tokenization(text):
    text = " ".join(split_tokens(normalize_text(f"x{text}")))
    tokens = CHARACTERS.tokenize(text)
    assert CHARACTERS.detokenize(tokens) == text
    assert tuple(" ".join(tokens).split()) == tokens == CHARACTERS.tokenize(" ".join(tokens))


@pytest.mark.parametrize(
    ("text", "source", "expected"),
    [
        ("und ihr", "Hvnd JHR", "Und IHR"),
        ("„und“ a", "„Vnd“ A", "„Und“ A"),
        ("und demselben haus", "vnd dem ſelben Hauß", "und demselben Haus"),
        ("", "Vnd Jhr", ""),
    ],
)
def test_capitals_are_restored(text, source, expected):
    assert restore_case(text, source) == expected


def test_the_example_is_what_training_gives(espalier, tmp_path):
    corpus = "--source", EXAMPLE / "train.old", "--target", EXAMPLE / "train.modern"
    options = "--unit", "character", "--max-length", 4, "--order", 4, "-o", tmp_path / "system"
    assert "not tuned" in espalier("train", *corpus, *options).stderr
    grammars = tmp_path / "system/grammar.compiled", EXAMPLE / "grammar.txt"
    actual, expected = ({(r.source, r.target) for r in read_grammar(path)} for path in grammars)
    assert actual == expected
    lines = "vnnd\nVnnd  ZUTHUN\n\n(1543) ▁ Ωq\u0364\u00a0¶\n" + unicodedata.normalize(
        "NFD", "thür\n"
    )
    output = espalier("decode", "-", "--project", tmp_path / "system", stdin=lines).stdout
    assert output == "und\nUnd ZU TUN\n\n(1543) ▁ Ωq\u0364\u00a0¶\ntür\n"


def create_sentences(rng, count, length):
    """Return transliterations of Cyrillic, in which one letter depends on the next."""
    words = ("".join(rng.choices("абесшт", k=rng.randint(2, 5))) for _ in range(count * length))
    sources = [" ".join(next(words) for _ in range(length)) for _ in range(count)]
    table = str.maketrans({"а": "a", "б": "b", "е": "e", "с": "s", "ш": "sh", "т": "t"})
    return sources, [source.replace("се", "cе").translate(table) for source in sources]


@pytest.mark.parametrize(("length", "metric"), [(1, "accuracy"), (4, "100 - WER")])
def test_training_tunes_and_transliterates(write, tmp_path, length, metric):
    rng = random.Random(0)
    sides = create_sentences(rng, 1000 // length, length)
    files = CorpusFiles(
        *(write(name, "\n".join(side)) for name, side in zip("st", sides, strict=True))
    )
    data = DataSettings(lm_texts=(write("words", "tat\nbasta\n"),))
    trained = train(files, tmp_path / "system", unit="character", data=data, jobs=1)
    assert any(
        f"tuned on {200 // length} held-out pairs, whose {metric}" in n for n in trained.notes
    )
    project = trained.project
    assert (project.decode.distortion_limit, project.training.order) == (0, 6)
    words = project.model.target_text.word_list.read_text().split()
    assert set(words) == {*" ".join(sides[1]).split(), "tat", "basta"}
    translator = load_translator(project.model, parsing=project.decode.parsing)
    sources, references = create_sentences(rng, 40 // length, length)
    outputs = [translator.translate(source).text for source in sources]
    assert compute_edit_scores(outputs, [references]).wer <= 10


def test_retraining_keeps_the_unit_until_another_is_given(espalier, tmp_path):
    files = CorpusFiles(EXAMPLE / "train.old", EXAMPLE / "train.modern")
    first = train(files, tmp_path / "system", unit="character", jobs=1).project
    espalier("train", "--project", tmp_path / "system", "-o", tmp_path / "system", "--overwrite")
    assert read_project(tmp_path / "system") == first
    project = train(files, tmp_path / "system", overwrite=True, jobs=1).project
    assert (project.decode.distortion_limit, project.model.target_text.word_list) == (None, None)
    with pytest.raises(EspalierError, match="casing must be keep, got lower"):
        train(files, tmp_path / "other", unit="character", source_text=TextOptions(casing="lower"))


def test_score_reports_accuracy_and_error_rates(espalier, write):
    files = write("output", "und\nzutun\nvns\nihr\n"), write("expected", "und\nzu tun\nuns\nihr\n")
    scores = json.loads(espalier("score", *files, "--json").stdout)
    assert [scores[key] for key in ("accuracy", "wer", "cer")] == pytest.approx([50, 60, 200 / 15])


def test_an_analysis_of_characters_compares_words():
    def create_output(*texts):
        sides = texts, ["und", "uns"], ["vnd", "vns"]
        return SystemOutput(*(list(map(CHARACTERS.prepare_line, side)) for side in sides))

    analysis = analyze(create_output("und", "uns"), create_output("und", "vns"))
    assert analysis.list_headline_fields()[:3] == [
        "Accuracy 50.00% → 100.00%",
        "CER 16.67% → 0.00%",
        "1 better",
    ]
    assert analysis.sentences[1][1:5] == ("vns", "uns", "uns", "vns")


def test_only_whole_word_rules_delete_punctuation_that_is_normally_preserved(write, tmp_path):
    pairs = [("vnd", "und"), ("(ab", "uab"), ("a.", "a."), ("b.", "b."), ("d.", "d.")]
    pairs += [("nd.", "nd"), ("dn.", "dnb"), ("a'b", "ab"), ("b'a", "ba")]
    source, target = ("\n".join(side) + "\n" for side in zip(*pairs, strict=True))
    files = CorpusFiles(write("old", source), write("modern", target))
    train(files, tmp_path / "system", unit="character")
    translator = load_translator(read_project(tmp_path / "system").model)
    actual = [translator.translate(word).text for word in ("(vnd", "vnd.", "dn.", "a'b'a")]
    assert actual == ["(und", "und.", "dnb", "aba"]
