import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import sacrebleu
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMessageBox

from engine.grammar.typesetting import typeset_rule
from workbench.experiments import storage
from workbench.project import Decoding, examples, read_project, write_project


def open_project(user, path, view_id):
    user.drop(path)
    return user.show_view(view_id)


def trigger_action(user, action):
    assert action.isEnabled()
    action.trigger()
    user.wait()


def accept_dialog(user):
    user.click(user.get_dialog().go)
    user.wait()


def close_message(user):
    text = user.get_dialog(QMessageBox).text()
    user.answer("OK")
    return text


def get_decoded_text(user):
    assert user.search.isVisible()
    return user.result.best.text


@pytest.fixture
def project_directory(chinese_systems, chinese, tmp_path):
    directory = shutil.copytree(chinese_systems / "trees", tmp_path / "trees")
    references = (chinese / "test.en").read_text("utf-8").replace("tea", "cocoa", 1)
    (directory / "references").write_text(references, "utf-8")
    decode = Decoding(chinese / "test.zh.trees", directory / "references")
    write_project(replace(read_project(directory), decode=decode), directory)
    return directory


def test_from_the_worst_sentence_to_a_measured_fix_that_survives_reopening(
    user, project_directory, tmp_path
):
    open_project(user, project_directory, "test_set")
    session, view, mode = user.session, user.views["test_set"], user.views["test_set"].sentences
    assert "Score the test set" in view.hint.text()
    user.trigger("results.rescore")
    old_texts, references = (
        session.translation.result.outcomes.texts,
        session.input_state.references,
    )
    bleu = sacrebleu.corpus_bleu(old_texts, [references], tokenize="none").score
    assert view.headline.text().startswith(f"BLEU {bleu:.2f} ·")
    assert all(sentence.cause for sentence in mode.table.sentences)
    assert session.translation.get_baseline_output(0) is None

    header = mode.table.horizontalHeader()
    user.click(header.viewport(), QPoint(header.sectionViewportPosition(1) + 15, 5))
    chrfs = [sentence.scores.chrf for sentence in mode.table.sentences]
    assert chrfs == sorted(chrfs) and mode.table.selected_sentence.scores.chrf == chrfs[0]
    user.click_tab(mode.categories, "Unreachable 1")
    index = mode.table.selected_sentence.sentence_index
    trigger_action(user, mode.details.add_rules)
    # The language model has never seen "cocoa", so no single weight makes the decoder output it.
    assert not mode.details.change_weight.isEnabled()
    change = mode.details.explanation.change
    session.edits.set_weight(change.feature, change.beyond)
    user.wait()
    assert view.bar.status.text() == "Stale: the edits changed"
    assert session.translation.get_baseline_output(index) == old_texts[index]

    user.trigger("results.rescore")
    mode.show_category("changed")
    new_texts = session.translation.result.outcomes.texts
    changed = [n for n, text in enumerate(new_texts) if text != old_texts[n]]
    assert sorted(item.sentence_index for item in mode.table.sentences) == changed != []
    assert view.bar.baseline_box.currentText() == "Before my edits"
    assert f"BLEU {bleu:.2f} →" in (headline := view.headline.text())
    view.export.trigger()
    user.pick_file(None, tmp_path / "changed.jsonl")
    records = map(json.loads, (tmp_path / "changed.jsonl").read_text("utf-8").splitlines())
    assert sorted(record["sentence"] for record in records) == changed
    index = mode.table.selected_sentence.sentence_index
    trigger_action(user, mode.details.open_output)
    assert get_decoded_text(user) == new_texts[index]

    session.save_project(session.file)
    user.wait()
    open_project(user, project_directory, "test_set")
    assert session.translation.is_current and view.headline.text() == headline
    assert session.translation.get_baseline_output(index) == old_texts[index]
    assert len(mode.table.sentences) == len(references)

    # A summary's row leads to its sentences, where its rule can be disabled.
    view.modes.setCurrentWidget(rules := view.summaries["rules"])
    user.click_row(rules.table, 0)
    assert view.modes.currentWidget() is mode
    indices = sorted(sentence.sentence_index for sentence in mode.table.sentences)
    assert indices == rules.summary.sentence_indices[0]
    trigger_action(user, mode.disable_rule)
    [disabled_rule] = session.edits.current.disabled
    assert typeset_rule(disabled_rule) == rules.table.get_row_texts(0)[-1]
    assert not mode.disable_rule.isEnabled()

    # Another input displaces the baseline, which remains on disk.
    stored = (project_directory / "project.runs" / "translations.json").read_text("utf-8")
    (tmp_path / "other").write_text(session.inputs[0].text + "\n", "utf-8")
    session.input_state.load(Decoding(tmp_path / "other"))
    user.wait()
    user.trigger("results.rescore")
    [backup] = project_directory.glob("project.runs/translations.previous*")
    assert backup.read_text("utf-8") == stored


def test_one_click_translates_without_and_with_the_edits_and_finds_a_pruning_step(
    user, project_directory, write, run_command, chinese
):
    inputs = chinese / "test.zh.trees"
    options = "decode", inputs, "--project", project_directory, "--jobs", "1"
    references = write("wide", run_command(*options).out)
    expected = run_command(*options, "--decoder", "incremental", "--beam", "1").out.splitlines()
    open_project(user, project_directory, "search")
    session, mode = user.session, user.views["test_set"].sentences
    session.input_state.load(Decoding(inputs, references))
    session.update_decoding(decoder="incremental", beam=1)
    session.edits.set_weight("lm", 0.31)
    user.wait()
    user.trigger("results.rescore")
    assert [sentence.baseline for sentence in mode.table.sentences] == expected
    assert user.views["test_set"].model_table.get_row_texts(0) == [
        "output",
        "edited weight",
        "lm=0.31",
    ]

    mode.show_category("search")
    user.wait()
    loss, sentence = mode.details.explanation.loss, mode.table.selected_sentence
    trigger_action(user, mode.details.go_to_loss)
    assert get_decoded_text(user) == sentence.output
    assert user.timeline.position.time == loss.time

    user.show_view("test_set")
    wider_beam = mode.details.explanation.wider_beam.beam
    trigger_action(user, mode.details.use_beam)
    assert session.project.decode.beam == wider_beam > 1
    session.update_decoding(beam=50)
    assert session.translation.stale_reason == "search settings"
    session.translation.pin_baseline()
    user.trigger("results.rescore")
    assert session.translation.baseline.settings.beam == 1 and session.translation.is_current
    assert not session.analysis.result.count_causes()["search"]


def test_a_weight_repairs_a_model_error_and_the_sentence_stays_selected(user, write, tmp_path):
    write("rules", "S -> a ||| x ||| f=1 g=0\nS -> a ||| y ||| f=0 g=1\nS -> b ||| z ||| f=1\n")
    write("weights", "f=2\ng=1\n"), write("input", "b\na\n"), write("references", "z\ny\n")
    model = '[model]\ngrammar = "rules"\nweights = "weights"\n'
    decode = '[decode]\ninput = "input"\nreferences = "references"\n'
    write("project.toml", f"format = 1\n{model}{decode}")
    open_project(user, tmp_path, "test_set")
    mode = user.views["test_set"].sentences
    user.trigger("results.rescore")
    user.click_tab(mode.categories, "Model error 1")
    assert mode.details.change_weight.iconText().startswith(("Set f to", "Set g to"))
    trigger_action(user, mode.details.change_weight)
    user.trigger("results.rescore")
    sentence = mode.table.selected_sentence
    assert (sentence.sentence_index, sentence.output, sentence.cause) == (1, "y", "correct")


def test_output_files_of_any_system_are_compared(user, write):
    def open_files(*paths):
        user.trigger("results.open_outputs")
        dialog = user.get_dialog()
        for field, path in zip(
            (dialog.output, dialog.baseline, dialog.references, dialog.source),
            (*paths, ""),
            strict=True,
        ):
            field.edit.setText(str(path))
        accept_dialog(user)

    output, references = write("new", "<b>a</b> b\nc\n"), write("references", "<b>a</b> b\nc\n")
    open_files(output, write("short", "a\n"), references)
    assert "short:1: the file ends after 1" in close_message(user)
    open_files(output, write("old", "<b>a</b> x\nc\n"), references)
    view = user.views["test_set"]
    assert view.isVisible() and view.headline.text().endswith("1 better · 0 worse · 1 same")
    assert view.sentences.table.get_row_texts(0)[-1] == "<b>a</b> [-x-] {+b+}"
    assert "<b>a</b> x" in view.sentences.details.texts.toPlainText()
    user.qtbot.keyClicks(view.sentences.query, "c")
    assert [sentence.output for sentence in view.sentences.table.sentences] == ["c"]
    user.session.guard_output(lambda path, _: path.write_text(""))(output, "text")
    assert "also an input" in close_message(user)


def test_an_experiment_from_plan_to_comparison_to_decode(user, project_directory, chinese_systems):
    open_project(user, project_directory, "experiments")
    session, view = user.session, user.views["experiments"]
    view.new_experiment.trigger()
    dialog, decoders = view.plan_dialog, view.plan_dialog.decoders
    assert decoders.checked_names == ["incremental", "incremental-cube", "cube", "hook-cube"]
    dialog.add_system.trigger()
    user.pick_file(None, chinese_systems / "phrases" / "project.toml")
    # A click toggles an item both on its check box and on its label.
    for name, x in ("incremental", 10), ("incremental-cube", 60), ("hook-cube", 60):
        y = decoders.visualItemRect(decoders.items_by_name[name]).center().y()
        user.click(decoders.viewport(), QPoint(x, y))
    user.qtbot.keyClicks(dialog.beams, "1, 40")
    accept_dialog(user)
    names = [series.name for series in view.runs.plots["bleu"].series]
    assert names == ["trees, cube", "phrases, cube", "phrases, phrase"]

    trigger_action(user, view.compare_runs)
    mode, runs = user.views["test_set"].sentences, view.experiment.runs
    assert [(item.baseline, item.output) for item in mode.table.sentences] == list(
        zip(runs[0].texts, runs[-1].texts, strict=True)
    )
    mode.show_category("changed")
    sentence = mode.table.selected_sentence
    for action, expected, directory in (
        (mode.details.open_output, sentence.output, chinese_systems / "phrases"),
        (mode.details.open_baseline, sentence.baseline, project_directory),
    ):
        trigger_action(user, action)
        assert (get_decoded_text(user), session.file.parent) == (expected, directory)
        user.show_view("test_set")

    open_project(user, project_directory, "experiments")
    assert len(view.experiment.runs) == 6
    view.modes.setCurrentWidget(view.lengths)
    times = view.lengths.times
    user.wait()
    assert "exponent" in times.series[0].name
    point_index = int(np.argmax(times.series[0].ys))
    user.click(times.viewport, times.get_point_position(0, point_index))
    user.wait()
    assert get_decoded_text(user) in runs[1].texts + runs[3].texts + runs[5].texts


def test_the_binarization_preset_is_exported_and_saved_with_the_project(user, tmp_path):
    open_project(user, examples.EXAMPLES_DIRECTORY / "fronting", "experiments")
    session, view = user.session, user.views["experiments"]
    trigger_action(user, view.compare_binarizations)
    assert [len(series.xs) for series in view.runs.plots["score"].series] == [4] * 5
    view.export.trigger()
    dialog = user.get_dialog()
    for key in "nodes", "score":
        dialog.columns[key].click()
    dialog.plot_format.setCurrentText("SVG")
    dialog.plot_size.setText("large")
    dialog.accept()
    assert "a width, a height and a unit" in dialog.message.text()
    dialog.plot_size.setText("4x3in")
    accept_dialog(user)
    user.pick_file(None, tmp_path / "schemes.csv")
    titles, *rows = (tmp_path / "schemes.csv").read_text().splitlines()
    assert (titles, len(rows)) == ("scheme,beam,ms,bleu,edges", 20)
    assert 'width="101.6mm" height="76.2mm"' in (tmp_path / "schemes.svg").read_text("utf-8")

    session.edits.set_weight("lm", 0.25)
    assert view.summary.text().startswith("Stale")
    view.runs.table.opened.emit(5)
    user.wait()
    assert get_decoded_text(user) and (
        session.project.decode.binarize,
        session.project.decode.beam,
    ) == ("source", 30)
    experiment = view.experiment
    for name in "mine.toml", "other.toml", "mine.toml":
        session.save_project(tmp_path / name)
        user.wait()
    assert list(storage.list_experiment_files(tmp_path / "mine.runs")) == [1]
    assert storage.read_experiment(tmp_path / "mine.runs" / "1.json") == experiment
