"""Check boxes for the systems whose phrase coverage is measured, and a field that adds others."""

from collections.abc import Collection

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from engine.core.errors import EspalierError
from workbench.coverage import DEFAULT_SYSTEMS, parse_system_name
from workbench.ui.widgets.controls import create_combo_box
from workbench.ui.widgets.labels import create_label
from workbench.ui.widgets.layouts import create_column, create_panel
from workbench.ui.widgets.text_formatting import format_as_sentence

_LISTED_SYSTEMS = ("phrases", "hiero", "spmt", *DEFAULT_SYSTEMS)


class SystemList(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.list, self.baseline = QListWidget(), create_combo_box()
        self.list.setSizeAdjustPolicy(QListWidget.SizeAdjustPolicy.AdjustToContents)
        self.baseline.setToolTip("The system whose phrase pairs the others are compared with")
        self.other = QLineEdit(placeholderText="Add, such as ghkm-2+all")
        self.other.setToolTip(
            "A name is phrases, hiero, spmt or ghkm-N; then optionally +spmt, +all, and one of "
            "+left, +right and +head. Press Return to add it."
        )
        self.error = create_label(wrap=True)
        widgets = "Systems", self.list, self.other, self.error, "Baseline", self.baseline
        create_panel(create_column(*widgets, stretch=self.list), self, margin=0)
        self.other.returnPressed.connect(self.add_typed_systems)
        self.other.textChanged.connect(self.error.hide)
        self.reset(has_trees=False)

    def get_checked_names(self) -> list[str]:
        items = map(self.list.item, range(self.list.count()))
        return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]

    def reset(self, *, has_trees: bool) -> None:
        """List the standard systems that apply to a corpus, and check the default ones."""
        for widget in self.list, self.baseline, self.other:
            widget.clear()
        self.error.hide()
        for name in _LISTED_SYSTEMS:
            if has_trees or not parse_system_name(name).uses_trees:
                self._add_system(name)
        self.check_only(DEFAULT_SYSTEMS if has_trees else ["hiero"])

    def check_only(self, names: Collection[str]) -> None:
        for item in map(self.list.item, range(self.list.count())):
            is_checked = item.text() in names
            item.setCheckState(Qt.CheckState.Checked if is_checked else Qt.CheckState.Unchecked)

    def add_typed_systems(self) -> bool:
        """Add and check the typed systems. Return False, and show why, if a name is invalid."""
        names = self.other.text().replace(",", " ").split()
        try:
            for name in names:
                parse_system_name(name)
        except EspalierError as error:
            self.error.setText(f"✗ {format_as_sentence(str(error))}.")
            self.error.show()
            return False
        for name in names:
            self._add_system(name)
        self.check_only({*self.get_checked_names(), *names})
        self.other.clear()
        return True

    def _add_system(self, name: str) -> None:
        if self.baseline.findText(name) < 0:
            self.baseline.addItem(name)
            self.list.scrollToItem(QListWidgetItem(name, self.list))
