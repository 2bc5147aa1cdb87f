"""The window with typed grammars: the editor, the chart, pairs and generation."""

import csv
import time

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from engine.grammar import read_grammar
from support.window_user import CONTROL
from workbench.project import examples, read_project


def test_typing_a_grammar_and_translating_with_it(user, tmp_path):
    user.press(Qt.Key.Key_N, CONTROL)
    editor = user.editor
    user.type_lines(
        "S -> [NP] [VP] ||| [VP] [NP]", "NP -> I ||| watashi ||| 0.5", "VP -> run ||| [V]"
    )
    assert editor.diagnostics_table.get_row_texts(0) == ["✗ 3", "[V] is not on the source side"]
    [selection] = editor.code.extraSelections()
    assert (selection.cursor.selectedText(), user.session.grammar) == ("[V]", None)

    for _ in range(4):
        user.press(Qt.Key.Key_Backspace)
    user.type_lines("hashiru", "PP -> to ||| ni")
    assert editor.diagnostics_table.get_row_texts(0)[1].startswith("PP is unreachable")
    assert editor.preview.get_row_texts(0) == ["0.5", "I run", "hashiru watashi"]
    user.press(Qt.Key.Key_Home, CONTROL)
    assert user.panels["rule_drawing"].rule == user.session.grammar[0]
    user.panels["rule_drawing"].modes.setCurrentIndex(2)
    assert "⟨NP VP⟩" in user.panels["rule_drawing"].notations.toPlainText()

    user.show_view("search")
    user.type_input("I run")
    assert user.result.best.text == "hashiru watashi"
    user.actions["model.invert"].trigger()
    user.wait()
    user.type_input("hashiru watashi")
    assert user.result.best.text == "I run"
    user.pick_file(user.actions["file.save"], tmp_path / "mine.txt")
    assert (tmp_path / "mine.txt").read_text() == editor.code.content
    assert not user.window.isWindowModified()


def test_typing_saving_and_rewriting_a_textbook_grammar(user, tmp_path, run_command):
    user.press(Qt.Key.Key_N, CONTROL)
    editor = user.editor
    user.type_lines("S -> NP1 VP2, VP2 NP1", "NP -> I, watashi", "VP -> V NP, NP V")
    line_text, warning = editor.diagnostics_table.get_row_texts(0)
    assert line_text == "△ 3" and warning.startswith("V is read as a word")
    user.type_lines("V -> see, miru")
    assert not editor.diagnostics
    user.type_input("I see I")
    assert user.result.best.text == "watashi miru watashi"
    user.pick_file(user.actions["file.save"], path := tmp_path / "mine.txt")
    assert path.read_text().startswith("S -> NP1 VP2,") and not run_command("check", path).out
    rules = list(user.session.grammar)
    user.show_view("rules", "Text")
    editor.rewrite_actions["espalier"].trigger()
    user.wait()
    assert editor.code.content.startswith("S -> [NP:1] [VP:2] |||")
    assert list(user.session.grammar) == rules == list(read_grammar(path))


def test_typing_neither_cancels_an_opening_nor_is_lost_to_it(user, write):
    user.drop(write("first", "S -> a ||| b\n"))
    editor = user.show_view("rules", "Text").editor
    user.session.background_queue.submit(_block_worker, on_success=lambda _: None)
    user.session.open_paths([write("second", "S -> c ||| d\n")])
    editor.code.insertPlainText("S -> e ||| f\n")
    user.wait()
    assert "S -> e" in editor.code.content
    user.answer("Discard")
    assert [str(rule) for rule in user.session.grammar] == ["S -> c ||| d"]
    assert editor.code.content.strip() == "S -> c ||| d"


def test_typed_rules_are_applied_even_after_a_cancel(user, qtbot, write):
    user.drop(write("first", "S -> a ||| b\n"))
    editor = user.show_view("rules", "Text").editor
    user.session.background_queue.submit(_block_worker, on_success=lambda _: None)
    editor.code.insertPlainText("S -> e ||| f\n")
    qtbot.waitUntil(lambda: not editor.is_waiting)
    user.actions["model.cancel"].trigger()
    user.wait()
    assert len(user.session.grammar) == 2


def _block_worker(*, progress):
    time.sleep(1)


def test_edits_are_not_lost_without_a_prompt(user, tmp_path):
    original = (examples.DEFAULT_EXAMPLE / "grammar.txt").read_text()
    user.show_view("rules", "Text")
    user.type_lines("(NP Aobama) ||| Obama")
    assert len(user.session.grammar) == 6
    assert not user.window.close()
    user.answer("Cancel")
    user.open_example("passive")
    user.answer("Save")
    user.pick_file(None, tmp_path / "kept.txt")
    assert (tmp_path / "kept.txt").read_text() == f"(NP Aobama) ||| Obama\n{original}"
    assert (examples.DEFAULT_EXAMPLE / "grammar.txt").read_text() == original
    assert "被" in user.editor.code.content


def test_saving_a_project_saves_its_edited_grammar(user, write, tmp_path):
    user.drop(rules := write("rules.txt", "S -> a\u00a0b ||| c\n"), write("input", "a\u00a0b\n"))
    user.show_view("rules", "Text")
    user.type_lines("S -> d ||| e")
    user.pick_file(user.actions["file.save_project_as"], tmp_path / "project.toml")
    assert read_project(tmp_path).model.grammar == rules
    assert [rule.source.words for rule in read_grammar(rules)] == [("d",), ("a\u00a0b",)]


def test_a_grammar_with_errors_opens_in_the_editor_and_an_external_edit_is_not_lost(user, write):
    user.drop(rules := write("rules.txt", "S -> a ||| b\nS -> c ||| [D]"))
    user.answer("Editor")
    assert user.window.status.text_error.isVisible()
    user.press(Qt.Key.Key_End, CONTROL)
    for _ in range(4):
        user.press(Qt.Key.Key_Backspace)
    user.wait()
    assert (len(user.session.grammar), user.window.status.text_error.isVisible()) == (2, False)
    rules.write_text("S -> from ||| elsewhere")
    user.press(Qt.Key.Key_S, CONTROL)
    assert "elsewhere" in rules.read_text()
    user.answer("Overwrite")
    assert len(read_grammar(rules)) == 2


def test_an_inverted_project_keeps_its_language_model(user, tmp_path, espalier):
    user.open_example("hiero-de")
    user.actions["model.invert"].trigger()
    user.wait()
    assert user.result.best.text.startswith("澳洲 是 与 北韩")
    user.pick_file(user.actions["file.save_project_as"], tmp_path / "project.toml")
    result = espalier("decode", "-", "--project", ".", "--invert", stdin="澳洲 的 首都")
    assert result.stdout == "the capital of australia\n"


def test_the_chart_fills_cell_by_cell_and_steps_back(user):
    user.open_example("hiero-de")
    user.choose(user.timeline.path_box, "All steps")

    def grab_images():
        QApplication.processEvents()
        return [widget.grab().toImage() for widget in (user.search.triangle, user.search.cube)]

    widths, frontier_count, images = [], 0, {}
    for step in range(user.timeline.last_step):
        chart, cube = user.search.triangle.chart, user.search.cube.cube
        widths.append(int(chart.constituents.widths[chart.head]))
        frontier_count += bool(
            cube and {point.pop_number is None for point in cube.points.values()} == {True, False}
        )
        images |= {step: grab_images()} if step % 40 == 0 else {}
        user.actions["step.forward"].trigger()
    assert widths == sorted(widths) and frontier_count > 10
    for step, before in images.items():
        user.timeline.go_to(step)
        assert grab_images() == before

    user.click(user.search.triangle, user.search.triangle.get_cell_rect(2, 9).center().toPoint())
    assert user.scene.sentence.startswith("Pop 1 for X")
    assert user.panels["beam"].summary.text() == "X[2,9] · 0 kept so far"
    user.trigger("decode.settings")
    assert user.settings.threshold.placeholderText() == "default: 3.7"
    for text in "x", "0.5":
        user.settings.threshold.selectAll()
        QTest.keyClicks(user.settings.threshold, text)
        QTest.keyClick(user.settings.threshold, Qt.Key.Key_Return)
        assert user.settings.threshold_error.isVisible() == (text == "x")
    user.wait()
    assert max(user.result.history.recording.thresholds[:-1]) == 0.5


def test_no_parse_reports_the_cause_and_copying_fixes_it(user):
    user.open_example("english-japanese")
    user.type_input("I opened the door")
    assert "no rule has “door”; the largest constituents are NP “I”, V “opened”" in user.header_text
    user.trigger("decode.settings")
    for box in user.settings.glue, user.settings.copy:
        user.click(box, QPoint(8, box.height() // 2))
        user.wait()
    assert user.result.best.text == "watashi aketa the door"


def test_adjunction_is_a_step_of_the_derivation(user):
    user.open_example("cross-serial")
    user.press(Qt.Key.Key_D, CONTROL)
    view, actions = user.views["derivation"].player, []
    user.press(Qt.Key.Key_Home)
    for _ in range(6):
        user.press(Qt.Key.Key_Right)
        actions.append(view.sentence.text().split()[0])
    assert actions == ["Start", "Adjoin", "Adjoin", "Substitute", "Substitute", "Substitute"]
    assert user.timeline.step == 0


def test_parsing_a_pair_over_its_grid(user, qtbot):
    user.open_example("chinese-pp")
    view = user.show_view("bitext")
    assert "1 derivation" in view.result.text()
    user.press(Qt.Key.Key_Left)
    assert view.sentence.text().startswith(
        "VP pairs “与 客户 签 了 合同” with “signed a contract with"
    )
    view.target.setText("she signed a contract in Shanghai")
    qtbot.keyClick(view.target, Qt.Key.Key_Return)
    user.wait()
    assert "No parse" in view.result.text() and view.grid.shown_items[1]


def test_rewriting_manually_and_sampling(user, tmp_path):
    user.open_example("argument-swap")
    view = user.show_view("generate")

    def choose_rule(text):
        [item, *_] = view.choices.findItems(text, Qt.MatchFlag.MatchContains)
        user.click(view.choices.viewport(), view.choices.visualItemRect(item).center())
        user.wait()

    choose_rule("misses")
    trees = view.player.trees
    user.click(trees.viewport(), trees.mapFromScene(trees.slot_boxes[1][0].center()))
    user.wait()
    choose_rule("NP(Mary)")
    choose_rule("NP(John)")
    assert view.player.shown_derivation.derived(1).words == ("Marie", "manque", "à", "Jean")
    assert view.weight.text() == "Weight: 0.3 × 0.4 × 0.4 = <b>0.048</b>"

    view.sample.trigger()
    user.wait()
    user.pick_file(view.export, tmp_path / "pairs.tsv")
    with (tmp_path / "pairs.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert [row["target"] for row in rows] == [
        view.pair_list.item(n).text().split("\n")[1] for n in range(20)
    ]


def test_unnamed_scores_show_a_prompt(user, write):
    user.drop(write("rules", "[X] ||| a ||| b ||| 2\n"))
    assert "Joshua" in user.get_dialog(QMessageBox).text()
    user.answer("Joshua")
    assert user.session.grammar[0].features == {"tm_pt_0": -2}
