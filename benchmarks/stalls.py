"""The duration of the window's main actions, and how long each blocks the event loop."""

import time
from functools import partial

from bench import Bench, print_table
from PySide6.QtCore import Qt
from sizes import System, build_systems
from window import find_extracted_rule, open_window, wait_until_idle

from workbench.project import Decoding


def measure_stalls(bench: Bench) -> None:
    with open_window(bench) as (_, main_window):
        small, large = (
            {
                name: measure_stall(main_window, action)
                for name, action in _generate_actions(main_window, system, bench.scratch)
            }
            for system in build_systems(bench)
        )
    titles = "Action | Small, seconds | Longest stall, ms | Large, seconds | Longest stall, ms"
    print_table(titles, ((name, *small[name], *large[name]) for name in small))


def measure_stall(main_window, action) -> tuple[str, str]:
    start = time.perf_counter()
    action()
    longest_stall = max(time.perf_counter() - start, wait_until_idle(main_window))
    return f"{time.perf_counter() - start:.2f}", f"{1000 * longest_stall:.0f}"


def _generate_actions(main_window, system: System, scratch):
    def generate_view_actions(*view_ids):
        """Yield the actions that show each of `view_ids`, and then each of its modes."""
        for view_id in view_ids:
            title, modes = views.specs[view_id].title, views[view_id].modes
            yield f"Show {title}", partial(context.show_view, view_id)
            for index in (*range(1, modes.count()), 0) if modes else ():
                name = f"Show {title} > {modes.switch.tabText(index)}"
                yield name, partial(modes.setCurrentIndex, index)

    session, context, views = main_window.session, main_window.context, main_window.views
    timeline, actions, rules = context.timeline, context.actions, views["rules"].table
    decoding = Decoding(system.input, system.references)
    context.show_view("search")
    yield "Open the project", partial(session.open_paths, [system.model])
    yield "Open the input", partial(session.input_state.load, decoding)
    yield "Decode the next input", actions["decode.next_input"].trigger
    yield "Ask why not", actions["decode.why_not"].trigger
    yield "Show the beam", actions["panel.beam"].trigger
    yield "Decode LONG", partial(session.selection.request_source, system.long.read_text().strip())
    yield "Follow all steps", partial(timeline.path_box.setCurrentIndex, 1)
    yield "Go to the last step", actions["step.last"].trigger
    yield from generate_view_actions("derivation", "forest")
    yield "Open the Edits drawer", actions["sidebar.edits"].trigger
    yield "Edit a weight", partial(session.edits.set_weight, "lm", 0.4)
    yield "Undo", actions["edit.undo"].trigger
    yield "Close the Edits drawer", actions["sidebar.edits"].trigger
    yield from generate_view_actions("rules")
    yield "Filter", partial(rules.filter.setText, "NP count>=2")
    yield "Sort by a feature", partial(rules.table.sortByColumn, 6, Qt.SortOrder.AscendingOrder)
    yield "Select a rule", partial(rules.table.selectRow, 1)
    yield "Export the rules", partial(session.export_rules, None, scratch / "output", "espalier")
    yield "Find the rule in the corpus", actions["rule.find_origins"].trigger
    yield "Search the corpus", partial(_type_text, views["corpus"].get_filter_field(), "NP")
    yield from generate_view_actions("binarize")
    yield "Binarize the rules", partial(session.transforms.apply_scheme, "synchronous")
    yield "Undo the binarization", actions["edit.undo"].trigger
    yield "Select an input", partial(session.selection.request_input, 2)
    yield from generate_view_actions("bitext", "generate")
    yield "Sample", views["generate"].sample.trigger
    yield "Translate a file, 10-best", partial(session.translation.translate_file, decoding, 10)
    yield "Translate a file", partial(session.translation.translate_file, decoding, 1)
    yield from generate_view_actions("test_set")
    rule = find_extracted_rule(session)
    for edit_kind, apply_edit in (
        ("rule", partial(session.edits.disable_rule, rule)),
        ("weight", partial(session.edits.set_weight, "lm", 0.35)),
    ):
        yield f"Edit a {edit_kind} in Results", apply_edit
        yield f"Score again after a {edit_kind} edit", actions["results.rescore"].trigger
    yield "Discard the edits", actions["edits.discard"].trigger
    yield from generate_view_actions("experiments")
    yield "Compare binarizations", views["experiments"].compare_binarizations.trigger
    for view_id, name in ("coverage", "Measure coverage"), ("align", "Learn alignments"):
        yield from generate_view_actions(view_id)
        yield name, views[view_id].run.trigger
    yield from generate_view_actions("start")
    yield "Open the command palette", actions["palette.open"].trigger
    main_window.command_palette.hide()
    yield (
        "Change the theme",
        actions["theme.dark" if "small" in system.model.name else "theme.light"].trigger,
    )
    yield "Save the project", partial(session.save_project, session.file)


def _type_text(field, text: str) -> None:
    field.setText(text)
    field.textEdited.emit(text)
