"""The labels of an alignment grid that is larger than its view."""

from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QGraphicsSimpleTextItem

from support.sentence_pairs import create_pair
from workbench.ui.views.data.alignment_canvas import AlignmentCanvas


def test_the_words_of_a_long_pair_stay_legible_and_visible(qtbot):
    words = " ".join(f"word{index}" for index in range(40))
    pair = create_pair(f"(S {words})", words, "30-30")
    qtbot.addWidget(canvas := AlignmentCanvas())
    canvas.resize(500, 300)
    canvas.show()
    canvas.show_alignment(pair, pair.links)
    labels = [item for item in canvas.items() if isinstance(item, QGraphicsSimpleTextItem)]
    rects = [label.sceneBoundingRect() for label in labels]
    assert canvas.transform().m11() == 1 and {label.rotation() for label in labels} == {0}
    assert all(sum(map(rect.intersects, rects)) == 1 for rect in rects)
    assert not canvas.grid.labels.compute_pinned_bands()

    canvas.grid.labels.scroll_into_view(cell := canvas.grid.area((30, 31), (30, 31)))
    visible_cell = canvas.viewportTransform().mapRect(cell)
    rows, columns = (target for _, target in canvas.grid.labels.compute_pinned_bands())
    assert QRectF(canvas.viewport().rect()).contains(visible_cell)
    assert (rows.left(), columns.top()) == (0, 0)
    assert rows.right() <= visible_cell.left() and columns.bottom() <= visible_cell.top()
    assert canvas.grid.find_cell(cell.center()) == (30, 30)
    assert canvas.create_figure().size.height() > 40 * canvas.grid.row_height
    canvas.drawing.clear()
    assert not canvas.grid.labels.compute_pinned_bands()
