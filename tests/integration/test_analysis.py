import json
import re
import shutil
from collections import Counter
from dataclasses import replace

import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

from engine.core.errors import EspalierError, InputError
from engine.core.progress import ignore_progress
from engine.grammar import Edits, parse_grammar, parse_rule
from engine.search import Translator
from workbench.analysis import Diagnosis, SystemOutput, analyze, diagnose_sentence, read_outputs
from workbench.analysis.sentence_table import SentenceFilter, sort_sentences
from workbench.analysis.sentences import format_marked_words
from workbench.analysis.storage import StoredTranslations, read_translations, write_translations
from workbench.explaining import explain
from workbench.model import load_translator
from workbench.project import CorpusFiles, Decoding, read_project
from workbench.tasks.translation_tasks import translate_file
from workbench.training import train
from workbench.translation.file_translator import OutputRequest

SOURCES = ["wir tranken kakao", "er liest ein buch", "sie liest", "gut", "ein buch"]
REFERENCES = ["we drank cocoa", "he reads a book today", "she reads", "good", "a book"]
OUTPUTS = ["we drank kakao", "he read a book today", "she read", "good", ""]
BASELINES = ["we drank tea", "he read the book", "she reads", "good", "a book"]


@pytest.fixture(scope="module")
def analysis():
    return analyze(SystemOutput(OUTPUTS, REFERENCES, SOURCES), SystemOutput(BASELINES, REFERENCES))


@pytest.fixture(scope="module")
def project_directory(chinese, tmp_path_factory):
    corpus = CorpusFiles(*(chinese / f"train.{kind}" for kind in ("zh.trees", "en", "links")))
    train(corpus, directory := tmp_path_factory.mktemp("analysis") / "model")
    return directory


@pytest.fixture(scope="module")
def project(project_directory, chinese):
    decode = Decoding(chinese / "test.zh.trees", chinese / "test.en", "cube")
    return replace(read_project(project_directory), decode=decode)


def translate(project, edits=None, previous=None):
    edited = replace(project, model=replace(project.model, edits=edits or Edits()))
    return translate_file(edited, OutputRequest(2), previous, progress=ignore_progress)


def test_scores_and_significance_equal_sacrebleus(analysis):
    for sentence in analysis.sentences:
        for text, scores in (
            (sentence.output, sentence.scores),
            (sentence.baseline, sentence.baseline_scores),
        ):
            references = [sentence.reference]
            assert scores.chrf == sacrebleu.sentence_chrf(text, references).score
            assert scores.bleu == sacrebleu.sentence_bleu(text, references, tokenize="none").score
    for texts, scores in (OUTPUTS, analysis.scores), (BASELINES, analysis.baseline_scores):
        assert scores.bleu == sacrebleu.corpus_bleu(texts, [REFERENCES], tokenize="none").score
        assert scores.chrf == sacrebleu.corpus_chrf(texts, [REFERENCES]).score
    metrics = {"BLEU": sacrebleu.BLEU(tokenize="none")}
    expected = PairedTest([("a", BASELINES), ("b", OUTPUTS)], metrics, [REFERENCES], "bs")()[1]
    assert analysis.significance.p_value == expected["BLEU"][1].p_value
    gains = [sentence.gain for sentence in analysis.sentences]
    assert [gain > 0 for gain in gains] == [False, True, False, False, False]
    assert analysis.list_headline_fields()[2:] == ["1 better", "3 worse", "1 same"]


def test_differences_and_unknown_words_are_marked(analysis):
    first, second, *_ = analysis.sentences
    assert format_marked_words(second.mark_changes()) == "he read [-the-] {+a+} book {+today+}"
    assert format_marked_words(first.mark_source()) == "wir tranken <?kakao?>"
    assert [word for word, mark in second.mark_reference() if mark == "missing"] == ["reads"]
    assert [item.cause for item in analysis.sentences] == ["unknown", None, None, "correct", None]


def test_summaries_count_errors_and_list_their_sentences(analysis):
    frequencies, lengths, ngrams = analysis.summaries.values()
    # The references have "reads", "a" and "book" twice each, and the output has 2 of these 6 words.
    row = frequencies.report.records[2]
    assert (row["frequency"], row["words"], row["precision"], row["f1"]) == ("2", 6, 100, 50)
    assert frequencies.sentence_indices[2] == [1, 2, 4]
    assert lengths.sentence_indices == [[0, 2, 3, 4], [1]]
    expected = sacrebleu.corpus_chrf(OUTPUTS[1:2], [REFERENCES[1:2]]).score
    assert lengths.report.records[1]["chrf"] == pytest.approx(expected)
    assert dict(zip(ngrams.row_labels, ngrams.sentence_indices, strict=True)) == {
        "spurious “read”": [1, 2],
        "missing “reads”": [1, 2],
    }
    trained = analyze(SystemOutput(OUTPUTS, REFERENCES), training_frequencies=Counter(reads=12))
    assert trained.summaries["frequencies"].report.table.rows[1][:4] == ["10–99", "2", "", "0.0"]


def test_rules_rank_by_their_errors():
    swap = "S -> [A] [B] ||| [B] [A]"
    good, bad, reordering = ("good", ("he",)), ("bad", ("read",)), (swap, ())
    copy = "S -> [A] [B] ||| [A] [B]", ()
    uses = {0: (), 1: (good, good, bad), 2: (bad, reordering, copy), 3: (), 4: (reordering, copy)}
    diagnoses = {index: Diagnosis("model", (), rules) for index, rules in uses.items()}
    summary = analyze(SystemOutput(OUTPUTS, REFERENCES, diagnoses=diagnoses)).summaries["rules"]
    rows = {row["rule"]: (row["uses"], row["errors"]) for row in summary.report.records}
    assert rows == {"bad": (2, 2), swap: (2, None)}
    assert sorted(summary.sentence_indices) == [[1, 2], [2, 4]]


def test_sentences_sort_and_filter(analysis):
    def list_indices(sentences):
        return [sentence.sentence_index for sentence in sentences]

    assert list_indices(sort_sentences(analysis.sentences, "chrf"))[::4] == [4, 3]
    # An unchanged sentence has no gain, and comes last in either direction.
    assert list_indices(sort_sentences(analysis.sentences, "gain", descending=True))[::4] == [1, 3]
    assert list_indices(SentenceFilter("changed", "BUCH").apply(analysis.sentences)) == [1, 4]
    assert list_indices(SentenceFilter("correct", "", {0, 3}).apply(analysis.sentences)) == [3]


def test_outputs_are_compared_on_their_common_prefix_only():
    output = SystemOutput(OUTPUTS, REFERENCES, SOURCES)
    prefix = SystemOutput(BASELINES[:2], REFERENCES[:2], SOURCES[:2])
    analysis = analyze(output, prefix)
    assert len(analysis.sentences) == 2 and "first 2 sentences" in analysis.notes[0]
    with pytest.raises(EspalierError, match="different test sets: sentence 1 differs"):
        analyze(output, replace(prefix, sources=SOURCES[1:3]))
    with pytest.raises(EspalierError, match="5 sentences, but the number of references is 2"):
        analyze(SystemOutput(OUTPUTS, REFERENCES[:2]))


@pytest.mark.parametrize(
    ("source", "output", "reference", "expected"),
    [
        ("a", "x", "x", Diagnosis("correct", (), (("X -> a ||| x", ("x",)),))),
        ("a", "x", "y", "model"),
        ("a", "x", "z", "unreachable"),
        ("q", "q", "z", Diagnosis("unknown", ("q",))),
        ("a q", "x q", "y q", "model"),  # The reference copies the unknown word too.
        (None, "", "x", Diagnosis("failed")),
        ("a", "another system's output", "x", None),
    ],
)
def test_each_cause(source, output, reference, expected):
    grammar = parse_grammar("%origin imported\nX -> a ||| x ||| f=-1\nX -> a ||| y ||| f=-2")
    translator = Translator(grammar, weights={"f": 1, "unk": -10, "glue": 0})
    diagnosis = diagnose_sentence(translator, source, output, reference)
    assert (diagnosis.cause if isinstance(expected, str) else diagnosis) == expected


def test_causes_agree_with_explain(project):
    run, translator = translate(project), load_translator(project.model)
    causes = Counter()
    for source, wide_output in zip(run.input_texts, run.outcomes.texts, strict=True):
        output = translator.translate(source, "incremental", 1).text
        cause = diagnose_sentence(translator, source, output, wide_output, "incremental", 1).cause
        verdict = explain(translator, source, wide_output, "incremental", 1).verdict
        assert cause == verdict.replace("found", "correct")
        causes[cause] += 1
    assert causes["search"] and causes["correct"]


def test_a_rule_edit_retranslates_only_the_sentences_with_its_words(project):
    first = translate(project)
    translator = load_translator(project.model)
    rules = [rule for _, rule, _ in translator.translate(first.input_texts[0]).applications]
    edits = Edits().disabling(next(rule for rule in rules if rule.source.words))
    incremental, complete = translate(project, edits, first), translate(project, edits)
    assert list(incremental.outcomes) == list(complete.outcomes) != list(first.outcomes)
    assert int(re.search(r"apply to (\d+) of 20", incremental.warnings[0])[1]) < 20
    assert list(translate(project, Edits(), incremental).outcomes) == list(first.outcomes)
    reweighted = Edits({"lm": 0.01})
    assert list(translate(project, reweighted, first).outcomes) == list(
        translate(project, reweighted).outcomes
    )


def test_stored_translations_round_trip_with_fixed_keys(project, tmp_path):
    edits = Edits({"lm": 0.3}).adding(parse_rule("(NN 茶) ||| cocoa ||| egfp=0.5"))
    latest, baseline = translate(project, edits), translate(project)
    latest.diagnoses[0] = Diagnosis("model", ("a",), (("rule", ("b",)),))
    write_translations(StoredTranslations(latest, baseline), tmp_path / "runs")
    for actual, expected in zip(
        read_translations(tmp_path / "runs"), (latest, baseline), strict=True
    ):
        assert list(actual.outcomes) == list(expected.outcomes)
        for name in "settings", "request", "model", "input_texts", "references", "diagnoses":
            assert getattr(actual, name) == getattr(expected, name)
    restored = read_translations(tmp_path / "runs").latest.restore_project(project)
    assert restored.model.edits == edits and latest.find_difference(project) == "edits"

    path = tmp_path / "runs" / "translations.json"
    document = json.loads(text := path.read_text(encoding="utf-8"))
    run = document["latest"]
    sentence = run["sentences"][0]
    objects = (
        document,
        run,
        run["model"],
        sentence,
        sentence["translations"][0],
        sentence["diagnosis"],
    )
    assert [" ".join(item) for item in objects] == [
        "format latest baseline",
        "started seconds decode nbest unique model fingerprint references sentences",
        "weights edited_weights added disabled",
        "words text translations problem diagnosis",
        "text score features tree",
        "cause unknown_words rules",
    ]
    for old, new, message in (
        ('"format": 1', '"format": 2', "upgrade"),
        ('"cube"', '"sphere"', "damaged"),
        ('"problem"', '"error"', "damaged"),
    ):
        path.write_text(text.replace(old, new), encoding="utf-8")
        with pytest.raises(InputError, match=message):
            read_translations(path.parent)


def test_a_run_stays_current_if_its_files_move_but_not_if_they_change(
    project, project_directory, tmp_path
):
    run = translate(project)
    moved = read_project(shutil.copytree(project_directory, tmp_path / "moved"))
    moved = replace(moved, decode=project.decode)
    assert run.find_difference(moved) is None
    assert (
        run.find_difference(replace(moved, decode=Decoding(decoder="cube", beam=2)))
        == "search settings"
    )
    moved.model.weights.write_text(moved.model.weights.read_text() + "extra=1\n")
    assert run.find_difference(moved) == "model" and run.restore_project(moved) is None


def test_files_with_a_bom_crlf_and_blank_lines_stay_parallel(write):
    output, references = write("out", "\ufeffa  b\r\n\r\n\r\n"), write("ref", "a b\nc\nd")
    [result] = read_outputs([output], references)
    assert (result.texts, result.references) == (["a b", "", ""], ["a b", "c", "d"])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"out": "a\nb\n", "ref": "a\n"}, r"ref:1: the file ends after 1 entries, but .*out has 2"),
        ({"out": b"a\n\xff\n", "ref": "a\nb\n"}, "out:2: .* not UTF-8"),
        ({"out": "", "ref": ""}, "ref: the file contains no references"),
        ({"ref": "a\n"}, "out: cannot read"),
    ],
)
def test_bad_files_are_named(write, tmp_path, files, message):
    for name, content in files.items():
        write(name, content)
    with pytest.raises(InputError, match=message):
        read_outputs([tmp_path / "out"], tmp_path / "ref")


def test_the_command_writes_each_format(run_command, write, tmp_path):
    markup = '<script>alert("x")</script>'
    for name, lines in {"out": OUTPUTS, "ref": REFERENCES, "<old>": BASELINES}.items():
        write(name, "\n".join([*lines, markup + name[:1], markup + name[:1]]) + "\n")
    command = "analyze", "out", "--reference", "ref", "--baseline", "<old>"
    records = list(map(json.loads, run_command(*command, "--format", "jsonl").out.splitlines()))
    assert " ".join(records[0]) == (
        "sentence source reference output chrf bleu unknown_words cause "
        "baseline baseline_chrf baseline_bleu chrf_gain"
    )
    assert [record["sentence"] for record in records] == list(range(7))
    expected = sacrebleu.sentence_chrf(OUTPUTS[0], REFERENCES[:1]).score
    assert records[0]["chrf"] == pytest.approx(expected)
    text = run_command(*command, "--sort", "gain", "--limit", "1").out
    assert "paired bootstrap" in text and text.endswith("[-a book-]\n")
    run_command(*command, "-o", "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<script>") == 1 and "<old>" not in page
    assert "<del>tea</del> <ins>kakao</ins>" in page
    with pytest.raises(InputError, match="also an input"):
        run_command(*command, "-o", "<old>")
    with pytest.raises(EspalierError, match="needs the input"):
        run_command(*command, "--grammar", "out")


def test_the_command_diagnoses_only_what_its_model_produces(
    run_command, write, project, project_directory
):
    texts = translate(project).outcomes.texts
    write("out", "\n".join(["another translation", *texts[1:]]) + "\n")
    result = run_command(
        *("analyze", "out", "--reference", project.decode.references, "--format", "jsonl"),
        *("--source", project.decode.input, "--project", project_directory),
        *("--decoder", "cube", "--jobs", "1"),
    )
    causes = [json.loads(line)["cause"] for line in result.out.splitlines()]
    assert causes[0] is None and all(causes[1:])
    assert "1 sentence not explained by the model" in result.err


def test_a_word_of_the_target_side_alone_is_unknown_in_the_source():
    translator = Translator(parse_grammar("S -> a ||| tea"))
    assert diagnose_sentence(translator, ["tea"], "", "x")[:2] == ("unknown", ("tea",))
    assert diagnose_sentence(translator, None, "", "").cause == "correct"
