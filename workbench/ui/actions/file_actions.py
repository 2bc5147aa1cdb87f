"""The actions that create a project, and that open or import files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from engine.core.errors import EspalierError
from workbench.corpora.nltk_import import import_corpus
from workbench.project import Decoding, Project, read_project
from workbench.project.examples import list_examples
from workbench.session.session import Session
from workbench.systems import read_system
from workbench.tasks import corpus_tasks, grammar_tasks
from workbench.ui.core.context import ActionSpec, WindowContext
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.dialogs.corpus_dialog import CorpusDialog
from workbench.ui.dialogs.import_dialog import ImportDialog
from workbench.ui.widgets.prompts import open_dialog, prompt_for_input_file, prompt_for_input_files


def _start_empty_project(context: WindowContext) -> None:
    context.session.open_project(Project(), None)
    context.session.selection.request_editor()


def _import_nltk_grammar(context: WindowContext) -> None:
    def load_text(text: str) -> None:
        _start_empty_project(context)
        session.text.replace(text, None, is_saved=False)

    def import_file(path: Path) -> None:
        session.background_queue.submit(
            grammar_tasks.import_nltk,
            path,
            on_success=lambda text: session.confirm_discard_all(partial(load_text, text)),
        )

    session = context.session
    prompt_for_input_file(context.window, "Import an NLTK Grammar", import_file)


def _open_system(context: WindowContext) -> None:
    def open_configuration(path: Path) -> None:
        try:
            read_system(path)  # `open_paths` would take any other file as an input.
        except EspalierError as error:
            context.session.report_error(str(error))
        else:
            context.session.open_paths([path])

    title = "Open a Moses, cdec, Joshua or Travatar Configuration"
    name_filter = "Configurations (*.ini *.ini.* *config*);;All files (*)"
    prompt_for_input_file(context.window, title, open_configuration, name_filter)


def _open_corpus(context: WindowContext) -> None:
    dialog = CorpusDialog(context.window, context.session.project.corpus)
    open_dialog(dialog, lambda: context.session.corpus.load(dialog.get_corpus_files()))


def _import_nltk_corpus(context: WindowContext) -> None:
    def show_dialog(installed_corpora: dict[str, list[str]]) -> None:
        dialog = ImportDialog(context.window, installed_corpora)
        open_dialog(
            dialog,
            lambda: submit(import_corpus, *dialog.get_choice(), on_success=session.open_paths),
        )

    session, submit = context.session, context.session.background_queue.submit
    submit(corpus_tasks.list_nltk_corpora, on_success=show_dialog)


def _create_open_spec(
    action_id: str, title: str, shortcut: str, load: Callable[[Session, Path], object]
) -> ActionSpec:
    """Return the spec of an action that prompts for a file, and passes its path to `load`."""

    def prompt_for_file(context: WindowContext) -> None:
        dialog_title = context.actions[action_id].iconText()
        prompt_for_input_file(context.window, dialog_title, partial(load, context.session))

    return ActionSpec(
        action_id, title, MenuGroup.OPEN, prompt_for_file, shortcut, icon="folder-open-outline"
    )


def _create_example_spec(directory: Path) -> ActionSpec:
    return ActionSpec(
        f"example.{directory.name}",
        read_project(directory).about.title,
        MenuGroup.EXAMPLES,
        lambda context: context.session.open_paths([directory]),
    )


ACTIONS = (
    ActionSpec(
        "file.new_grammar",
        "&New Grammar",
        MenuGroup.PROJECTS,
        lambda context: context.session.confirm_discard_all(partial(_start_empty_project, context)),
        "Ctrl+N",
        icon="file-edit-outline",
        short_title="Write a Grammar",
    ),
    ActionSpec(
        "file.open",
        "&Open a Project or Files…",
        MenuGroup.PROJECTS,
        lambda context: prompt_for_input_files(
            context.window, "Open a Project or Files", context.session.open_paths
        ),
        "Ctrl+O",
        icon="folder-open-outline",
        short_title="Open…",
    ),
    ActionSpec(
        "file.open_system",
        "Open Another &Toolkit's System…",
        MenuGroup.PROJECTS,
        _open_system,
        icon="import",
        tool_tip="Open a Moses, cdec, Joshua or Travatar configuration",
    ),
    *map(_create_example_spec, list_examples()),
    ActionSpec(
        "file.open_corpus",
        "Open &Corpus…",
        MenuGroup.OPEN,
        _open_corpus,
        "Ctrl+Shift+C",
        icon="folder-open-outline",
    ),
    _create_open_spec(
        "file.open_grammar",
        "Open &Grammar…",
        "Ctrl+G",
        lambda session, path: session.grammar_document.open_file(path),
    ),
    _create_open_spec(
        "file.open_lm",
        "Open &Language Model…",
        "Ctrl+L",
        lambda session, path: session.model_state.load_language_model(path),
    ),
    _create_open_spec(
        "file.open_weights",
        "Open &Weights…",
        "Ctrl+Shift+G",
        lambda session, path: session.edits.load_weights(path),
    ),
    _create_open_spec(
        "file.open_input",
        "Open &Input…",
        "Ctrl+I",
        lambda session, path: session.input_state.load(Decoding(path)),
    ),
    _create_open_spec(
        "file.open_parser",
        "Open a Parser or a Treebank…",
        "",
        lambda session, path: session.model_state.load_parser(path),
    ),
    ActionSpec(
        "file.import_grammar", "Import an NLT&K Grammar…", MenuGroup.OPEN, _import_nltk_grammar
    ),
    ActionSpec("file.import_corpus", "Import an NLTK Corpus…", MenuGroup.OPEN, _import_nltk_corpus),
    ActionSpec(
        "file.quit", "&Quit", MenuGroup.QUIT, lambda context: context.window.close(), "Ctrl+Q"
    ),
)
