"""What the session needs from its user before it can continue."""

from collections.abc import Callable, Sequence
from typing import Protocol

from workbench.project import CorpusFiles, Project
from workbench.project.plugins import UntrustedPlugin
from workbench.systems import Unsupported

type Continuation = Callable[[], object]


class UserPrompts(Protocol):
    """No method blocks. Each calls `proceed`, at once or later, unless the user cancels."""

    def confirm_discard_text(self, proceed: Continuation) -> None:
        """Offer to save the grammar text, if it has unsaved changes."""

    def confirm_discard_links(self, proceed: Continuation) -> None:
        """Offer to save the alignment links, if they have unsaved edits."""

    def confirm_discard_project(self, proceed: Continuation) -> None:
        """Offer to save the project, if it has unsaved changes."""

    def confirm_discard_run(self, proceed: Continuation) -> None:
        """Offer to export the translation run, if it is long and unexported."""

    def locate_missing_files(self, project: Project, proceed: Callable[[Project], None]) -> None:
        """Pass `project` to `proceed`, with the missing files that the user has located."""

    def confirm_omitting(self, unsupported: Sequence[Unsupported], proceed: Continuation) -> None:
        """Offer to open a system without its `unsupported` features and settings."""

    def choose_columns(self, files: CorpusFiles, proceed: Callable[[CorpusFiles], None]) -> None:
        """Pass `files`, which are a table, to `proceed` with the columns that the user chooses."""

    def confirm_plugin(self, error: UntrustedPlugin, proceed: Continuation) -> None:
        """Ask whether to trust the plugin of `error`."""


class NonInteractivePrompts:
    """The prompts of a session with no window: always proceed, except to run a plugin."""

    def confirm_discard_text(self, proceed: Continuation) -> None:
        proceed()

    def confirm_plugin(self, error: UntrustedPlugin, proceed: Continuation) -> None:
        raise error

    confirm_discard_links = confirm_discard_project = confirm_discard_run = confirm_discard_text

    def locate_missing_files(self, project: Project, proceed: Callable[[Project], None]) -> None:
        proceed(project)

    def choose_columns(self, files: CorpusFiles, proceed: Callable[[CorpusFiles], None]) -> None:
        proceed(files)

    def confirm_omitting(self, unsupported: Sequence[Unsupported], proceed: Continuation) -> None:
        proceed()
