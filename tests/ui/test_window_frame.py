"""The frame: the start page, lessons, the sidebar, the palette, presentation and the manual."""

import pytest
from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QSizePolicy,
    QSlider,
    QTabBar,
    QWidget,
)

from engine.grammar import parse_rule
from support.window_user import CONTROL
from workbench.project.lessons import read_lessons
from workbench.ui.actions.help_actions import create_manual_window
from workbench.ui.core.specs import Workspace
from workbench.ui.shell.appearance import set_point_size
from workbench.ui.widgets.text_formatting import elide_words
from workbench.ui.widgets.theme import apply_theme, get_theme_colors


def get_visible_panel_ids(user):
    return [panel_id for panel_id, panel in user.panels.items() if panel.isVisible()]


def test_each_lesson_goes_to_each_of_its_bookmarks(user):
    banner = user.window.banner
    for lesson in read_lessons():
        user.click(user.show_view("start").cards[lesson.id])
        for step_index, step in enumerate(lesson.steps):
            if step_index:
                user.click(banner.next_button)
            user.wait()
            assert (banner.text.text(), user.views.current_spec.id) == (step.text, step.view)
            assert user.views.current_view.has_content
            if step.step is not None:
                last_step = user.context.stepper.last_step
                expected_step = step.step if step.step >= 0 else last_step + 1 + step.step
                assert user.context.stepper.step == expected_step
        assert not banner.next_button.isEnabled()


def test_the_banner_shows_a_projects_notes_by_sentence(user):
    banner = user.window.banner
    assert banner.text.text() == "The worked example of Huang and Mi (2010)."
    user.click(banner.next_button)
    assert banner.text.text().startswith("Step with the arrow keys")
    user.trigger("lesson.close")
    assert not banner.isVisible()


def test_a_recent_file_opens_from_the_start_page(user, write):
    user.drop(write("rules", "S -> a ||| b"))
    user.open_example("passive")
    user.click_row(user.show_view("start").recent_table, 0)
    user.wait()
    assert [str(rule) for rule in user.session.grammar] == ["S -> a ||| b"]
    assert user.views.current_spec.workspace is Workspace.DECODE


def test_the_sidebar_follows_the_view_and_the_selection(user):
    assert get_visible_panel_ids(user) == ["beam", "complexity"]
    toolbar_positions = [button.pos() for button in user.window.toolbar.buttons.values()]
    user.timeline.go_to(5)
    user.panels["beam"].table.clearSelection()
    user.panels["beam"].table.row_selected.emit(0)
    assert get_visible_panel_ids(user) == ["beam", "rule"]
    user.press(Qt.Key.Key_Y, CONTROL)
    assert get_visible_panel_ids(user) == ["why_not"]
    user.show_view("rules")
    assert get_visible_panel_ids(user) == ["rule_drawing", "rule"]
    user.show_view("corpus")
    assert not user.window.sidebar.isVisible()
    assert [button.pos() for button in user.window.toolbar.buttons.values()] == toolbar_positions
    user.show_panel("beam")
    assert user.search.isVisible()
    user.type_input("(IP (NP")
    assert not user.window.sidebar.isVisible()


def test_each_edit_can_be_switched_off_and_on(user):
    session, edit_list = user.session, user.panels["edits"].list
    original_links = session.corpus.content[0].links
    session.edits.add_rules(rule := parse_rule("(NP Shalong) ||| Ariel ||| logp=50"))
    session.edits.set_weight("lm", 0.5)
    session.corpus.toggle_link(0, (0, 3))
    user.trigger("sidebar.edits")
    edited_state = session.edits.current, session.corpus.content[0].links
    assert edited_state[0].added == (rule,) and "Ariel" in user.header_text
    assert user.window.toolbar.buttons["sidebar.edits"].text() == "Edits 3"

    def click_check_boxes():
        for index in range(3):
            rect = edit_list.visualItemRect(edit_list.item(index))
            user.click(edit_list.viewport(), QPoint(rect.left() + 8, rect.center().y()))
        user.wait()

    click_check_boxes()
    assert not session.edits.current and session.corpus.content[0].links == original_links
    assert "Sharon" in user.header_text and edit_list.count() == 3
    click_check_boxes()
    assert (session.edits.current, session.corpus.content[0].links) == edited_state


def test_the_palette_reaches_a_mode_and_a_command_of_another_view(user):
    palette = user.window.command_palette
    user.press(Qt.Key.Key_P, CONTROL | Qt.KeyboardModifier.ShiftModifier)
    user.qtbot.keyClicks(palette.query, "permut\r")
    assert user.views["binarize"].permutations.isVisible() and not palette.isVisible()
    user.trigger("palette.open")
    user.qtbot.keyClicks(palette.query, "save alignments")
    assert [palette.table.get_row_texts(index)[::2] for index in (0, 2)] == [
        ["Save Alignments As…", ""],
        ["Save Alignments", "unavailable"],
    ]
    palette.query.clear()
    user.qtbot.keyClicks(palette.query, "measure coverage\r")
    user.wait()
    assert user.views["coverage"].isVisible() and user.views["coverage"].coverage


def test_presentation_hides_the_translation_and_restores_the_layout(user):
    window, header = user.window, user.views["search"].header
    original_layout = window.size(), window.sidebar.width(), QApplication.font().pointSize()
    user.press(Qt.Key.Key_F11)
    user.wait()
    assert window.isFullScreen() and not (header.isVisible() or window.sidebar.isVisible())
    assert user.search.tree.height() >= 0.6 * window.height()
    assert QApplication.font().pointSize() > original_layout[2]
    for key in Qt.Key.Key_PageDown, Qt.Key.Key_PageDown, Qt.Key.Key_PageUp, Qt.Key.Key_Right:
        user.press(key)
    assert user.timeline.step == 2
    panel_ids = []
    for key in Qt.Key.Key_B, Qt.Key.Key_C, Qt.Key.Key_R, Qt.Key.Key_B:
        user.press(key)
        panel_ids.append(get_visible_panel_ids(user))
    assert panel_ids == [["beam"], ["beam", "complexity"], ["beam", "rule"], ["rule"]]
    user.press(Qt.Key.Key_Escape)
    user.wait()
    assert header.isVisible() and window.toolbar.isVisible() and not window.isFullScreen()
    layout = window.size(), window.sidebar.width(), QApplication.font().pointSize()
    assert layout == original_layout


def test_the_manual_follows_links_and_searches(user):
    user.press(Qt.Key.Key_F1)
    manual = user.context.get_component(create_manual_window)
    assert manual.isVisible() and manual.browser.toPlainText().startswith("A ten-minute tour")
    manual.follow_link(QUrl("decoders.md#pruning"))
    assert manual.browser.textCursor().block().text() == "Pruning"
    manual.query.setText("import-linter")
    assert manual.contents.currentItem().text() == "Architecture"
    assert manual.browser.textCursor().selectedText() == "import-linter"
    manual.close()


def list_clipped_widgets(window):
    """Return the visible controls that leave their parent or are narrower than their text."""
    clipped = []
    for widget in window.findChildren(QWidget):
        parent = widget.parentWidget()
        is_scrolled = isinstance(parent.parentWidget(), QAbstractScrollArea)
        if not widget.isVisible() or widget.isWindow() or is_scrolled or widget.size().isEmpty():
            continue
        has_text = isinstance(widget, QAbstractButton | QTabBar | QAbstractSpinBox)
        is_ignored = widget.sizePolicy().horizontalPolicy() == QSizePolicy.Policy.Ignored
        is_narrow = has_text and not is_ignored and widget.width() < widget.sizeHint().width() - 2
        if is_narrow or not parent.rect().adjusted(-1, -1, 1, 1).contains(widget.geometry()):
            clipped.append(f"{type(widget).__name__} in {type(parent).__name__}")
    return clipped


def test_every_page_and_dialog_fits_a_projector_with_large_text(user, request):
    original_size = QApplication.font().pointSize()
    request.addfinalizer(lambda: set_point_size(original_size))
    user.open_chinese()
    set_point_size(14)
    user.window.resize(1280, 720)
    user.trigger("results.rescore")
    clipped = {}
    for view_id in user.views.specs:
        user.context.show_view(view_id)
        modes = user.views[view_id].modes
        for mode_index in range(modes.count() if modes else 1):
            if modes:
                modes.setCurrentIndex(mode_index)
            user.wait()
            clipped[view_id, mode_index] = list_clipped_widgets(user.window)
    assert user.window.size().toTuple() == (1280, 720)
    for action_id in "model.train", "model.tune", "model.translate", "rule.add":
        user.trigger(action_id)
        dialog = user.get_dialog()
        assert dialog.width() <= 1280 and dialog.height() <= 720
        clipped[action_id] = list_clipped_widgets(dialog)
        dialog.reject()
    assert {name: widgets for name, widgets in clipped.items() if widgets} == {}


def test_every_choice_and_number_has_a_tool_tip(user):
    control_classes = QComboBox, QAbstractSpinBox, QSlider
    controls = [child for cls in control_classes for child in user.window.findChildren(cls)]
    assert [type(child.parent()).__name__ for child in controls if not child.toolTip()] == []


def compute_contrast(first, second):
    """Return the contrast ratio of two colors, as WCAG 2 defines it."""

    def compute_luminance(color):
        channels = [
            value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4
            for value in color.getRgbF()[:3]
        ]
        return 0.2126 * channels[0] + 0.7152 * channels[1] + 0.0722 * channels[2]

    darker, lighter = sorted(map(compute_luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("theme", ["Dark", "Light"])
def test_every_text_color_has_enough_contrast(qapp, theme):
    apply_theme(theme)
    colors, palette = get_theme_colors(), qapp.palette()
    pairs = [
        (text_color, background)
        for text_color in (
            colors.foreground,
            colors.muted,
            colors.blue,
            colors.orange,
            colors.green,
        )
        for background in (colors.background, palette.window().color())
    ]
    pairs.append((palette.highlightedText().color(), palette.highlight().color()))
    assert min(compute_contrast(*pair) for pair in pairs) >= 4.5


def test_text_is_elided_between_words(qapp):
    metrics, text = QFontMetrics(qapp.font()), "the few countries that have relations"
    width = metrics.horizontalAdvance("the few countries tha…")
    assert elide_words(metrics, text, width) == "the few countries…"
    assert elide_words(metrics, text, 2 * width) == text
