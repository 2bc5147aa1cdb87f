"""The sentences of the test set: the filters, the table and the selected sentence's details."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from engine.grammar import Rule
from workbench.analysis import CAUSE_TITLES, Analysis
from workbench.analysis.diagnosis import CAUSE_DESCRIPTIONS
from workbench.analysis.sentence_table import CHANGED, SentenceFilter, list_column_keys
from workbench.ui.core.context import WindowContext
from workbench.ui.views.results.sentence_details import SentenceDetails
from workbench.ui.views.results.sentence_table import SentenceTable
from workbench.ui.widgets.controls import create_action, create_tool_button
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel, create_row, create_splitter
from workbench.ui.widgets.tabs import TabBar

_CATEGORY_TITLES = dict([(None, "All"), *CAUSE_TITLES.items(), (CHANGED, "Changed")])
_SHORT_TITLES: dict[str | None, str] = {
    "unknown": "OOV",
    "unreachable": "Unreach.",
    "search": "Search",
    "model": "Model",
    "undetermined": "Undet.",
}
_MIN_DIGITS_SIDE_BY_SIDE = 135
"""The width, in digits, from which the details are beside the table and not below it."""


class SentencesMode(QWidget):
    def __init__(self, context: WindowContext) -> None:
        super().__init__()
        self._session = context.session
        self._analysis: Analysis | None = None
        self._subset: set[int] | None = None
        self._subset_rule: Rule | None = None
        self.query = QLineEdit(placeholderText="Find words", clearButtonEnabled=True)
        self._category: str | None = None
        self.categories = TabBar(is_segmented=True)
        self._category_counts: dict[str | None, int] = {}
        self.table, self.details = SentenceTable(), SentenceDetails(context)
        self.subset_label = create_label()
        self.disable_rule = create_action(self, "&Disable the Rule", self._disable_rule)
        self.clear_subset = create_action(self, "Show A&ll", self.show_all, "", "close")
        self._disable_button = create_tool_button(self.disable_rule, with_text=True)
        clear_button = create_tool_button(self.clear_subset, with_text=True)
        self._subset_bar = create_panel(
            create_row(
                self.subset_label, self._disable_button, clear_button, stretch=self.subset_label
            ),
            margin=0,
        )
        self._splitter = create_splitter(
            Qt.Orientation.Vertical, (self.table, 1), (self.details, 1)
        )
        layout = create_column(
            create_row(self.categories, None),
            self._subset_bar,
            self._splitter,
            stretch=self._splitter,
        )
        create_panel(layout, self, margin=0)

        self.query.textChanged.connect(self._apply_filter)
        self.categories.currentChanged.connect(self._on_tab_selected)
        self.table.sentence_selected.connect(self._show_details)
        self.table.opened.connect(self.details.open_output.trigger)
        self.show_all()

    def show_analysis(self, analysis: Analysis) -> None:
        self._analysis, selected = analysis, self.table.selected_sentence
        # A repaired sentence leaves the category of its error, but should stay in view.
        index = selected.sentence_index if selected else len(analysis.sentences)
        updated = analysis.sentences[index : index + 1]
        if updated and updated[0].is_changed and not SentenceFilter(self._category).apply(updated):
            self._category = CHANGED
        self._apply_filter()

    def show_subset(self, label: str, sentence_indices: list[int], rule: Rule | None) -> None:
        """Show only the sentences at `sentence_indices`, which `label` describes."""
        self.subset_label.setText(f"Only sentences with {label}")
        self.query.clear()
        self._category = None
        self._set_subset(set(sentence_indices), rule)

    def show_all(self) -> None:
        self._set_subset(None, None)

    def show_category(self, category: str | None) -> None:
        self._category = category
        self._apply_filter()

    def showEvent(self, event: object) -> None:
        self.details.refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._label_tabs()
        digit_width = self.fontMetrics().horizontalAdvance("0")
        is_wide = event.size().width() >= _MIN_DIGITS_SIDE_BY_SIDE * digit_width
        orientations = Qt.Orientation.Vertical, Qt.Orientation.Horizontal
        if self._splitter.orientation() != orientations[is_wide]:
            self._splitter.setOrientation(orientations[is_wide])
            self._splitter.setSizes([3000, 2000] if is_wide else [1000, 1000])
            self.details.splitter.setOrientation(orientations[not is_wide])
            self.details.splitter.setSizes([2000, 3000] if is_wide else [5500, 4500])

    def _set_subset(self, subset: set[int] | None, rule: Rule | None) -> None:
        self._subset, self._subset_rule = subset, rule
        self._subset_bar.setVisible(subset is not None)
        self._disable_button.setVisible(rule is not None)
        self.disable_rule.setEnabled(rule is not None)
        self.clear_subset.setEnabled(subset is not None)
        self._apply_filter()

    def _apply_filter(self) -> None:
        if (analysis := self._analysis) is None:
            return
        matches = SentenceFilter(None, self.query.text(), self._subset).apply(analysis.sentences)
        groups = {
            category: SentenceFilter(category).apply(matches) for category in _CATEGORY_TITLES
        }
        listed = [key for key, group in groups.items() if group or key in (None, self._category)]
        with QSignalBlocker(tabs := self.categories):
            while tabs.count() > len(listed):
                tabs.removeTab(tabs.count() - 1)
            while tabs.count() < len(listed):
                tabs.addTab("")
            for index, category in enumerate(listed):
                tabs.setTabToolTip(index, CAUSE_DESCRIPTIONS.get(category or "", ""))
                tabs.setTabData(index, category)
            tabs.setCurrentIndex(listed.index(self._category))
        self._category_counts = {category: len(groups[category]) for category in listed}
        self._label_tabs()
        self.table.show_sentences(groups[self._category], list_column_keys(analysis))

    def _label_tabs(self) -> None:
        """Use short titles if the full ones would be elided, and so lose their counts."""
        for titles in _CATEGORY_TITLES, _CATEGORY_TITLES | _SHORT_TITLES:
            for index, (category, count) in enumerate(self._category_counts.items()):
                self.categories.setTabText(index, f"{titles[category]} {count:,}")
            if self.categories.sizeHint().width() <= self.width():
                break

    def _on_tab_selected(self, index: int) -> None:
        self.show_category(self.categories.tabData(index))

    def _show_details(self) -> None:
        self.details.show_sentence(self.table.selected_sentence)

    def _disable_rule(self) -> None:
        if self._subset_rule:
            self._session.edits.disable_rule(self._subset_rule)
            self.disable_rule.setEnabled(False)
