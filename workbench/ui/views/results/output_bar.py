"""The choice of the output to analyze and of its baseline, with the output's status."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from workbench.analysis.translated_file import TranslatedFile
from workbench.session.analysis_state import BASELINE, LATEST
from workbench.session.session import Session
from workbench.ui.views.results.eliding_combo_box import ElidingComboBox
from workbench.ui.widgets.controls import create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_panel, create_row
from workbench.ui.widgets.text_formatting import format_tool_tip
from workbench.ui.widgets.theme import get_theme_colors

_COMBO_BOX_CHARACTERS = 14
_NO_BASELINE = "No baseline"


class OutputBar(QWidget):
    def __init__(self, session: Session, main_action: QAction, *icon_actions: QAction) -> None:
        super().__init__()
        self._session = session
        self.baseline_box = ElidingComboBox(_COMBO_BOX_CHARACTERS, "The baseline")
        self.output_box = ElidingComboBox(_COMBO_BOX_CHARACTERS, "The output to analyze")
        self.status = create_label()
        self._layout = layout = create_row(
            *(self.baseline_box, "→", self.output_box),
            *(create_tool_button(main_action, with_text=True), self.status),
            *map(create_tool_button, icon_actions),
        )
        for box in self.baseline_box, self.output_box:
            layout.setStretchFactor(box, 2)
        create_panel(layout, self, margin=0)
        for box in self.baseline_box, self.output_box:
            box.activated.connect(self._select_outputs)

    def update_choices(self) -> None:
        analysis = self._session.analysis
        choices = analysis.list_choices()
        for box, key in (
            (self.baseline_box, analysis.baseline_key),
            (self.output_box, analysis.output_key),
        ):
            box.clear()
            if box is self.baseline_box:
                box.addItem(_NO_BASELINE, None)
            for choice_key, choice in choices.items():
                box.addItem(choice.label, choice_key)
                tool_tip = format_tool_tip(choice.label)
                box.setItemData(box.count() - 1, tool_tip, Qt.ItemDataRole.ToolTipRole)
            index = box.findData(key)
            box.setCurrentIndex(max(index, 0) if box is self.baseline_box else index)

    def update_status(self) -> None:
        analysis, translation = self._session.analysis, self._session.translation
        run = analysis.output.origin if analysis.output else None
        stale_reason = translation.stale_reason if analysis.output_key == LATEST else None
        fields = list(analysis.result.notes if analysis.result else ())
        if translation.is_translating:
            fields, stale_reason = ["Translating…"], None
        elif stale_reason:
            fields = [f"Stale: the {stale_reason} changed"]
        elif isinstance(run, TranslatedFile) and (count := analysis.undiagnosed_count):
            fields.append(
                f"Finding causes, {count:,} left"
                if analysis.is_working
                else f"{count:,} not diagnosed"
            )
        elif isinstance(run, TranslatedFile):
            if count := run.outcomes.failure_count:
                fields.append(f"{count:,} left empty")
            fields.append(f"{run.settings.decoder}, {run.seconds:.2f} s")
        self.status.setText(" · ".join(fields))
        self._layout.setStretchFactor(self.status, 3 if fields else 0)
        is_pinned = run is not None and run is translation.baseline
        is_pinned &= (analysis.output_key, analysis.baseline_key) == (LATEST, BASELINE)
        self.baseline_box.setItemText(0, "Pinned as baseline" if is_pinned else _NO_BASELINE)
        colors, palette = get_theme_colors(), self.palette()
        palette.setColor(
            self.status.foregroundRole(), colors.orange if stale_reason else colors.muted
        )
        self.status.setPalette(palette)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.update_status()

    def _select_outputs(self) -> None:
        output_key = self.output_box.currentData() or LATEST
        self._session.analysis.select_outputs(output_key, self.baseline_box.currentData())
