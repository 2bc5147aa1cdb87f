"""An undo stack whose commands are pairs of functions."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from workbench.workers.signals import create_signal

_MERGE_INTERVAL_SECONDS = 1.5


@dataclass
class UndoCommand:
    text: str
    undo: Callable[[], None]
    redo: Callable[[], None]
    is_mergeable: bool = False
    """Whether it forms one step with a recent predecessor that has the same `text`."""
    timestamp: float = field(default_factory=time.monotonic)

    def can_merge(self, successor: UndoCommand) -> bool:
        return (
            self.is_mergeable
            and successor.is_mergeable
            and successor.text == self.text
            and successor.timestamp < self.timestamp + _MERGE_INTERVAL_SECONDS
        )


class UndoStack:
    """The stack is *clean* in the state that was last saved."""

    changed = create_signal()
    clean_changed = create_signal()
    pushed = create_signal()

    def __init__(self) -> None:
        self._commands: list[UndoCommand] = []
        self._applied_count = 0
        self._clean_count: int | None = 0
        """The value of `_applied_count` in the clean state, or None if that is unreachable."""
        self._was_clean = True

    @property
    def command_count(self) -> int:
        return len(self._commands)

    @property
    def is_clean(self) -> bool:
        return self._applied_count == self._clean_count

    @property
    def undo_command(self) -> UndoCommand | None:
        return self._commands[self._applied_count - 1] if self._applied_count else None

    @property
    def redo_command(self) -> UndoCommand | None:
        can_redo = self._applied_count < len(self._commands)
        return self._commands[self._applied_count] if can_redo else None

    def push(self, command: UndoCommand) -> None:
        """Apply `command`, and discard the commands that were undone."""
        command.redo()
        del self._commands[self._applied_count :]
        if self._clean_count is not None and self._clean_count > self._applied_count:
            self._clean_count = None
        previous = self.undo_command
        if previous and not self.is_clean and previous.can_merge(command):
            previous.redo, previous.timestamp = command.redo, command.timestamp
        else:
            self._commands.append(command)
            self._applied_count += 1
        self._emit_changes()
        self.pushed.emit()

    def undo(self) -> None:
        if command := self.undo_command:
            self._apply(command.undo, self._applied_count - 1)

    def redo(self) -> None:
        if command := self.redo_command:
            self._apply(command.redo, self._applied_count + 1)

    def clear(self) -> None:
        self._commands, self._applied_count, self._clean_count = [], 0, 0
        self._emit_changes()

    def mark_clean(self) -> None:
        self._clean_count = self._applied_count
        self._emit_changes()

    def invalidate_clean_state(self) -> None:
        """Record that no undo or redo leads to the saved state."""
        self._clean_count = None
        self._emit_changes()

    def _apply(self, function: Callable[[], None], applied_count: int) -> None:
        function()
        self._applied_count = min(applied_count, len(self._commands))  # It may clear the stack.
        self._emit_changes()

    def _emit_changes(self) -> None:
        self.changed.emit()
        if self._was_clean != self.is_clean:
            self._was_clean = self.is_clean
            self.clean_changed.emit()
