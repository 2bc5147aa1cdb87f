"""A combo box of binarization schemes."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from engine.transform import SCHEMES


class SchemeBox(QComboBox):
    def __init__(self, names: Iterable[str], chosen: str = "none", *, short: bool = False) -> None:
        super().__init__()
        self.setToolTip("How rules of more than two variables are split")
        for index, scheme in enumerate(map(SCHEMES.__getitem__, names)):
            self.addItem(scheme.name if short else scheme.title, scheme.name)
            self.setItemData(index, scheme.summary, Qt.ItemDataRole.ToolTipRole)
        self.choose(chosen)

    @property
    def scheme(self) -> str:
        return self.currentData()

    def choose(self, name: str | None) -> None:
        self.setCurrentIndex(self.findData(name or "none"))
