"""The actions that score the test set, and that open output files."""

from workbench.ui.core.context import ActionSpec, WindowContext, has_grammar
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.dialogs.output_files_dialog import OutputFilesDialog
from workbench.ui.widgets.prompts import open_dialog


def _rescore(context: WindowContext) -> None:
    context.session.translation.rescore()
    context.show_view("test_set")


def _can_rescore(context: WindowContext) -> bool:
    session = context.session
    return has_grammar(context) and bool(session.inputs or session.translation.result)


def _open_outputs(context: WindowContext) -> None:
    def open_files() -> None:
        context.session.analysis.open_files(dialog.get_output_paths(), dialog.get_files())
        context.show_view("test_set")

    dialog = OutputFilesDialog(context.window, context.session.project.decode)
    open_dialog(dialog, open_files)


ACTIONS = (
    ActionSpec(
        "results.rescore",
        "&Score the Test Set",
        MenuGroup.JOBS,
        _rescore,
        "F6",
        icon="refresh",
        short_title="Score",
        tool_tip="Translate the input, and compare it with the translation before the edits",
        is_enabled=_can_rescore,
    ),
    ActionSpec(
        "results.open_outputs",
        "&Analyze Output Files…",
        MenuGroup.JOBS,
        _open_outputs,
        icon="file-compare",
    ),
)
