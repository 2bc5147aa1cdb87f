"""Tests of model edits, manual derivations, typed sentences and projects in the window."""

import json
import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QMessageBox

from engine.grammar import parse_rule, read_grammar, read_weights
from engine.search import Translator
from support.window_user import CONTROL, User
from workbench.model import load_translator
from workbench.project import examples, read_project
from workbench.replay.breakpoints import Breakpoint
from workbench.session.session import Session
from workbench.ui.actions.step_actions import create_breakpoint_list
from workbench.ui.dialogs.rule_dialog import RuleDialog
from workbench.ui.dialogs.tree_dialog import TreeDialog
from workbench.ui.shell.main_window import MainWindow


def get_column_texts(table, column_index):
    return [table.get_row_texts(row)[column_index] for row in range(table.get_row_count())]


@pytest.fixture
def hiero(tmp_path):
    return shutil.copytree(examples.EXAMPLES_DIRECTORY / "hiero-de", tmp_path / "hiero")


def test_explaining_editing_saving_and_exporting(user, tmp_path):
    user.open_chinese()
    window, controller = user.window, user.session.decode_controller
    user.select_input(1)
    before = user.result.best.text
    target = before.replace("books", "<b>film</b>")
    user.press(Qt.Key.Key_Y, CONTROL)
    user.qtbot.keyClicks(user.panels["why_not"].target_edit, f"{target}\r")
    user.wait()
    assert user.panels["why_not"].explanation.verdict == "unreachable"
    user.panels["why_not"].add_rules.trigger()
    user.wait()
    assert user.panels["why_not"].explanation.verdict == "model"
    user.session.selection.select_rule(*user.session.edits.current.added)
    user.press(Qt.Key.Key_E, CONTROL)
    dialog = user.get_dialog(RuleDialog)
    dialog.line.setText(dialog.line.text().replace("p=1", "p=20"))
    dialog.accept()
    user.wait()
    assert (user.result.best.text, user.result.unedited.text) == (target, before)
    assert user.header_text == target
    assert user.views["search"].header.unedited.toPlainText() == f"Without the edits: {before}"

    breakpoints = user.context.get_component(create_breakpoint_list)
    user.timeline.path_box.setCurrentIndex(1)
    user.timeline.go_to(37)
    breakpoints.toggle_breakpoint(Breakpoint("word", "<b>film</b>"))
    scene, input_index = user.scene, controller.input_index
    assert window.isWindowModified()
    user.pick_file(user.actions["file.save"], file := tmp_path / "kept.toml")
    assert not window.isWindowModified()

    user.open_example("passive")
    window.menus.recent_menu.actions()[0].trigger()
    user.wait()
    assert (user.session.file, controller.input_index, user.scene) == (file, input_index, scene)
    assert (user.result.best.text, user.panels["why_not"].target_edit.text()) == (target, target)
    assert breakpoints.table.get_row_texts(0)[1:] == ["word", "<b>film</b>"]

    user.pick_file(user.actions["export.translations"], tmp_path / "out.jsonl")
    record = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[input_index])
    assert record["translation"] == target
    assert any("film" in step["rule"] for step in record["derivation"])
    assert f"-{target.split().index('<b>film</b>')}" in record["links"]
    user.pick_file(user.actions["export.rules"], tmp_path / "rules")
    user.pick_file(user.actions["export.weights"], tmp_path / "weights")
    lm = load_translator(read_project(file).model).lm
    exported = Translator(read_grammar(tmp_path / "rules"), lm, read_weights(tmp_path / "weights"))
    assert exported.translate(controller.source).text == target


def test_sliders_rules_and_undo(user, hiero):
    user.drop(hiero)
    user.click(user.window.toolbar.buttons["sidebar.edits"])
    before, edit_list = user.result.best, user.panels["edits"].list
    for _ in range(3):
        user.qtbot.keyClick(user.panels["weights"].sliders["lm"].slider, Qt.Key.Key_PageUp)
    user.wait()
    gain = (
        user.session.model_state.weights["lm"] - user.session.model_state.original_weights["lm"]
    ) * before.features["lm"]
    assert gain < 0
    assert user.result.best.score == pytest.approx(before.score + gain, abs=1e-4)

    used_rules = user.show_panel("used_rules")
    user.click_row(used_rules, get_column_texts(used_rules, 1).index("X → ⟨北韩, north korea⟩"))
    user.press(Qt.Key.Key_E, CONTROL)
    dialog = user.get_dialog(RuleDialog)
    dialog.line.setText("X -> [Y] 北韩 ||| DPRK")
    dialog.accept()
    assert dialog.isVisible()
    dialog.line.setText("X -> 北韩 ||| DPRK ||| 1")
    dialog.accept()
    user.wait()
    assert "DPRK" in user.result.best.text
    assert [edit_list.item(index).text() for index in (1, 2)] == [
        "Add X → ⟨北韩, DPRK⟩",
        "Disable X → ⟨北韩, north korea⟩",
    ]
    edit_list.setCurrentRow(1)
    user.trigger("rule.disable")
    assert "北韩" in user.header_text

    for _ in range(3):
        user.actions["edit.undo"].trigger()
    user.wait()
    assert (user.result.best, user.result.unedited) == (before, None)
    assert not user.window.isWindowModified()
    user.actions["edit.redo"].trigger()
    user.open_example("passive")
    user.answer("Save")
    assert list(read_project(hiero).model.edits.weights) == ["lm"]
    assert user.session.file is None


def test_selected_rules_are_exported_as_edited(user, hiero, tmp_path):
    user.drop(hiero)
    table, grammar = user.show_view("rules", "Table").table.table, user.session.grammar
    user.click_row(table, 1)
    user.press(Qt.Key.Key_K, CONTROL)
    assert table.get_row_texts(1)[0] == "✗ 2"
    for _ in range(2):
        user.qtbot.keyClick(table, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    user.pick_file(user.views["rules"].table.export_selected, tmp_path / "some")
    assert list(read_grammar(tmp_path / "some")) == [grammar[2], grammar[3]]


def test_swapping_and_deriving_manually(user):
    user.open_chinese()
    forest, best = user.show_view("forest").editor, user.result.best
    tail_box = next(iter(forest.graph.graph_layout.tails.values()))
    user.click(forest.graph.viewport(), forest.graph.mapFromScene(tail_box.rect.center()))
    user.wait()
    row, alternative = next(
        e for e in enumerate(get_column_texts(forest.options, 3)) if e[1] != best.text
    )
    forest.options.selectRow(row)
    forest.apply_action.trigger()
    user.wait()
    assert forest.choices.draft.text == alternative != best.text
    assert "less than the best derivation" in forest.score_summary.text()
    user.press(Qt.Key.Key_Z, CONTROL)
    user.wait()
    assert forest.choices.draft.text == best.text

    page = user.show_view("derivation", "Choose rules").rule_chooser
    user.press(Qt.Key.Key_Return)
    user.wait()
    assert page.entries.count() == 1 and page.trees.slot_boxes
    user.press(Qt.Key.Key_End, CONTROL)
    user.press(Qt.Key.Key_Return)
    user.wait()
    assert "less than the best" in page.score_summary.text()
    user.press(Qt.Key.Key_Z, CONTROL)
    user.wait()
    while page.choices.options:
        user.press(Qt.Key.Key_Return)
        user.wait()
    assert page.translation.toPlainText() == best.text
    assert f"scores {best.score:.3f}, as much as" in page.score_summary.text()


def test_typing_a_sentence_and_correcting_its_tree(user):
    user.open_chinese()
    original = user.result
    user.window.toolbar.input.setEditText(" ".join(original.tree.words))
    user.trigger("decode.run")
    assert (user.result.tree, user.result.best) == (original.tree, original.best)
    user.trigger("decode.correct_tree")
    dialog = user.get_dialog(TreeDialog)
    picture = dialog.picture
    user.wait()
    user.click(picture.viewport(), picture.mapFromScene(picture.drawn.boxes[1].center()))
    user.qtbot.keyClicks(dialog.label, "ZP")
    dialog.rename.trigger()
    assert dialog.tree.labels[1] == "ZP"
    user.qtbot.keyClicks(dialog.text, ")")
    dialog.accept()
    assert dialog.message.text().startswith("✗")
    user.qtbot.keyClick(dialog.text, Qt.Key.Key_Backspace)
    dialog.accept()
    user.wait()
    assert user.result.tree.labels[:2] == (original.tree.labels[0], "ZP")
    assert user.result.best.features["unk"] > 0
    for index in 1, 0:
        user.select_input(index)
    assert (user.result.tree.labels[1], user.window.isWindowModified()) == ("ZP", True)


def test_moved_files_are_located(user, hiero, tmp_path):
    (tmp_path / "new").mkdir()
    for name in "grammar.txt", "lm.arpa":
        shutil.move(hiero / name, tmp_path / "new")
    (hiero / "reference.txt").unlink()
    user.drop(hiero)
    assert "grammar.txt, nor 2 other files" in user.get_dialog(QMessageBox).text()
    user.answer("Locate")
    user.pick_file(None, tmp_path / "new/grammar.txt")
    user.answer("Open Without")
    assert (user.session.model_state.lm_order, user.session.input_state.references) == (3, [])
    assert user.result
    assert user.window.isWindowModified()
    user.actions["file.save"].trigger()
    user.wait()
    assert read_project(hiero).find_missing_paths() == [hiero / "reference.txt"]


def test_unsaved_work_is_recovered_after_a_crash(user, qtbot, tmp_path):
    directory = shutil.copytree(examples.DEFAULT_EXAMPLE, tmp_path / "p")
    settings_directory = Path(user.context.settings.fileName()).parent
    user.drop(directory)
    user.session.edits.set_weight("lm", 0.7)
    user.session.corpus.toggle_link(0, (0, 3))
    user.show_view("rules", "Text")
    user.type_lines("(NPB x) ||| y")
    unsaved_state = (
        user.session.text.content,
        user.session.corpus.content[0],
        user.session.edits.current,
    )
    qtbot.waitUntil(
        lambda: any(
            "(NPB x)" in p.read_text() for p in settings_directory.glob("recovery/*/*.json")
        )
    )

    session = Session()
    try:
        settings = QSettings(str(settings_directory / "ini"), QSettings.Format.IniFormat)
        second_user = User(qtbot, MainWindow(session, settings))
        second_user.window.show()
        second_user.window.recovery.offer_recovery()
        assert not second_user.window.findChildren(QMessageBox)  # The first window holds the lock.
        user.window.recovery._lock.unlock()
        second_user.window.recovery.offer_recovery()
        second_user.answer("Recover")
        second_user.wait()
        assert (
            session.text.content,
            session.corpus.content[0],
            session.edits.current,
        ) == unsaved_state
        assert (session.file, len(session.grammar)) == (
            directory / "project.toml",
            len(user.session.grammar),
        )
        second_user.actions["file.save"].trigger()
        second_user.answer("Overwrite")
        second_user.wait()
        assert second_user.window.close()
        assert not list(settings_directory.glob("recovery/*/*"))
        assert read_project(directory).model.edits.weights == {"lm": 0.7}
    finally:
        session.close()


def test_edits_are_not_lost_to_another_grammar_or_another_program(user, hiero, espalier):
    user.drop(hiero)
    edits, rule = user.session.edits, parse_rule("X -> a ||| b")
    edits.add_rules(rule)
    user.pick_file(
        user.actions["file.open_grammar"], shutil.copy(hiero / "grammar.txt", hiero / "copy")
    )
    assert not edits.current
    user.actions["edit.undo"].trigger()
    assert edits.current.added == (rule,)
    espalier("edit", hiero, "--weight", "lm=0.77")
    user.actions["file.save"].trigger()
    assert "has changed since" in user.get_dialog(QMessageBox).text()
    user.answer("Overwrite")
    assert read_project(hiero).model.edits == edits.current
