"""Other toolkits' systems and weights give those toolkits' scores, and are never changed."""

import pickle
import shutil
from math import log

import pytest

from engine.core.errors import EspalierError, InputError
from engine.core.escapes import unescape_moses
from engine.features import read_reordering_table
from engine.grammar import parse_grammar, read_weights
from engine.lm import read_language_model
from engine.search import Translator
from support import toolkit_systems as systems
from support.toolkit_systems import read_tree, write_system
from workbench.model import load_translator
from workbench.project import read_project
from workbench.systems import UnsupportedError

LN_10 = log(10)


def load_system(path, without=()):
    project = read_project(path, without)
    translator = load_translator(project.model, parsing=project.decode.parsing)
    return lambda source: translator.translate(source, project.decode.decoder, project.decode.beam)


def edit_configuration(files, old, new):
    name, text = next(iter(files.items()))
    assert old in text
    return files | {name: text.replace(old, new)}


@pytest.mark.parametrize(
    ("files", "source", "expected_text", "expected_score"),
    [
        (
            systems.MOSES_PHRASES,
            "a &apos;b &quot;",
            "x 's \"",
            -100 + 0.5 * 3 + 0.25 * 3 + log(0.5) + 2 * log(0.25) + 0.5 * LN_10 * -5.5,
        ),
        (systems.MOSES_CHART, "a b", "y x", -0.5 * 4 + log(0.125) - 2 * log(2) + LN_10 * -4),
        (  # The span limit keeps the second b out of a rule.
            systems.MOSES_CHART,
            "a b b",
            "y x b",
            -100 - 0.5 * 5 + log(0.125) - 4 * log(2) + LN_10 * -7,
        ),
        (systems.CDEC, "a q ||| a reference", "x q", 1 + 0.5 - 5 - 2 - 2 / LN_10 - 0.5 - 4),
        (systems.JOSHUA, '<seg id="7">a y</seg>', "x y_OOV", -5 - 1.5 + 4 - 100 - 4 / LN_10),
        (systems.TRAVATAR, "(S (N a) (N q) (N a))", "q x x", 4 - 2 * 2 + 1.5 * -6 - 3 * 2),
    ],
)
def test_a_system_has_its_toolkits_score(files, source, expected_text, expected_score, tmp_path):
    best = load_system(write_system(tmp_path, files).parent)(source)
    assert sorted(best.words) == sorted(expected_text.split())  # The unigram model allows ties.
    assert best.score == pytest.approx(expected_score, abs=1e-5)


def test_the_labels_of_unknown_words_have_their_probabilities(tmp_path):
    files = edit_configuration(systems.MOSES_CHART, "[feature]", "[unknown-lhs]\nlabels\n[feature]")
    best = load_system(write_system(tmp_path, files | {"labels": "X 0.25\nY 0.75\n"}))("q")
    assert best.features["UnknownWordPenalty0"] == pytest.approx(log(0.25))


def test_joshuas_stack_search_counts_the_jump_to_the_end(tmp_path):
    configuration = (
        "tm = moses pt 0 table\nfeature-function = Distortion\nDistortion -1\ntm_pt_0 1\n"
    )
    files = {"config": configuration, "table": "a ||| x ||| 1\nb ||| y ||| 1\n"}
    assert load_system(write_system(tmp_path, files))("a b").features["Distortion"] == -4


def test_berkeleylm_adds_no_backoff_for_an_unknown_word(tmp_path):
    lm = systems.LM.replace("-3.0\t<unk>\t0\n", "").replace("1=6", "1=5").replace("x\t0", "x\t-0.5")
    files = edit_configuration(systems.JOSHUA, "kenlm", "berkeleylm") | {"lm.arpa": lm}
    assert load_system(write_system(tmp_path, files))("a q").features["lm_0"] == pytest.approx(-102)


def test_what_is_unsupported_is_refused_at_once_and_may_be_omitted(tmp_path, run_command, write):
    additions = (
        "[xml-input]\nexclusive\n[threads]\n4\n[feature]\nOpSequenceModel name=OSM0 path=osm\n"
        "LexicalReordering num-features=6 type=hier-msd-bidirectional-fe path=hier\n[weight]\n"
        "OSM0= 1 1\n[feature]"
    )
    path = write_system(
        tmp_path / "s", edit_configuration(systems.MOSES_PHRASES, "[feature]", additions)
    )
    with pytest.raises(UnsupportedError) as error:
        load_system(path)
    names = [item.name for item in pickle.loads(pickle.dumps(error.value)).unsupported]
    assert names == ["xml-input", "OSM0", "LexicalReordering0"]
    with pytest.raises(UnsupportedError, match=r"OSM0 \(line 10\)"):
        load_system(path, names[:1])
    with pytest.raises(EspalierError, match="got 'OSM'"):
        read_project(path, ["OSM"])
    run_command("edit", path, "--without", ",".join(names), "--save-as", "mine.toml")
    assert run_command("decode", write("input", "a\n"), "--project", "mine.toml").out == "x\n"


def test_going_without_factors_keeps_the_first(tmp_path):
    files = edit_configuration(systems.MOSES_PHRASES, "features=2", "features=2 output-factor=0,1")
    path = write_system(tmp_path, files | {"table": "a ||| x|NN ||| 1 1\n"})
    assert load_system(path, ["factors"])("a").text == "x"
    with pytest.raises(InputError, match=r"x\|NN has factors"):
        parse_grammar("a ||| x|NN ||| 1 1")


def test_a_missing_file_can_be_located(tmp_path, run_command, write):
    path, source = write_system(tmp_path / "s", systems.CDEC), write("input", "a\n")
    moved = (tmp_path / "s/rules").rename(write_system(tmp_path, {"elsewhere/rules": ""}))
    with pytest.raises(InputError, match=r"ini:2: cannot find .*rules"):
        load_system(path)
    assert run_command("decode", source, "--project", path, "--locate", moved).out == "x\n"


def test_no_command_changes_a_system(tmp_path, run_command, write):
    path = write_system(directory := tmp_path / "s", systems.CDEC)
    before, source = read_tree(directory), write("input", "a a a a\n")
    tune = "tune", source, write("references", "x x x x\n"), "--save", "--jobs", 1, "--project"
    for arguments in (
        ("edit", directory, "--weight", "F=2"),
        (*tune, path),
        ("decode", source, "--project", directory, "-o", directory / "rules"),
    ):
        with pytest.raises(EspalierError, match=r"never changed|also an input"):
            run_command(*arguments)
    run_command("experiment", source, "--system", directory, "--jobs", 1)
    run_command("edit", path, "--weight", "LanguageModel=2", "--save-as", "mine.toml")
    run_command(*tune, "mine.toml")
    assert read_project("mine.toml").model.weights == tmp_path / "mine.tuned.weights"
    assert read_tree(directory) == before


def test_a_sentence_has_its_own_grammars_even_after_packing(tmp_path, run_command, write):
    lines = '<seg id="0" grammar="/old/own/0">a b</seg>\n<seg id="1">a b</seg>\n'
    files = systems.CDEC | {"own/0": "[X] ||| b ||| y ||| G=1\n", "input": lines}
    write_system(tmp_path / "s", files)
    write("mine.toml", 'format = 1\n[model]\nsystem = "s/cdec.ini"\n[decode]\ninput = "s/input"\n')
    expected = run_command("decode", "s/input", "--project", "s", "--format", "nbest").out
    assert [line.split(" ||| ")[1] for line in expected.splitlines()] == ["x y", "x b"]
    assert "the whole sentence" in run_command("trace", "s/input", "--project", "s").out
    run_command("pack", "mine.toml", "-o", "packed")
    shutil.rmtree(tmp_path / "s")
    arguments = "decode", "packed/input", "--project", "packed", "--format", "nbest"
    assert run_command(*arguments).out == expected


@pytest.mark.parametrize(
    ("rules", "weights", "expected_score"),
    [
        (
            "a ||| &apos;s ||| 0.5 0.25",
            "[weight]\nTranslationModel0= 1 2\nLM0= 0.5\nWordPenalty0= 3\nPhrasePenalty0= 1\n",
            log(0.5) + 2 * log(0.25) + 0.5 * LN_10 * -1.5 - 3 + 1,
        ),
        (
            "[X] ||| a ||| z ||| F=1 Glue=1",
            "F 1\nGlue 2\nLanguageModel 1\nLanguageModel_OOV 3\nWordPenalty 1\nArity_0 5\n",
            1 + 2 - 4 + 3 - 1 / LN_10 + 5,
        ),
        ("[X] ||| a ||| x ||| 2", "tm_pt_0 3\nlm_0 2\nOOVPenalty 1\nPhrasePenalty 7\n", -6 - 4 + 7),
    ],
)
def test_a_toolkits_weights_activate_the_features_they_name(rules, weights, expected_score, write):
    lm = read_language_model(write("lm", systems.LM))
    translator = Translator(parse_grammar(rules), lm, read_weights(write("weights", weights)))
    assert translator.translate("a").score == pytest.approx(expected_score, abs=1e-5)


def test_grammars_and_language_models_may_repeat(run_command, write):
    grammars = write("first", "a ||| x ||| 1\n"), write("second", "&apos;b ||| y ||| 1\n")
    lm, source = write("lm", systems.LM), write("input", "a &apos;b\n")
    options = "--grammar", grammars[0], "--grammar", grammars[1], "--lm", lm, "--lm", lm
    output = run_command("decode", source, *options, "--format", "nbest")
    assert "||| x y |||" in output.out
    assert "lm2=-4 " in output.out


def test_a_moses_system_with_reordering_has_the_scores_of_moses2(shared):
    directory = shared / "reference/moses-reordering"
    sources = (directory / "input").read_text("utf-8").splitlines()[:12]
    rows = (directory / "expected.tsv").read_text("utf-8").splitlines()[1:]
    for best, row in zip(map(load_system(directory), sources), rows, strict=False):
        score, text, _ = row.split("\t")
        assert best.text == unescape_moses(text)
        assert best.score == pytest.approx(float(score), abs=0.005)


def test_an_empty_configuration_or_reordering_table_is_refused(write):
    with pytest.raises(InputError, match=r"joshua.config: the configuration has no settings"):
        read_project(write("joshua.config", "# comment\n"))
    with pytest.raises(InputError, match="contains no phrase pairs"):
        read_reordering_table(write("table", "\n"))
