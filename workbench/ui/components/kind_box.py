"""A combo box of the rule kinds, each with its rule count."""

from PySide6.QtWidgets import QComboBox

from engine.grammar.kinds import KINDS


class KindBox(QComboBox):
    def __init__(self) -> None:
        super().__init__(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setToolTip("Show only one kind of rule")
        self.addItem("all kinds", "")
        for name in KINDS:
            self.addItem(name, name)

    @property
    def kind(self) -> str:
        """The selected rule kind, or an empty string for all kinds."""
        return self.currentData()

    def show_counts(self, counts: dict[str, int]) -> None:
        for index, name in enumerate(KINDS, 1):
            self.setItemText(index, f"{name} ({counts[name]:,})" if counts else name)
