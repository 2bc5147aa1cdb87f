"""The Binarize view and the Costs panel."""

import pytest
from PySide6.QtCore import Qt, QUrl

from engine.grammar import read_grammar
from engine.transform import SCHEMES
from support.window_user import CONTROL
from workbench.project import read_project


@pytest.fixture
def view(user):
    user.open_example("fronting")
    return user.show_view("binarize")


def type_rule(user, view, text):
    view.input.lineEdit().selectAll()
    user.qtbot.keyClicks(view.input.lineEdit(), text)
    user.qtbot.keyClick(view.input.lineEdit(), Qt.Key.Key_Return)


def click_node(user, canvas, node):
    area = next(area for area, area_node in canvas.areas if area_node == node)
    user.click(canvas.viewport(), canvas.mapFromScene(area.center()))


def test_the_schemes_and_costs_follow_the_rule(user, view):
    assert view.verdict.text().startswith("(1,3,4,2)")
    type_rule(user, view, "1 3 2")
    page = view.schemes

    def get_costs():
        return [
            heading.button.text() + "*" * bool(heading.mark.text()) for heading in page.headings
        ]

    assert get_costs() == ["O(n¹⁶)", "O(n¹⁵)", "O(n¹¹)*", "O(n¹³)"]
    user.click(page.columns[0].heading.button)
    arithmetic = page.columns[2].heading.arithmetic
    assert arithmetic.isVisible() and "5 + 4·2 = 13 (counted: 12)" in arithmetic.text()
    view.model_box.input.setCurrentIndex(1)
    assert get_costs() == ["O(n¹³)", "O(n¹³)", "O(n⁹)*", "O(n⁹)*"]
    assert page.columns[0].parts.toPlainText().endswith("V[A,B] → ⟨A₁ B₂, A₁ ⊔ B₂⟩  target gap")

    user.press(Qt.Key.Key_Down, Qt.KeyboardModifier.AltModifier)
    assert user.session.rule == user.session.grammar[2]
    assert view.verdict.text().endswith("form the pattern 3142.")
    assert view.schemes.columns[1].parts.toPlainText().endswith("not split")
    type_rule(user, view, "1 1")
    assert "each number from 1 to 2 once" in view.modes.currentWidget().hint.text()

    user.click_row(user.show_view("rules", "Table").table.table, 3)
    panel = user.show_panel("rule_costs")
    assert "Source-side\nO(n¹⁵)\nO(n⁷)" in panel.costs.toPlainText()
    panel.costs.anchorClicked.emit(QUrl("1"))
    user.qtbot.keyClick(panel.model_box.order, Qt.Key.Key_Down)
    assert "3 + 6·1 = 9" in panel.costs.toPlainText()
    assert user.show_view("binarize").input.currentText() == "S(NP₁ VP(V₂ NP₃)) → NP₁ hat NP₃ V₂"
    assert not view.notice.isVisible()
    user.open_example("hiero-de")
    assert user.show_view("binarize").notice.isVisible()


def test_stepping_through_shift_and_reduce(user, view):
    type_rule(user, view, "15342")
    user.show_view("binarize", "Shift-reduce")
    stacks = []
    for _ in range(9):
        user.press(Qt.Key.Key_Right)
        diagram = view.shift_reduce.drawings.matrix.diagram
        stacks.append(" ".join(diagram.tree.texts[node] for node in diagram.roots))
    assert stacks[3:6] == ["1 5 3 4", "1 5 [3, 4]", "1 <5, [3, 4]>"]
    assert stacks[-1] == "[1, <<5, [3, 4]>, 2>]"


def test_manual_bracketing(user, view):
    type_rule(user, view, "1 3 2")
    user.show_view("binarize", "Manual")
    page = view.manual
    click_node(user, page.drawings.matrix, 0)
    click_node(user, page.drawings.trees, 1)
    assert page.text.text() == "(1, 2) 3"
    click_node(user, page.drawings.matrix, 1)
    click_node(user, page.drawings.matrix, 2)
    assert page.prompt.text() == "Finished. Bitext parsing costs O(n⁷), but O(n⁶) is possible."
    assert "Yours\nO(n¹⁵)" in page.costs.toPlainText()
    user.press(Qt.Key.Key_Backspace)
    assert page.text.text() == "(1, 2) 3"
    user.press(Qt.Key.Key_Z, CONTROL)
    assert page.text.text() == "((1, 2), 3)"
    page.text.selectAll()
    user.qtbot.keyClicks(page.text, "(1 (2 3))")
    assert "as low as" in page.prompt.text()


def test_transforming_undoing_and_saving(user, view, tmp_path):
    user.show_view("binarize", "Whole grammar")
    page, session = view.grammar, user.session
    assert page.growth.get_row_texts(2)[:2] == ["Synchronous", "30"]
    assert page.costliest.get_row_texts(0)[:5] == ["3", "4", "4", "O(n⁸)", "3142"]
    user.press(Qt.Key.Key_Return, CONTROL)
    user.wait()
    user.choose(page.scheme, "Optimal")
    page.apply.trigger()
    user.wait()
    assert page.comparison.text() == "In use, Optimal: 32 rules (1.88×), of rank up to 2."
    assert user.result.best.text == session.input_state.references[0]
    user.pick_file(user.actions["export.rules"], tmp_path / "rules")
    assert list(read_grammar(tmp_path / "rules")) == list(session.grammar)
    sizes = []
    for command in "undo", "undo", "redo":
        user.trigger(f"edit.{command}")
        sizes.append(len(session.grammar))
    assert sizes == [30, 17, 30]

    user.show_view("rules", "Text")
    user.press(Qt.Key.Key_End, CONTROL)
    user.type_lines("(NP Eva) ||| Eva")
    assert len(session.grammar) == 31
    user.pick_file(user.actions["file.save_project_as"], tmp_path / "mine.toml")
    stored = read_project(tmp_path / "mine.toml").model
    assert (stored.transform, len(read_grammar(stored.grammar))) == ("synchronous", 18)
    user.drop(tmp_path / "mine.toml")
    assert len(session.grammar) == 31
    user.actions["edit.undo"].trigger()
    assert (len(session.grammar), session.project.model.transform) == (18, None)


def test_the_grammar_is_compared_with_all_permutations(user, view):
    user.show_view("binarize", "Permutations")
    all_permutations, grammar_permutations = view.permutations.shares.series
    assert (all_permutations.ys[3], grammar_permutations.ys[-1]) == pytest.approx(
        (100 * 22 / 24, 100 * 2 / 3)
    )


@pytest.mark.parametrize("typed", [None, "Anna read this letter on Monday"])
def test_the_decode_view_steps_through_each_scheme(user, typed):
    user.open_example("fronting")
    if typed:
        user.type_input(typed)
    for scheme, has_gap in {"source": (0, 1), "synchronous": (0, 0), "target": (1, 0)}.items():
        user.choose(user.settings.binarize, SCHEMES[scheme].title)
        scenes = []
        for _ in range(user.timeline.last_step):
            user.press(Qt.Key.Key_Right)
            user.window.repaint()
            scenes.append(user.scene)
        assert any("⊔" in scene.sentence for scene in scenes) == has_gap[0]
        assert any("⊔" in scene.output for scene in scenes) == has_gap[1]
        assert " ".join(user.scene.output[1:-1]) == user.session.input_state.references[0]
