"""A slice of one edge's cube, with the items of its axes, and the priority queue of its node."""

from PySide6.QtCore import QLineF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPen, QResizeEvent

from workbench.replay.cubes import AxisItem, Cube, CubePoint, SliceAxis, SliceSelection
from workbench.reporting.formatting import format_count
from workbench.ui.debugger.queue_painting import paint_queue
from workbench.ui.debugger.timeline import Cursor
from workbench.ui.graphics.figure_export import add_save_actions
from workbench.ui.graphics.painted_view import MARGIN, HitArea, PaintedView, compute_visible_range
from workbench.ui.graphics.text_painting import (
    ALIGN_CENTER,
    ALIGN_RIGHT,
    draw_text,
    format_score,
    get_text_painter,
)
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.layouts import create_panel, create_row
from workbench.ui.widgets.text_formatting import elide_words
from workbench.ui.widgets.theme import blend_colors, get_theme_colors

# In lines of text.
_MIN_LABEL_WIDTH, _QUEUE_WIDTH, _MIN_WIDTH_FOR_SIDE_QUEUE = 6.5, 18, 36
_MAX_QUEUE_ROWS, _MAX_ROWS, _MAX_COLUMNS = 12, 8, 5
"""The limits on the screen, which keep a step fast in a large window."""


class CubeGrid(PaintedView):
    """Each column's label has a line of its own above the grid, so that no word is rotated."""

    size_in_lines = QSize(25, 22)

    def __init__(self) -> None:
        super().__init__()
        self.cube: Cube | None = None
        self._cursor: Cursor | None = None
        self._selection = SliceSelection()
        self.previous_slice, self.next_slice, self.next_axes = actions = (
            create_action(self, "Previous Slice", lambda: self._move_slice(-1), "", "chevron-left"),
            create_action(self, "Next Slice", lambda: self._move_slice(1), "", "chevron-right"),
            create_action(self, "Show Other Axes", self._rotate_axes, "", "axis-arrow"),
        )
        (layout := create_row(*map(create_tool_button, actions))).setSpacing(0)
        self._buttons = create_panel(layout, margin=0)
        self._buttons.setParent(self)
        self._buttons.hide()
        self.setMinimumSize(200, 120)
        add_save_actions(self, self.create_figure)
        self.setToolTip(
            "The current rules and children, each axis best first. A filled point has been popped, "
            "a dashed one is in the priority queue, and a dimmed one is pushed later."
        )

    def show_step(self, cursor: Cursor) -> None:
        previous, self._cursor = self._cursor, cursor
        is_same_cube = previous and previous.scene.edge == cursor.scene.edge
        self._select(SliceSelection(self._selection.axis_offset if is_same_cube else 0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._position_buttons()

    def compute_figure_size(self) -> QSize:
        if (cube := self.cube) is None:
            return self.size()
        metrics, line_height = self.drawing_metrics, self.drawing_metrics.height()
        axes = [axis for axis in (cube.rows, cube.columns) if axis]
        labels = [axis.get_item(rank).label for axis in axes for rank in axis.ranks]
        label_width = max(
            *map(metrics.horizontalAdvance, labels), 2 * _MIN_LABEL_WIDTH * line_height
        )
        column_count = len(cube.columns.ranks) if cube.columns else 1
        grid_width = label_width + (column_count + 1) * self._compute_cell_width(cube)
        line_count = max(2 * len(cube.rows.ranks) + column_count + 4, len(cube.queue or ()) + 2)
        return QSize(
            round(
                max(
                    grid_width + (_QUEUE_WIDTH + 1) * line_height,
                    (_MIN_WIDTH_FOR_SIDE_QUEUE + 1) * line_height,
                )
            ),
            (line_count + len(cube.fixed_items) + 1) * line_height,
        )

    def paint_content(self, painter: QPainter, rect: QRectF) -> None:
        colors, line_height = get_theme_colors(), self.drawing_metrics.height()
        if (cube := self.cube) is None or self._cursor is None:
            painter.setPen(colors.muted)
            painter.drawText(
                rect,
                Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap,
                "This step has no cube.",
            )
            return
        rect.setTop(self._paint_header(painter, cube, rect))
        max_row_count = len(cube.queue or ()) if self.is_painting_figure else _MAX_QUEUE_ROWS
        if cube.queue is None:
            self._paint_grid(painter, cube, rect)
        elif self.is_painting_figure or rect.width() >= max(
            _MIN_WIDTH_FOR_SIDE_QUEUE * line_height, 1.5 * rect.height()
        ):
            grid_width = rect.width() - _QUEUE_WIDTH * line_height
            self._paint_grid(
                painter, cube, rect.adjusted(0, 0, grid_width - rect.width() - MARGIN, 0)
            )
            self.hit_areas += paint_queue(
                painter, self._cursor, cube.queue, rect.adjusted(grid_width, 0, 0, 0), max_row_count
            )
        else:
            queue_line_count = min(max(rect.height() // line_height // 3, 2), len(cube.queue) + 1)
            grid_rect = rect.adjusted(0, 0, 0, -queue_line_count * line_height - 2)
            rect.setTop(self._paint_grid(painter, cube, grid_rect) + 2)
            self.hit_areas += paint_queue(painter, self._cursor, cube.queue, rect, max_row_count)

    def _select(self, selection: SliceSelection) -> None:
        self._selection, self.cube = selection, None
        if cursor := self._cursor:
            replay, scene, horizon, _, time = cursor
            if scene.rule is not None and scene.hypothesis >= 0 and scene.action != "SKIP":
                self.cube = replay.build_cube(scene.hypothesis, time, horizon, selection)
        self._buttons.setVisible(bool(self.cube and self.cube.fixed_items))
        for action in self.previous_slice, self.next_slice:
            action.setEnabled(bool(self.cube and self.cube.slice_count > 1))
        self._position_buttons()
        self.update()

    def _move_slice(self, offset: int) -> None:
        self._select(self._selection._replace(slice_offset=self._selection.slice_offset + offset))

    def _rotate_axes(self) -> None:
        self._select(SliceSelection(self._selection.axis_offset + 1))

    def _position_buttons(self) -> None:
        size = self._buttons.sizeHint()
        self._buttons.setGeometry(self.width() - size.width() - 1, 1, *size.toTuple())

    def _compute_cell_width(self, cube: Cube) -> int:
        texts = ["pop 00", *(format_score(point.score) for point in cube.points.values())]
        return round(max(map(get_text_painter(self.drawing_font).measure, texts))) + 10

    def _paint_header(self, painter: QPainter, cube: Cube, rect: QRectF) -> float:
        """Paint the names of the axes and of the slice, and return their bottom edge."""
        colors = get_theme_colors()
        line = QRectF(rect.left(), rect.top() - 2, rect.width(), painter.fontMetrics().height())
        title = f"↓ {cube.rows.title}" + (f"  → {cube.columns.title}" if cube.columns else "")
        button_width = self._buttons.width() * bool(
            cube.fixed_items and not self.is_painting_figure
        )
        draw_text(painter, line.adjusted(0, 0, -button_width, 0), title, colors.foreground)
        self.hit_areas.append(HitArea(QRectF(line), title))
        line.translate(0, max(self._buttons.height() - 4 - line.height(), 0) * bool(button_width))
        number = f"{cube.slice_number}/{cube.slice_count}"
        names = [f"{title} = {_format_item(item)}" for title, item in cube.fixed_items]
        shown_items = cube.fixed_items[: None if self.is_painting_figure else 1]
        for index, (title, item) in enumerate(shown_items):
            line = line.translated(0, line.height())
            self.hit_areas.append(HitArea(line, f"Slice {number}: {'; '.join(names)}"))
            suffix = f" {format_score(item.score)}"
            suffix += f", +{len(names) - 1}" * (len(shown_items) < len(names))
            text = f"slice {number}: " * (index == 0) + f"{title} = {item.label}"
            width = line.width() - painter.fontMetrics().horizontalAdvance(suffix)
            if painter.fontMetrics().horizontalAdvance(text) > width:
                text = text.removeprefix("slice ")
            draw_text(
                painter,
                line,
                elide_words(painter.fontMetrics(), text, int(width)) + suffix,
                colors.muted,
            )
        return line.bottom() + 2

    def _paint_grid(self, painter: QPainter, cube: Cube, rect: QRectF) -> float:
        """Paint the points that fit in `rect` around the center, and return the bottom edge."""
        colors, metrics = get_theme_colors(), painter.fontMetrics()
        line_height, cell_width = metrics.height(), self._compute_cell_width(cube)
        line_count = int(rect.height() // line_height)
        max_rows, max_columns = (
            (line_count, line_count) if self.is_painting_figure else (_MAX_ROWS, _MAX_COLUMNS)
        )
        columns: dict[int, AxisItem] = {}
        if cube.columns:
            min_label_width = min(
                max(rect.width() / 3, _MIN_LABEL_WIDTH * line_height),
                2 * _MIN_LABEL_WIDTH * line_height,
            )
            max_count = int((rect.width() - min_label_width) // cell_width)
            max_count = min(
                max_count, line_count - 1 - 2 * min(len(cube.rows.ranks), max(line_count // 3, 2))
            )
            columns = _select_items(cube.columns, cube.center[1], min(max_count, max_columns))
        cut_column_count = cube.columns.size - len(columns) if cube.columns else 0
        line_count -= len(columns)
        line_count -= bool(
            cut_column_count
            or cube.rows.size > min(line_count // 2, len(cube.rows.ranks), max_rows)
        )
        rows = _select_items(cube.rows, cube.center[0], min(line_count // 2, max_rows))
        label_width = max(
            get_text_painter(painter.font()).measure(_format_item(item))
            for item in (*rows.values(), *columns.values())
        )
        left = min(rect.left() + label_width, rect.right() - max(len(columns), 1) * cell_width)
        top = rect.top() + len(columns) * line_height

        for index, rank in enumerate(columns):
            right = left + (index + 1) * cell_width
            line = QRectF(
                right - cell_width, top - (index + 1) * line_height, cell_width, line_height
            )
            draw_text(painter, line, format_score(columns[rank].score), colors.muted, ALIGN_CENTER)
            painter.setPen(colors.muted)
            painter.drawLine(QLineF(line.center().x(), line.bottom(), line.center().x(), top))
            line = QRectF(rect.left(), line.top(), line.left() - rect.left(), line_height)
            self._paint_label(painter, line, columns, rank)
        for row_index, row_rank in enumerate(rows):
            line = QRectF(
                rect.left(), top + 2 * row_index * line_height, left - rect.left() - 4, line_height
            )
            self._paint_label(painter, line.translated(0, 1), rows, row_rank)
            score_text = format_score(rows[row_rank].score)
            draw_text(
                painter, line.translated(0, line_height - 2), score_text, colors.muted, ALIGN_RIGHT
            )
            for index, rank in enumerate(columns or [0]):
                cell = QRectF(left + index * cell_width, line.top(), cell_width, 2 * line_height)
                self._paint_point(
                    painter, cell.adjusted(1, 1, -2, -2), cube.points.get((row_rank, rank))
                )
        cut_counts = {"row": cube.rows.size - len(rows), "column": cut_column_count}
        note = ", ".join(
            f"+{format_count(count, noun)}" for noun, count in cut_counts.items() if count
        )
        line = QRectF(rect.left(), top + 2 * len(rows) * line_height, rect.width(), line_height)
        draw_text(painter, line, note, colors.muted)
        return line.bottom() if note else line.top()

    def _paint_label(
        self, painter: QPainter, rect: QRectF, items: dict[int, AxisItem], rank: int
    ) -> None:
        """Paint the words that distinguish the item at `rank` from another of `items`."""
        reference = next(
            (item.label for other_rank, item in items.items() if other_rank != rank), ""
        )
        text = get_text_painter(painter.font()).fit_difference(
            items[rank].label.split(), reference.split(), rect.width()
        )
        draw_text(painter, rect, text, get_theme_colors().foreground, ALIGN_RIGHT)
        self.hit_areas.append(HitArea(rect, f"{rank + 1}. {_format_item(items[rank])}"))

    def _paint_point(self, painter: QPainter, rect: QRectF, point: CubePoint | None) -> None:
        assert self._cursor
        colors, text = get_theme_colors(), get_text_painter(painter.font())
        status = point and point.status
        style = Qt.PenStyle.DashLine if status == "queued" else Qt.PenStyle.SolidLine
        is_live = status in ("popped", "queued")
        pen = QPen(colors.blue if is_live else colors.grid_line, 1.5 if is_live else 1, style)
        if point and point.hypothesis == self._cursor.scene.hypothesis:
            pen = QPen(colors.orange, 3, style)
        painter.setPen(pen)
        painter.setBrush(
            blend_colors(colors.blue, colors.background, 0.2)
            if status == "popped"
            else Qt.BrushStyle.NoBrush
        )
        painter.drawRect(rect)
        if point:
            caption = f"pop {point.pop_number}" if point.pop_number else ""
            caption = {"queued": f"#{point.hypothesis}", "pruned": "✗"}.get(point.status, caption)
            if text.measure(caption) > rect.width() - 4:
                caption = caption.removeprefix("pop ") * (point.status != "queued")
            color = colors.foreground if is_live else colors.muted
            line = rect.adjusted(0, 1, 0, -rect.height() / 2)
            text.draw(painter, line, format_score(point.score), color, ALIGN_CENTER)
            text.draw(painter, line.translated(0, line.height() - 1), caption, color, ALIGN_CENTER)
            self.hit_areas.append(HitArea(rect, f"#{point.hypothesis}, {status}", point.hypothesis))


def _select_items(axis: SliceAxis, center_rank: int, max_count: int) -> dict[int, AxisItem]:
    indices = compute_visible_range(axis.ranks.index(center_rank), max_count, len(axis.ranks))
    return {axis.ranks[index]: axis.get_item(axis.ranks[index]) for index in indices}


def _format_item(item: AxisItem) -> str:
    return f"{item.label} {format_score(item.score)}"
