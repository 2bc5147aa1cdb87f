"""Tests of the main window: tree inputs, corpora, projects and the stored settings."""

import multiprocessing
import os
import signal

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QMessageBox

from engine.extract import HieroSettings
from engine.grammar import read_grammar
from engine.lm import estimate, write_arpa
from support.window_user import CONTROL
from workbench.project import examples, read_project
from workbench.replay.scene import Shade
from workbench.ui.graphics.plot import Plot, Series
from workbench.ui.shell.main_window import MainWindow
from workbench.ui.widgets.theme import apply_theme, get_theme_colors


def test_clicking_through_bush_and_sharon(user):
    def grab_images():
        QApplication.processEvents()
        widgets = (
            user.search.tree,
            user.search.step_description,
            user.panels["beam"].table.viewport(),
        )
        return [widget.grab().toImage() for widget in widgets]

    assert (user.timeline.counter.text(), set(user.scene.shades)) == ("0 / 16", {Shade.WHITE})
    steps, images = [], []
    for _ in range(16):
        images.append(grab_images())
        user.click(user.window.toolbar.buttons["step.forward"])
        steps.append(
            (
                user.search.step_description.step.action[0],
                user.panels["beam"].summary.text(),
            )
        )
    assert "".join(action for action, _ in steps) == "PPSCPSPSCSPSCCCS"
    bins = [1, 2, 2, 2, 8, 8, 9, 9, 9, 9, 10, 10, 10, 10, 10, 10]
    assert [text for _, text in steps] == [f"bin {n} · 1 kept" for n in bins]
    assert "6 items" in user.panels["complexity"].totals.text()
    assert "6 LM calls" in user.panels["complexity"].totals.text()
    assert not user.actions["step.forward"].isEnabled()
    for before in reversed(images):
        user.click(user.window.toolbar.buttons["step.back"])
        assert grab_images() == before


def test_keys_step_and_play(user, qtbot):
    for _ in range(6):
        user.press(Qt.Key.Key_Right)
    user.press(Qt.Key.Key_Left)
    assert user.timeline.step == 5
    assert user.show_panel("rule").text.text().endswith("→ held NP₂ with NP₁")
    assert user.panels["rule"].table.get_row_texts(1) == ["logp", "-0.511", "1", "-0.511"]
    user.timeline.speed.setCurrentIndex(4)
    user.press(Qt.Key.Key_Space)
    qtbot.waitUntil(lambda: user.timeline.step == 16)
    user.press(Qt.Key.Key_Home)
    assert user.scene.action == "START"


def test_typing_a_tree(user):
    user.type_input("(IP (NP Shalong) (VP <b>x))")
    assert "Sharon <b>x" in user.header_text
    user.type_input("(IP (NP Shalong)")
    assert "unclosed brackets" in user.views["search"].hint.text()
    assert user.timeline.position is None


@pytest.mark.parametrize(
    ("decoder", "actions"),
    [("incremental", {"PREDICT", "SCAN", "COMPLETE"}), ("cube", {"PUSH", "POP"})],
)
def test_following_the_whole_search(user, decoder, actions):
    user.open_chinese()
    user.choose_decoder(decoder)
    user.settings.beam.setValue(2)
    user.wait()
    assert user.result.best.text == "we drank tea at school ."
    winning_steps = user.timeline.last_step
    user.choose(user.timeline.path_box, "All steps")
    assert user.timeline.last_step > winning_steps
    table, seen_actions, statuses = user.panels["beam"].table, set(), set()
    while user.actions["step.forward"].isEnabled():
        user.actions["step.forward"].trigger()
        seen_actions.add(user.scene.action)
        rows = map(table.get_row_texts, range(table.get_row_count()))
        statuses |= {row[-2] for row in rows if len(row) > 1}
    assert seen_actions >= actions | {"OPEN", "KEEP", "PRUNE", "GOAL"}
    assert statuses >= {"kept", "pruned"}


def test_filtering_sorting_and_exporting_rules(user, qtbot, tmp_path):
    user.open_chinese()
    user.press(Qt.Key.Key_F, CONTROL)
    view, header = user.views["rules"].table, user.views["rules"].table.table.horizontalHeader()
    qtbot.keyClicks(view.filter, "target:tea")
    view.table.scrollTo(view.table.model().index(0, 4))
    for _ in range(2):
        user.click(header.viewport(), QPoint(header.sectionViewportPosition(4) + 15, 8))
    user.wait()
    expected = [rule for rule in user.session.grammar if "tea" in rule.target.words]
    counts = [
        float(view.table.get_row_texts(number)[4]) for number in range(view.table.get_row_count())
    ]
    assert counts == sorted((rule.counts[0] for rule in expected), reverse=True)
    user.click_row(view.table, 0)
    rule = user.panels["rule_drawing"].rule
    assert rule.counts[0] == counts[0]
    user.pick_file(user.actions["export.rules"], tmp_path / "tea.gz", "Travatar")
    assert sorted(read_grammar(tmp_path / "tea.gz"), key=str) == sorted(expected, key=str)

    user.trigger("rule.find_origins")
    assert user.views["corpus"].pair_index == rule.examples[0]
    assert user.views["corpus"].isVisible()
    assert "tea" in user.views["corpus"].pane.sentences.toPlainText()


def test_from_dropped_corpus_to_exported_translations(user, chinese, tmp_path, espalier):
    user.actions["file.new_grammar"].trigger()
    assert "Open a grammar" in user.views["search"].hint.text()
    user.drop(chinese / "train.en", chinese / "train.links", chinese / "train.zh.trees")
    assert user.views["corpus"].isVisible()

    user.actions["model.train"].trigger()
    dialog = user.get_dialog()
    user.click(dialog.go)
    assert "Choose a directory" in dialog.message.text()
    dialog.directory_field.edit.setText(str(tmp_path / "model"))
    user.click(dialog.go)
    user.wait()
    assert user.session.project == read_project(tmp_path / "model")

    user.actions["model.translate"].trigger()
    dialog = user.get_dialog()
    dialog.input.edit.setText(str(chinese / "test.zh.trees"))
    dialog.references.edit.setText(str(chinese / "test.en"))
    user.click(dialog.go)
    user.wait()
    view = user.views["test_set"]
    assert view.isVisible() and "BLEU" in view.headline.text()
    user.pick_file(user.actions["export.translations"], tmp_path / "out", "Text")
    expected = espalier("decode", chinese / "test.zh.trees", "--project", "model").stdout
    assert (tmp_path / "out").read_text() == expected

    user.click_row(view.sentences.table, 2)
    user.qtbot.keyClick(view.sentences.table, Qt.Key.Key_Return)
    user.wait()
    assert user.search.isVisible()
    assert user.result.best.text == expected.splitlines()[2]


def test_a_saved_example_is_usable_from_the_command_line(user, tmp_path, espalier, chinese):
    user.open_chinese()
    user.pick_file(user.actions["file.save"], tmp_path / "project.toml")
    assert read_project(tmp_path).model.grammar.parent == tmp_path
    assert espalier("decode", chinese / "test.zh.trees", "--project", ".").stdout.startswith(
        "we drank tea"
    )


def test_cancelling_leaves_no_file_and_a_working_window(user, qtbot, chinese, write, tmp_path):
    large_files = [
        write(name, (chinese / name).read_bytes() * 150)
        for name in ("train.zh.trees", "train.en", "train.links")
    ]
    user.actions["model.train"].trigger()
    dialog = user.get_dialog()
    for field, path in zip(
        (dialog.source, dialog.target, dialog.links, dialog.directory_field),
        [*large_files, tmp_path / "model"],
        strict=True,
    ):
        field.edit.setText(str(path))
    user.click(dialog.go)
    qtbot.waitUntil(
        lambda: user.window.status.progress.isVisible() and user.window.status.bar.value() > 0,
        timeout=60_000,
    )
    user.press(Qt.Key.Key_Escape)
    user.wait()
    assert sorted(tmp_path.iterdir()) == sorted(large_files)
    user.open_chinese()
    assert len(user.session.corpus) == 600


def test_a_bad_file_is_reported_and_the_current_grammar_is_kept(user, write):
    before = user.session.project
    user.pick_file(
        user.actions["file.open_grammar"], write("rules", "(A a) ||| b\n(A <b>) ||| [X]")
    )
    assert "rules:2: [X] is not on the source side" in user.get_dialog(QMessageBox).text()
    assert (user.session.project, len(user.session.grammar)) == (before, 5)


def test_the_window_survives_killed_workers(user, qtbot):
    for worker in multiprocessing.active_children():
        os.kill(worker.pid, signal.SIGKILL)
        worker.join()
    QApplication.processEvents()
    user.type_input("(NP Shalong)")
    assert user.result.best.text == "Sharon"


def test_saving_keeps_the_entry_of_a_file_that_did_not_load(user, write):
    text = (
        "format = 1\n[model]\ngrammar = "
        f'"{examples.DEFAULT_EXAMPLE}/grammar.txt"\nlm = "moved.arpa"\n'
    )
    user.drop(file := write("mine", text))
    user.get_dialog(QMessageBox).accept()
    user.type_input("(NP Shalong)")
    assert user.result.best.text == "Sharon"
    user.actions["file.save"].trigger()
    user.wait()
    assert read_project(file).model.lm == file.with_name("moved.arpa")


def test_dropping_an_edited_file_again_reloads_it(user, write):
    for weight in 1, 5:
        user.drop(write("weights", f"logp={weight}\nlm=0"))
        assert user.result.best.score == pytest.approx(-0.972861 * weight)


def test_a_plot_that_is_redrawn_keeps_the_scale_of_its_values(qtbot):
    qtbot.addWidget(plot := Plot("ms", "Score"))
    plot.show()
    for _ in range(2):
        plot.show_series([Series("runs", [1, 2], [0.82, 0.84])])
        plot.grab()
    assert plot._plot.getAxis("left").autoSIPrefixScale == 1


def test_text_zooms(user):
    def get_font_height():
        return user.search.step_description.fontMetrics().height()

    before = get_font_height()
    for _ in range(3):
        user.press(Qt.Key.Key_Plus, CONTROL)
    user.wait()
    zoomed = get_font_height()
    user.press(Qt.Key.Key_0, CONTROL)
    user.wait()
    assert zoomed > get_font_height() == before


def test_the_theme_and_the_recent_files_are_persisted(user, qtbot, write):
    user.drop(file := write("rules", "S -> a ||| b"))
    user.trigger("theme.dark")
    assert (
        get_theme_colors().background.lightness() < 64 < get_theme_colors().foreground.lightness()
    )
    user.window.close()
    apply_theme("System")
    qtbot.addWidget(second_window := MainWindow(user.session, user.context.settings))
    assert get_theme_colors().background.lightness() < 64
    assert second_window.menus.recent_menu.actions()[0].text() == str(file)
    second_window.context.actions["theme.system"].trigger()
    assert get_theme_colors().background.lightness() > 128


def test_a_language_model_is_read_again_once_its_file_changes(user, tmp_path):
    scores = []
    for text in "Bush held a meeting with Sharon", "Sharon left":
        write_arpa(estimate([text.split()], order=2), path := tmp_path / "lm.arpa")
        user.drop(path)
        scores.append(user.result.best.features["lm"])
    assert scores[0] > scores[1]


def test_lines_of_a_long_grammar_are_coloured_as_they_come_into_view(user, qtbot, write):
    user.drop(write("rules", "".join(f"S -> a{n} ||| b\n" for n in range(500))))
    user.show_view("rules", "Text")
    code = user.editor.code
    first, last = map(code.document().findBlockByNumber, (0, 499))
    assert first.layout().formats() and not last.layout().formats()
    code.go_to_line(500)
    qtbot.waitUntil(lambda: bool(last.layout().formats()))


def test_training_on_other_text_drops_the_links_and_the_need_for_trees(user, write, tmp_path):
    user.open_chinese()
    user.actions["model.train"].trigger()
    dialog = user.get_dialog()
    dialog.source.edit.setText(str(write("s", "a b\nb c\nc a\n" * 9)))
    dialog.target.edit.setText(str(write("t", "u v\nv w\nw u\n" * 9)))
    assert not dialog.extraction.boxes["max_length"].isVisible()
    dialog.extraction.boxes["max_length"].setValue(4)
    dialog.order.setValue(2)
    dialog.directory_field.edit.setText(str(tmp_path / "model"))
    user.click(dialog.go)
    user.wait()
    user.type_input("a b")
    assert user.result.best.text == "u v"

    user.trigger("model.train")
    dialog = user.get_dialog()
    assert (dialog.extraction.get_settings(), dialog.order.value()) == (HieroSettings(4), 2)
    assert dialog.directory_field.path == tmp_path / "model"
    assert dialog.extraction.boxes["max_length"].isVisible()
    dialog.reject()


def test_closing_prompts_to_export_a_long_translation_run(user, monkeypatch, tmp_path):
    monkeypatch.setattr("workbench.session.translation_run.LONG_JOB_SECONDS", 0)
    user.session.translation.translate_file(user.session.project.decode, 1)
    user.wait()
    assert not user.window.close()
    user.answer("Export")
    user.pick_file(None, tmp_path / "out")
    assert (tmp_path / "out").read_text().startswith("Bush") and not user.window.isVisible()
