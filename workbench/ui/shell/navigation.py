"""Switches to the view that shows what the session has just loaded or been asked for."""

from functools import partial

from workbench.ui.core.context import WindowContext
from workbench.ui.core.specs import Workspace
from workbench.ui.shell.view_stack import ViewStack


def follow_session(context: WindowContext, views: ViewStack) -> None:
    def show_decoding() -> None:
        if views.current_spec.workspace is not Workspace.DECODE:
            context.show_view("search")

    def show_opened_project() -> None:
        if views.current_spec.workspace is Workspace.START:
            context.show_view("search")

    def show_loaded_data() -> None:
        if session.grammar is not None:
            show_opened_project()
        elif len(session.corpus) and not session.project.model.has_rules:
            context.show_view("corpus" if session.corpus.has_links else "align")

    session, selection = context.session, context.session.selection
    for signal in (
        selection.origins_requested,
        selection.spans_requested,
        selection.version_requested,
    ):
        signal.connect(lambda: context.show_view("corpus"))
    for signal in selection.input_requested, selection.source_requested:
        signal.connect(show_decoding)
    selection.editor_requested.connect(partial(context.show_view, "rules"))
    session.project_state.opened.connect(show_opened_project)
    for signal in session.corpus.changed, session.model_state.grammar_changed:
        signal.connect(show_loaded_data)
    session.translation.translated.connect(partial(context.show_view, "test_set"))
