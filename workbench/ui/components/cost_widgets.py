"""The controls that choose a decoding model, and a table of costs under that model."""

import html

from PySide6.QtCore import QEvent, QUrl, Signal
from PySide6.QtWidgets import QTextBrowser, QWidget

from engine.lm.arpa_repair import ORDERS
from engine.transform.costs import Cost
from workbench.session.session import Session
from workbench.statistics.complexity_text import DecodingModel, format_big_o
from workbench.ui.widgets.controls import create_spin_box
from workbench.ui.widgets.layouts import create_panel, create_row
from workbench.ui.widgets.tabs import TabBar
from workbench.ui.widgets.text_formatting import format_colored_text
from workbench.ui.widgets.theme import get_theme_colors

_DEFAULT_LM_ORDER = 3
UNBINARIZED = "Unbinarized"


class DecodingModelBox(QWidget):
    """The kind of input and the LM order, which follows the session's language model."""

    changed = Signal()

    def __init__(self, session: Session, *, has_caption: bool = True) -> None:
        super().__init__()
        self.input = TabBar("string", "tree", is_segmented=True)
        self.input.setToolTip("The decoder's input. A tree needs no parsing.")
        self.order = create_spin_box(ORDERS[0], ORDERS[-1])
        self.order.setToolTip("The order m of the language model")
        caption = ["Input"] * has_caption
        create_panel(create_row(*caption, self.input, "LM order", self.order), self, margin=0)
        for signal in self.input.currentChanged, self.order.valueChanged:
            signal.connect(lambda: self.changed.emit())

        def update_order() -> None:
            self.order.setValue(session.model_state.lm_order or _DEFAULT_LM_ORDER)

        session.model_state.changed.connect(update_order)
        update_order()

    @property
    def model(self) -> DecodingModel:
        return DecodingModel(self.order.value(), self.input.currentIndex() == 1)


class CostTable(QTextBrowser):
    """Decoding and bitext parsing costs. A click on a decoding cost unfolds its arithmetic."""

    def __init__(self, model_box: DecodingModelBox) -> None:
        super().__init__(openLinks=False)
        self._model_box = model_box
        self._costs: dict[str, Cost] = {}
        self._notes: list[str] = []
        self._unfolded_rows: set[int] = set()
        self.anchorClicked.connect(self._toggle_row)
        model_box.changed.connect(self._update_html)

    def show_costs(self, costs: dict[str, Cost], *notes: str) -> None:
        """Show a row for each title in `costs`, and then the plain paragraphs `notes`."""
        self._costs, self._notes = costs, list(notes)
        self._update_html()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._update_html()

    def _toggle_row(self, url: QUrl) -> None:
        self._unfolded_rows ^= {int(url.toString())}
        scroll_position = self.verticalScrollBar().value()
        self._update_html()
        self.verticalScrollBar().setValue(scroll_position)

    def _update_html(self) -> None:
        model, colors = self._model_box.model, get_theme_colors()
        titles = (format_colored_text(text, colors.muted) for text in ("", "Decoding", "Bitext"))
        rows = ["".join(f"<td>{title}</td>" for title in titles)]
        is_cheapest = model.find_cheapest([*self._costs.values()])
        for index, (title, cost) in enumerate(self._costs.items()):
            mark = format_colored_text(" ✓", colors.green) * is_cheapest[index]
            link = f'<a href="{index}">{model.format_cost(cost)}</a>{mark}'
            rows.append(f"<td>{title}</td><td>{link}</td><td>{format_big_o(cost.bitext)}</td>")
            if index in self._unfolded_rows:
                lines = (
                    format_colored_text(t, colors.muted) for t in model.format_arithmetic(cost)
                )
                rows.append(f'<td colspan="3">{"<br>".join(lines)}</td>')
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        self.setHtml(
            f'<table width="100%" cellspacing="0">{table}</table>' * bool(self._costs)
            + "".join(f'<div style="margin-top: 5px">{html.escape(n)}</div>' for n in self._notes)
        )
