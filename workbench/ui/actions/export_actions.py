"""The actions that export a system, the rules, the weights, the translations and a search."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.grammar import write_weights
from engine.grammar.dialects import DIALECTS, get_dialect
from workbench.queries import decode_queries, export_queries
from workbench.session.prompts import Continuation
from workbench.session.session import Session
from workbench.tasks import export_tasks
from workbench.ui import drawing
from workbench.ui.core.context import ActionSpec, WindowContext, has_grammar
from workbench.ui.core.menu_groups import MenuGroup
from workbench.ui.dialogs.export_system_dialog import ExportSystemDialog
from workbench.ui.widgets.prompts import open_dialog, prompt_for_output_file

_TRANSLATION_FORMATS = {
    "Text (*)": "text",
    "N-best list (*)": "nbest",
    "JSON lines (*)": "jsonl",
    "Target trees (*)": "tree",
}
_FOREST_FORMATS = {"JSON (*)": "json", "Graphviz DOT (*)": "dot"}
_SLIDE_FORMATS = {
    "The derivation, as a PDF (*.pdf)": "derivation",
    "The search, as a PDF (*.pdf)": "search",
}


def prompt_for_export(
    context: WindowContext,
    title: str,
    default_name: str,
    formats: Mapping[str, str],
    write: Callable[[Path, str], None],
) -> None:
    """Call `prompt_for_output_file`, but reject any file of the open project as the output."""
    guarded_write = context.session.guard_output(write)
    prompt_for_output_file(context.window, title, default_name, formats, guarded_write)


def export_rules(context: WindowContext, rows: NDArray[np.intp] | None, adjective: str) -> None:
    """Export the rules at `rows`, which `adjective` describes, or all rules if `rows` is None."""

    def write_file(path: Path, output_format: str) -> None:
        session.export_rules(rows, path, output_format.split()[0], output_format.endswith(" flat"))

    session = context.session
    assert session.grammar is not None
    if rows is not None and not len(rows):
        session.report_diagnostics([f"No rule is {adjective.lower()} in the rule table"])
        return
    if rows is None or len(rows) == len(session.grammar):
        rows, title = None, f"Export All {len(session.grammar):,} Rules"
    else:
        title = f"Export the {len(rows):,} {adjective} Rules"
    prompt_for_export(context, title, "rules.txt", list_rule_formats(), write_file)


def export_translations(context: WindowContext, on_success: Continuation = lambda: None) -> None:
    write_file = partial(context.session.translation.export_translations, on_success=on_success)
    prompt_for_export(
        context, "Export Translations", "translations.txt", _TRANSLATION_FORMATS, write_file
    )


def list_rule_formats() -> dict[str, str]:
    return {
        **{
            f"{dialect.title}{title_suffix} (*)": f"{dialect.name}{name_suffix}"
            for dialect in map(get_dialect, DIALECTS)
            for title_suffix, name_suffix in (("", ""), (", trees flattened", " flat"))
            if dialect.offers_flattening or not name_suffix
        },
        "NLTK grammar of the source side (*)": "source",
        "NLTK grammar of the target side (*)": "target",
    }


def _export_system(context: WindowContext) -> None:
    """Export the model as it is now, with its unsaved edits."""

    def show_dialog(refusals: Mapping[str, str]) -> None:
        dialog = ExportSystemDialog(context.window, refusals)
        open_dialog(dialog, lambda: submit_job(*dialog.get_request()))

    def submit_job(toolkit: str, directory: Path) -> None:
        job = export_tasks.export_system, project, toolkit, directory
        session.background_queue.submit(*job, on_success=session.report_diagnostics)

    session = context.session
    project = replace(session.snapshot_project(), model=session.model_state.files)
    query = export_queries.find_export_refusals, project
    session.submit_query(*query, on_success=show_dialog, on_error=None, job_key="export.system")


def _export_weights(context: WindowContext) -> None:
    def write_file(path: Path, _: str) -> None:
        write_weights(context.session.model_state.weights, path)
        context.session.report_diagnostics([f"Wrote the weights to {path}"])

    prompt_for_export(context, "Export Weights", "edited.weights", {"Weights (*)": ""}, write_file)


def _export_forest(context: WindowContext) -> None:
    session = context.session
    query = decode_queries.export_forest, session.decode_controller.source
    write_file = partial(_submit_export, session, *query)
    prompt_for_export(context, "Export the Forest", "forest.json", _FOREST_FORMATS, write_file)


def _export_slides(context: WindowContext) -> None:
    def write_file(path: Path, figure: str) -> None:
        _submit_export(context.session, drawing.export_slides, search_arguments, figure, path)

    search_arguments, formats = context.session.decode_controller.search_arguments, _SLIDE_FORMATS
    if context.stepper is context.timeline:
        formats = dict(reversed(formats.items()))
    prompt_for_export(context, "Export the Steps as Slides", "steps.pdf", formats, write_file)


def _submit_export(session: Session, query: Callable[..., list[str]], *arguments: object) -> None:
    session.submit_query(
        query, *arguments, on_success=session.report_diagnostics, on_error=None, job_key=None
    )


def _has_translation(context: WindowContext) -> bool:
    return context.session.decode_controller.result is not None


ACTIONS = (
    ActionSpec(
        "export.system",
        "Export a &System…",
        MenuGroup.EXPORT,
        _export_system,
        icon="export",
        tool_tip="Write the project as a Moses, cdec, Joshua or Travatar system",
        is_enabled=has_grammar,
    ),
    ActionSpec(
        "export.rules",
        "Export &Rules…",
        MenuGroup.EXPORT,
        lambda context: export_rules(context, context.session.selection.filtered_rows, "Filtered"),
        "Ctrl+Shift+R",
        icon="export",
        tool_tip="Export the rules that pass the rule table's filter",
        is_enabled=has_grammar,
    ),
    ActionSpec(
        "export.weights",
        "Export &Weights…",
        MenuGroup.EXPORT,
        _export_weights,
        icon="export",
        is_enabled=has_grammar,
    ),
    ActionSpec(
        "export.translations",
        "Export &Translations…",
        MenuGroup.EXPORT,
        export_translations,
        "Ctrl+Shift+E",
        icon="export",
        is_enabled=lambda context: has_grammar(context) and context.session.inputs,
    ),
    ActionSpec(
        "export.forest",
        "Export the &Forest…",
        MenuGroup.EXPORT,
        _export_forest,
        is_enabled=_has_translation,
    ),
    ActionSpec(
        "export.slides",
        "Export the Steps as Sli&des…",
        MenuGroup.EXPORT,
        _export_slides,
        is_enabled=_has_translation,
    ),
)
