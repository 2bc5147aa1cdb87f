"""The Why Not page on its own, at the width of the sidebar."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from engine.grammar import parse_grammar
from engine.search import Translator
from support.tree_problems import WEIGHTS, generate_problems
from workbench.explaining import explain
from workbench.session.session import Session
from workbench.ui.components.why_not_page import WhyNotPage
from workbench.ui.widgets.flowing_text import FlowingText

RULES = """
(S [NP] [VP]) ||| [NP] [VP]
(NP we) ||| wir ||| 0.9
(NP we) ||| uns ||| 0.1
(VP [MD] [VB]) ||| [MD] [VB]
(MD cannot) ||| kann
(VB accept) ||| annehmen
"""
TREE = "(S (NP we) (VP (MD cannot) (VB accept)))"


@pytest.fixture
def page(qtbot):
    session = Session()
    qtbot.addWidget(page := WhyNotPage(session))
    font = page.font()
    font.setPointSize(15)
    page.setFont(font)
    page.resize(380, 400)
    page.show()
    yield page
    session.close()


def test_a_long_explanation_scrolls_without_clipping(page, qtbot):
    target = f"uns <b>kannst</b> annehmen{'x' * 60}"
    page._show_explanation(explain(Translator(parse_grammar(RULES)), TREE, target))
    page.show_derivations.trigger()
    qtbot.waitUntil(lambda: page.scroll_area.verticalScrollBar().maximum() > 0)
    QApplication.processEvents()
    assert (page.width(), page.scroll_area.horizontalScrollBar().maximum()) == (380, 0)
    for text in page.findChildren(FlowingText):
        assert text.isVisible()
        assert text.document().size().width() <= text.width()
        assert text.document().size().height() <= text.height()
    assert target in page.report.toPlainText()
    assert "The model prefers another" in page.closest_report.toPlainText()
    assert "NP(we) → uns" in page.details.toPlainText()


def test_rules_are_added_one_at_a_time_or_together(page, qtbot, monkeypatch):
    added_rules = []
    monkeypatch.setattr(page._session.edits, "add_rules", lambda *rules: added_rules.append(rules))
    page._show_explanation(explain(Translator(parse_grammar(RULES)), TREE, "<wir> kann annehme"))
    [row] = [row for row in page.suggestion_rows if "→ <wir>" in row.text.toPlainText()]
    for button in row.button, page.buttons[page.add_rules]:
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
    assert [sorted(map(str, rules)) for rules in added_rules] == [
        ["(NP we) ||| <wir>"],
        ["(NP we) ||| <wir>", "(VB accept) ||| annehme"],
    ]


def test_the_buttons_lead_to_the_step_that_lost_the_closest_translation(page, qtbot, small_lm):
    for tree, grammar, _ in generate_problems(35):
        translator = Translator(grammar, small_lm, WEIGHTS)
        target = (*translator.translate(tree).words, "missing")
        explanation = explain(translator, tree, target, beam=1)
        if (closest := explanation.closest.explanation).verdict == "search":
            break
    page._show_explanation(explanation)
    for action, signal, expected in (
        (page.go_to_step, page.time_requested, closest.loss.time),
        (page.use_beam, page.beam_requested, closest.wider_beam.beam),
    ):
        with qtbot.waitSignal(signal) as emission:
            qtbot.mouseClick(page.buttons[action], Qt.MouseButton.LeftButton)
        assert emission.args == [expected]
