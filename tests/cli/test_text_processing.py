"""A system that is trained on ordinary text, in the commands and in Python."""

import json
import pickle

import pytest
import sacrebleu

from engine.core.errors import EspalierError
from engine.core.files import read_lines, write_lines
from engine.extract import PhraseSettings
from engine.grammar import parse_grammar
from engine.search import Translator
from engine.search.text_codec import TextCodec
from engine.text import TextOptions, TextProcessing
from workbench.model import load_translator
from workbench.packing import pack_project
from workbench.project import CorpusFiles, read_project
from workbench.training import train
from workbench.tuning import Tuning, tune

SUBJECTS = {"我": "I", "他们": "They", "我们": "We"}
DRINKS = {"茶": "tea", "水": "water", "咖啡": "coffee", "花": "flowers", "比": "ratios"}


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("text")
    pairs = [
        (f"{subject}喜欢{drink}。", f"{SUBJECTS[subject]} like {DRINKS[drink]}.")
        for subject in SUBJECTS
        for drink in DRINKS
    ]
    pairs += [(f"{drink}很好。", f"{DRINKS[drink].title()} is good.") for drink in DRINKS]
    for name, lines in zip(("zh", "en"), zip(*pairs * 3, strict=True), strict=True):
        write_lines(directory / name, lines)
    write_lines(directory / "input", ["茶很好。", "我们喜欢咖啡。"])
    write_lines(directory / "references", ["Tea is good.", "We like coffee."])
    files = CorpusFiles(directory / "zh", directory / "en")
    trained = train(files, directory / "model", PhraseSettings(), jobs=1)
    assert "the source text was segmented with jieba (zh)" in trained.notes
    return directory


def test_python_takes_and_gives_ordinary_text(directory):
    translator = load_translator(read_project(directory / "model").model)
    best = pickle.loads(pickle.dumps(translator)).translate("茶很好。")
    assert (best.text, best.words) == ("Tea is good.", ("tea", "is", "good", "."))
    assert translator.translate("我喜欢iPhone。").text == "I like iPhone."
    assert translator.read_input("我喜欢花比。") == ("我", "喜欢", "花", "比", "。")


def test_an_inverted_packed_project_swaps_the_processing(directory, tmp_path):
    pack_project(directory / "model", tmp_path / "packed")
    model = read_project(tmp_path / "packed").model.inverted()
    assert model.source_text.truecase_model == tmp_path / "packed" / "target.truecase"
    assert load_translator(model).translate("Tea is good.").text == "茶很好。"


def test_retraining_keeps_the_processing(directory, tmp_path):
    corpus = read_project(directory / "model").corpus
    model = train(corpus, tmp_path / "again", PhraseSettings(), jobs=1).project.model
    assert load_translator(model).translate("茶很好。").text == "Tea is good."
    with pytest.raises(EspalierError, match="train from the original files"):
        train(corpus, tmp_path / "other", target_text=TextOptions(casing="lower"))


def test_commands_process_inputs_and_references(directory, run_command, tmp_path):
    source, references = directory / "input", directory / "references"
    model = "--project", directory / "model", "--jobs", 1
    run_command("decode", source, *model, "-o", "output")
    assert read_lines(tmp_path / "output") == read_lines(references)
    tokens = run_command("decode", source, *model, "--tokens").out
    assert tokens == run_command("tokenize", references, *model, "--target").out
    assert tokens.startswith("tea is good .\n")
    scores = json.loads(run_command("score", "output", references, "--json").out)
    assert round(scores["bleu"]) == 100 and "tok:13a" in scores["bleu_signature"]
    assert "tok:zh" in run_command("score", source, source).out
    tuning = run_command("tune", source, references, *model, "--iterations", 1)
    assert "iteration 0: BLEU 100.00" in tuning.err
    lines = run_command(
        "explain", source, "--want", references, *model, "--format", "jsonl"
    ).out.splitlines()
    assert [json.loads(line)["verdict"] for line in lines] == ["found", "found"]


def test_tuning_scores_ordinary_text_as_sacrebleu_does():
    grammar = parse_grammar("S -> a ||| it 's a very good day .")
    codec = TextCodec(grammar, target=TextProcessing("en", "moses", "lower"))
    reference = "It's a very good day for us."
    [first] = tune(Translator(grammar, codec=codec), ["a"], [[reference]], Tuning(iterations=0))
    expected = sacrebleu.corpus_bleu(["It's a very good day."], [[reference]]).score
    assert first.bleu == pytest.approx(expected)
