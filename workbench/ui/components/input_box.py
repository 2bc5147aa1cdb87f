"""An editable combo box for selecting one of the open inputs or typing a new one."""

from collections.abc import Sequence

from PySide6.QtCore import QStringListModel, Signal
from PySide6.QtWidgets import QComboBox, QListView

from engine.text.characters import format_line
from workbench.tasks.translation_tasks import InputEntry


class InputBox(QComboBox):
    submitted = Signal()

    def __init__(self, hint: str) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self._inputs: Sequence[InputEntry] = ()
        self._titles = QStringListModel()
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setView(QListView(uniformItemSizes=True))
        self.setModel(self._titles)
        self.setCompleter(None)  # type: ignore[arg-type]
        self.setToolTip(hint)
        self.activated.connect(self.submitted)
        editor = self.lineEdit()
        assert editor is not None
        self._editor = editor
        editor.setPlaceholderText(hint)
        editor.returnPressed.connect(self.submitted)
        self.submitted.connect(lambda: editor.setCursorPosition(0))

    @property
    def selected_entry(self) -> InputEntry | None:
        """The selected input, or None if the text was typed."""
        index = self.currentIndex()
        return (
            self._inputs[index]
            if index >= 0 and self.currentText() == self.itemText(index)
            else None
        )

    @property
    def source(self) -> str:
        """The source text, without the entry's number prefix."""
        text = self.currentText()
        return (
            entry.text
            if (entry := self.selected_entry)
            else text.removeprefix(f"{self.currentIndex() + 1}.  ")
        )

    def set_entries(self, inputs: Sequence[InputEntry]) -> None:
        if inputs is not self._inputs:
            self._inputs = inputs
            self._titles.setStringList(
                [
                    f"{number}.  {format_line(entry.sentence) or '(empty)'}"
                    for number, entry in enumerate(inputs, 1)
                ]
            )

    def show_entry(self, index: int) -> None:
        """Show the entry at `index`, without submitting it."""
        self.setCurrentIndex(index)
        self.show_text(self.itemText(index))

    def show_text(self, text: str) -> None:
        """Show `text` with the cursor at its start, without submitting it."""
        self.setEditText(text)
        self._editor.setCursorPosition(0)

    def move_by(self, steps: int) -> None:
        if 0 <= (index := self.currentIndex() + steps) < self.count():
            self.show_entry(index)
            self.submitted.emit()

    def edit_source(self) -> None:
        self.setEditText(self.source)
        self.setFocus()
