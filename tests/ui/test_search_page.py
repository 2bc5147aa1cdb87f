"""The drawings of a search, without a window."""

from itertools import combinations

import pytest
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtWidgets import QApplication

from engine.grammar import parse_grammar
from engine.search import Parsing, Translator
from workbench.replay import replay
from workbench.replay.beam_listing import build_beam_listing
from workbench.ui.debugger.beam_table import BeamTable
from workbench.ui.debugger.chart_layout import ChartLayout
from workbench.ui.debugger.search_page import SearchPage
from workbench.ui.debugger.timeline import Timeline
from workbench.ui.graphics.figure_export import write_figure
from workbench.ui.graphics.text_painting import get_text_painter
from workbench.ui.graphics.word_strip import MarkedWords, lay_out_words

WORDS = [f"word{index}" for index in range(40)]


@pytest.fixture(scope="module")
def search(small_lm):
    lines = [
        f"X -> {word} ||| {target} ||| f={-rank}"
        for word in WORDS
        for rank, target in enumerate("uvw")
    ]
    lines += ["X -> [X:1] [X:2] ||| [1] [2] ||| f=0", "X -> [X:1] [X:2] ||| [2] [1] ||| f=-0.1"]
    grammar = parse_grammar("\n".join(lines))
    parsing = Parsing(glue=True, span_limit=3, threshold=3)
    translator = Translator(grammar, small_lm, {"f": 1, "lm": 1, "glue": -5}, parsing)
    return replay(translator.record(WORDS, "cube", 0)[1], grammar)


@pytest.fixture
def page(qtbot, search):
    qtbot.addWidget(page := SearchPage(Timeline()))
    page.load(search)
    page.resize(800, 500)
    with qtbot.waitExposed(page):
        page.show()
    return page


def click_cell(qtbot, page, start, end):
    page.triangle.callouts = []
    point = page.triangle.get_cell_rect(start, end).center().toPoint()
    qtbot.mouseClick(page.triangle, Qt.MouseButton.LeftButton, pos=point)
    page.repaint()


def test_a_click_goes_to_the_first_pop_and_enlarges_its_cells(qtbot, page):
    click_cell(qtbot, page, 20, 22)
    scene = page.timeline.position.scene
    assert scene.sentence.startswith("Pop 1 for X “word20 word21”")
    assert [span for _, span in page.triangle.callouts] == [(20, 22), (20, 21), (21, 22)]
    assert page.word_strip.isVisible() and page.cube.cube.queue[0] == scene.hypothesis
    assert page.triangle.height() >= 0.55 * page.height()


def test_the_slices_of_a_cube_partition_its_points(qtbot, page, search):
    click_cell(qtbot, page, 20, 22)
    scene = page.timeline.position.scene
    pop_times = search.history.pop_times[search.history.get_cell_hypotheses(scene.cell)]
    page.timeline.go_to_time(pop_times[pop_times < len(search.history.events)].max())
    expected = search.history.get_edge_hypotheses(scene.edge, scene.cell)
    expected = expected[search.history.creation_times[expected] <= page.timeline.position.time]
    fixed_titles = set()
    for _ in range(3):
        actual = []
        for _ in range(page.cube.cube.slice_count):
            actual += [point.hypothesis for point in page.cube.cube.points.values()]
            page.cube.next_slice.trigger()
        assert sorted(actual) == expected.tolist()
        fixed_titles.add(page.cube.cube.fixed_items[0][0])
        page.cube.next_axes.trigger()
    assert fixed_titles == {"X[20,21]", "X[21,22]", "rule"}


def test_figures_have_what_the_screen_omits(qtbot, page, tmp_path):
    click_cell(qtbot, page, 20, 22)
    for view, texts in (page.triangle, WORDS), (page.cube, ["Priority queue", "pop 1"]):
        write_figure(view.create_figure(), path := tmp_path / "figure.svg", "svg")
        svg = path.read_text()
        assert [text for text in texts if f">{text}" not in svg] == []


def test_the_beam_lists_each_hypothesis_under_its_reason(qtbot, search):
    history, reasons = search.history, set()
    qtbot.addWidget(table := BeamTable())
    for cell in range(0, history.cell_count, 9):
        table.show_groups(search, build_beam_listing(search, cell, len(history.events)).groups)
        rows = [table.get_row_texts(index) for index in range(table.get_row_count())]
        rows = [row for row in rows if len(row) > 1]
        assert sorted(int(row[0]) for row in rows) == sorted(history.get_cell_hypotheses(cell))
        for hypothesis, score, _, status, reason in rows:
            expected = search.build_beam_row(int(hypothesis), len(history.events))
            assert status == expected.status and expected.reason in reason
            if reason.startswith("below threshold"):
                assert float(score) <= float(reason.split()[-1])
            reasons.add(reason.split()[0])
    assert reasons >= {"recombined", "below"}


@pytest.mark.parametrize("row_count", [1, 2])
def test_the_strip_keeps_both_ends_of_a_span_and_accounts_for_every_word(qapp, row_count):
    text_painter = get_text_painter(QApplication.font())
    marked = MarkedWords(WORDS, dict.fromkeys(range(3, 35), "current"), (3, 35))
    width = 10 * text_painter.measure("word00")
    boxes = lay_out_words(marked, text_painter, width, row_count)
    assert {"word3", "word34", "…"} <= {box.text for box in boxes}
    assert [box.start for box in boxes] == [0, *(box.end for box in boxes[:-1])]
    assert boxes[-1].start == 40
    assert all(box.right <= width and box.row < row_count for box in boxes)


def test_callouts_stay_apart_and_inside_the_chart(qapp):
    layout = ChartLayout(WORDS, 1, bounds := QRectF(0, 0, 400, 300), QApplication.font())
    rects = layout.lay_out_callouts([QPointF(399, 270)] * 5, [QSizeF(90, 24)] * 5, True)
    assert all(map(bounds.contains, rects)) and not layout.has_labels
    assert not any(first.intersects(second) for first, second in combinations(rects, 2))
    assert rects[0].top() == min(rect.top() for rect in rects)
