"""The grammar's text in the editor, which may differ from its file."""

from pathlib import Path

from engine.core.errors import InputError
from engine.core.files import read_text, write_text
from workbench.workers.signals import create_signal


class GrammarText:
    replaced = create_signal()
    """The content was changed other than by typing."""
    state_changed = create_signal()

    def __init__(self) -> None:
        self.content: str | None = ""
        """None if there is none to edit."""
        self.file: Path | None = None
        """None where saving must not overwrite the source: an example, or another dialect."""
        self.has_errors = False
        self._saved_content: str | None = ""

    @property
    def is_unsaved(self) -> bool:
        return self.content != self._saved_content

    @property
    def has_changed_on_disk(self) -> bool:
        """Whether saving would lose what another program has since written to the file."""
        try:
            on_disk = read_text(self.file) if self.file and self.is_unsaved else None
        except InputError:
            return False
        return on_disk is not None and on_disk.rstrip("\n") != (self._saved_content or "").rstrip(
            "\n"
        )

    def replace(self, content: str | None, file: Path | None, *, is_saved: bool = True) -> None:
        self.content, self.file, self._saved_content = content, file, content if is_saved else ""
        self.has_errors = False
        self.replaced.emit()
        self.state_changed.emit()

    def edit(self, content: str) -> None:
        self.content = content
        self.state_changed.emit()

    def restore(self, content: str) -> None:
        """Restore `content`, which was typed earlier and not saved."""
        self.edit(content)
        self.replaced.emit()

    def set_has_errors(self, has_errors: bool) -> None:
        self.has_errors = has_errors
        self.state_changed.emit()

    def save(self, path: Path) -> None:
        write_text(path, self.content or "")
        self.file, self._saved_content = path, self.content
        self.state_changed.emit()
