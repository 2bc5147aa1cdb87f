"""Three binarizations of one rule side by side, each headed by its cost."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QLabel, QToolButton, QWidget

from engine.grammar import Rule
from engine.transform import bracket, cost_of
from workbench.statistics import rule_costs
from workbench.ui.components.cost_widgets import UNBINARIZED, DecodingModelBox
from workbench.ui.components.scheme_box import SchemeBox
from workbench.ui.views.grammar.binarize_drawings import BracketingDiagram, Drawings
from workbench.ui.views.grammar.parts_label import PartsLabel
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row
from workbench.ui.widgets.tabs import TabBar
from workbench.ui.widgets.text_formatting import format_colored_text
from workbench.ui.widgets.theme import get_theme_colors

_LEGEND = (
    "Columns: source order. Rows: target order. A gap is hatched or ⊔, and V′ follows the gap."
)
_MIN_PART_LINES, _MAX_PART_LINES = 3, 10
_ORIENTATIONS = Qt.Orientation.Vertical, Qt.Orientation.Horizontal


class CostHeading:
    """A cost as a button, the mark of the cheapest, and the arithmetic that the button unfolds."""

    def __init__(self) -> None:
        self.button, self.mark = QToolButton(), QLabel()
        self.button.setCheckable(True)
        self.button.setToolTip(
            "The time to decode n words with this rule. Click for the arithmetic."
        )
        (font := QFont()).setBold(True)
        self.button.setFont(font)
        self.arithmetic = create_label(wrap=True)
        self.arithmetic.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.arithmetic.hide()
        self.button.toggled.connect(self.arithmetic.setVisible)


class SchemeColumn(QWidget):
    def __init__(self, scheme: str) -> None:
        super().__init__()
        self.box, self.heading = SchemeBox(rule_costs.COMPARED_SCHEMES, scheme), CostHeading()
        self.drawings, self.parts = Drawings(), PartsLabel(_MAX_PART_LINES)
        head = create_row(self.box, self.heading.button, self.heading.mark, None)
        widgets = head, self.heading.arithmetic, self.drawings, self.parts
        create_panel(create_column(*widgets, stretch=self.drawings), self, margin=0)
        self.drawings.node_clicked.connect(self._toggle_mark)

    def show_rule(self, rule: Rule) -> None:
        tree = bracket(rule.permutation, self.box.scheme)
        self.cost, self._diagram = cost_of(tree), BracketingDiagram(rule, tree, tree.roots)
        self.drawings.show_diagram(self._diagram)
        self.parts.show_parts(rule, tree)

    def _toggle_mark(self, node: int) -> None:
        self._diagram = self._diagram._replace(marked={node} - {*self._diagram.marked})
        self.drawings.show_diagram(self._diagram)


class SchemesPage(QWidget):
    """The caller lays out `unbinarized_head`, the cost of the whole rule."""

    def __init__(self, model_box: DecodingModelBox) -> None:
        super().__init__()
        self._model_box = model_box
        self._rule: Rule | None = None
        self.columns = [SchemeColumn(name) for name in ("source", "synchronous", "target")]
        self.unbinarized = CostHeading()
        self.unbinarized.arithmetic.setAlignment(Qt.AlignmentFlag.AlignRight)
        head = create_row(UNBINARIZED, self.unbinarized.button, self.unbinarized.mark)
        self.unbinarized_head = create_panel(head, margin=0)
        self.headings = [self.unbinarized, *(column.heading for column in self.columns)]
        self.drawing_switch = TabBar("Matrix", "Tree", is_segmented=True)
        # A footer of constant height keeps the choice of arrangement from affecting itself.
        (policy := self.drawing_switch.sizePolicy()).setRetainSizeWhenHidden(True)
        self.drawing_switch.setSizePolicy(policy)
        self.drawing_switch.setToolTip("The drawing to show while there is no room for both")
        columns, legend = create_row(), create_label(_LEGEND)
        for column in self.columns:
            columns.addWidget(column, 1)
            column.box.currentIndexChanged.connect(
                lambda: self._rule and self.show_rule(self._rule)
            )
        footer = create_row(legend, self.drawing_switch, stretch=legend)
        content = create_column(self.unbinarized.arithmetic, columns, footer)
        content.setStretchFactor(columns, 1)
        create_panel(content, self, margin=0)

        # Deferred, because the sizes are known only after the next layout.
        self._arrange_timer = QTimer(self, singleShot=True, interval=0)
        self._arrange_timer.timeout.connect(self._arrange_drawings)
        self.drawing_switch.currentChanged.connect(self._arrange_drawings)
        for column in self.columns:
            column.drawings.resized.connect(self._arrange_timer.start)
            for other in self.columns:
                column.heading.button.toggled.connect(other.heading.button.setChecked)
        model_box.changed.connect(self._show_costs)

    def show_rule(self, rule: Rule) -> None:
        self._rule = rule
        for column in self.columns:
            column.show_rule(rule)
        self._show_costs()
        self._arrange_timer.start()

    def _show_costs(self) -> None:
        if not self._rule:
            return
        model = self._model_box.model
        costs = [cost_of(bracket(self._rule.permutation, "none")), *(c.cost for c in self.columns)]
        mark = format_colored_text("cheapest", get_theme_colors().green)
        for heading, cost, is_cheapest in zip(
            self.headings, costs, model.find_cheapest(costs), strict=True
        ):
            separator = ". " if heading is self.unbinarized else "\n"
            heading.button.setText(model.format_cost(cost))
            heading.mark.setText(mark * is_cheapest)
            heading.arithmetic.setText(separator.join(model.format_arithmetic(cost)))

    def _arrange_drawings(self) -> None:
        """Give all columns the same arrangement: both drawings if they fit, or else one."""
        line_count = max(column.parts.count_lines() for column in self.columns)
        # The rules scroll sooner than the matrix, which leads the page.
        first = self.columns[0]
        free_height = (
            first.drawings.height()
            + first.parts.height()
            - first.drawings.matrix.sceneRect().height()
        )
        free_line_count = int(free_height - 4) // (self.fontMetrics().lineSpacing() + 1)
        line_count = min(line_count, max(free_line_count, _MIN_PART_LINES), _MAX_PART_LINES)
        for column in self.columns:
            column.parts.set_line_range(line_count, line_count)
        drawings = [column.drawings for column in self.columns]
        fitting = (o for o in _ORIENTATIONS if all(d.can_fit(o) for d in drawings))
        orientation = next(fitting, None)
        self.drawing_switch.setVisible(orientation is None)
        for column_drawings in drawings:
            column_drawings.arrange(orientation, self.drawing_switch.currentIndex())
