"""The base class of the pages of a workspace."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.session.undo import UndoStack
from workbench.ui.widgets.content_or_hint import ContentOrHint
from workbench.ui.widgets.stepper import Stepper
from workbench.ui.widgets.tabs import ModeStack


class View(ContentOrHint):
    """Shows `content` or, after `show_hint`, a hint with buttons for `empty_state_actions`.

    The shell calls the `get_` methods when the view becomes current, and after `state_changed`.
    """

    state_changed = Signal()

    def __init__(
        self, content: QWidget, *empty_state_actions: QAction, modes: ModeStack | None = None
    ) -> None:
        """`modes`, if given, is a part of `content`. The shell shows its switch beside the tabs."""
        super().__init__(content, *empty_state_actions)
        self.modes = modes
        self.show_content()
        for stack in (self, modes) if modes else (self,):
            stack.currentChanged.connect(lambda: self.state_changed.emit())

    @property
    def has_content(self) -> bool:
        return self.currentIndex() > 0

    @property
    def is_waiting(self) -> bool:
        """Whether the view has work pending that is not in a queue of the session."""
        return False

    def get_commands(self) -> list[list[QAction]]:
        """Return the groups of the Page menu. Their shortcuts work while the view is current."""
        return []

    def get_stepper(self) -> Stepper | None:
        """Return the stepper that the toolbar's step buttons drive."""
        return None

    def get_undo_stack(self) -> UndoStack | None:
        """Return the stack that Undo acts on, or None for the model's most recently used stack."""
        return None

    def get_filter_field(self) -> QLineEdit | None:
        """Return the field that Find focuses."""
        return None

    def get_focus_widget(self) -> QWidget | None:
        """Return the widget that receives the keyboard focus when the view becomes current."""
        return stepper.slider if (stepper := self.get_stepper()) else None

    def set_presenting(self, is_presenting: bool) -> None:
        """Hide, or show again, whatever would distract an audience."""
