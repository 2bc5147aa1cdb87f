"""Commands that inspect the search for one input: trace, derive and draw."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from engine.core.errors import EspalierError
from engine.core.files import open_output, write_text
from engine.search import Translator
from engine.search.translator import Input
from engine.transform.schemes import FOR_DECODING
from workbench.choosing import Chooser, Draft, Option, chooser
from workbench.cli import options
from workbench.cli.models import DecodingOptions
from workbench.cli.path_checks import PathRole
from workbench.cli.qt_check import require_qt
from workbench.cli.terminal import print_messages, progress_bar
from workbench.model import load_translator
from workbench.replay import replay
from workbench.replay.breakpoints import Breakpoint
from workbench.reporting.tables import TextTable, format_percent
from workbench.translation.inputs import read_source


@dataclass(frozen=True)
class SearchOptions(DecodingOptions):
    sentence_number: options.SentenceNumber = 1
    decoder: options.DecoderName = None
    beam: options.Beam = None
    binarize: Annotated[
        str | None,
        options.declare_choice(
            "--binarize",
            FOR_DECODING,
            "The binarization scheme, as for decode.",
            show_default="none",
        ),
    ] = None
    jobs: options.UnusedJobs = None

    def load_search(self, source: Path) -> tuple[Translator, Input, str | None, int | None]:
        """Return the translator, the selected input of `source`, the decoder and the beam."""
        project = self.get_search_project(source, self.decoder, self.beam, self.binarize)
        search = project.decode
        translator = load_translator(project.model, parsing=search.parsing)
        selected = read_source(source, self.sentence_number, translator, project)
        return translator.with_sentence_grammars(selected), selected, search.decoder, search.beam


def trace_search(
    source: options.InputArgument,
    search: SearchOptions,
    breakpoint_texts: Annotated[
        list[str] | None,
        typer.Option(
            "--break",
            metavar="'KIND TEXT'",
            help="Show only the steps that match this breakpoint, such as 'word tea'.",
        ),
    ] = None,
    whole_search: Annotated[
        bool,
        typer.Option("--whole", help="Show every step, not only those of the best derivation."),
    ] = False,
    window_number: Annotated[
        int,
        typer.Option(
            "--window", min=1, metavar="N", help="The window of a long search to show, from 1."
        ),
    ] = 1,
    output: options.Output = options.STANDARD_STREAM,
) -> None:
    breakpoints = [Breakpoint.parse(text) for text in breakpoint_texts or ()]
    translator, source_input, decoder, beam = search.load_search(source)
    _, recording = translator.record(source_input, decoder, beam, window=window_number - 1)
    if window_number > recording.window.total:
        raise EspalierError(
            f"--window must be between 1 and {recording.window.total}, got {window_number}"
        )
    search_replay = replay(recording, translator.grammar)
    breaks_on_pruning = any(condition.kind == "pruning" for condition in breakpoints)
    times = (
        search_replay.get_all_times()
        if whole_search or breaks_on_pruning
        else search_replay.winning_times()
    )
    if breakpoints:
        times = np.intersect1d(
            times, np.concatenate([condition.times(search_replay) for condition in breakpoints])
        )
    with open_output(output) as stream:
        for time in times.tolist():
            scene = search_replay.scene(time)
            stream.write(f"{time}\t{scene.action}\t{scene.sentence}\n".encode())
    if (recorded_window := recording.window).total > 1:
        position = f"{recorded_window.number + 1} of {recorded_window.total}"
        print_messages([f"this is window {position}; choose another with --window"])


def show_derivation(
    source: options.InputArgument,
    search: SearchOptions,
    choices: Annotated[
        list[str] | None,
        typer.Option(
            "--choose", metavar="N,...", help="Derive manually: the option to take at each step."
        ),
    ] = None,
    swaps: Annotated[
        list[str] | None,
        typer.Option(
            "--swap", metavar="STEP:N,...", help="Replace the rule at a step with option N."
        ),
    ] = None,
    step: Annotated[
        int | None,
        typer.Option("--step", min=1, metavar="N", help="List the options at this step."),
    ] = None,
    output: options.Output = options.STANDARD_STREAM,
) -> None:
    editor = chooser(*search.load_search(source))
    option_numbers = options.split_values(choices or ())
    draft = editor.best if option_numbers else editor.found
    for index, number in enumerate(option_numbers):
        draft = editor.completed(
            _get_option(editor, draft, str(index + 1), number).draft, index + 1
        )
    for swap in options.split_values(swaps or ()):
        draft = _get_option(editor, draft, *swap.partition(":")[::2]).draft
    step = step or (
        len(option_numbers) + 1 if 0 < len(option_numbers) < len(draft.choices) else None
    )
    write_text(output, "\n\n".join(map(str, _format_draft(editor, draft, step))) + "\n")


def _get_option(editor: Chooser, draft: Draft, step: str, number: str) -> Option:
    """Return option `number` at `step` of `draft`. Both are the user's text, and count from 1."""
    if not (step.isdecimal() and number.isdecimal()):
        raise EspalierError(
            f"expected numbers from 1, as in --choose 1,3,2 or --swap 4:2, got step {step!r} and "
            f"option {number!r}"
        )
    step_options = editor.options(draft, int(step) - 1)
    if not 1 <= int(number) <= len(step_options):
        raise EspalierError(
            f"the option at step {step} must be between 1 and {len(step_options)}, got {number}"
        )
    return step_options[int(number) - 1]


def _format_draft(editor: Chooser, draft: Draft, step: int | None) -> Iterator[str | TextTable]:
    yield f"{draft.text}\nscore {draft.score:.3f}; the best known is {editor.best.score:.3f}"
    rows = [
        (str(number), "· " * depth + location, format_percent(marginal, 1), str(rule))
        for number, (location, depth, rule, marginal) in enumerate(editor.list_entries(draft), 1)
    ]
    yield TextTable(("Step", "Location", "Marginal", "Rule"), rows, "><><")
    if step:
        option_rows = [
            (
                str(number),
                f"{completed.score:.3f}",
                format_percent(marginal, 1),
                str(rule),
                completed.text,
            )
            for number, (_, rule, marginal, completed) in enumerate(
                editor.options(draft, step - 1), 1
            )
        ]
        yield TextTable(
            (f"Option at {step}", "Score", "Marginal", "Rule", "Translation"), option_rows, ">>><<"
        )


def draw_figure(
    source: options.InputArgument,
    output: Annotated[
        Path,
        PathRole.OUTPUT,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            help="The output file, ending in .svg, .pdf, .png or .tex.",
        ),
    ],
    search: SearchOptions,
    figure: Annotated[
        str,
        options.declare_choice(
            "--figure", ("derivation", "rules", "tree", "search"), "The figure to draw."
        ),
    ] = "derivation",
    steps: Annotated[bool, typer.Option("--steps", help="Draw one page for each step.")] = False,
) -> None:
    require_qt("offscreen")
    from workbench.ui.drawing import save_figure

    translator, source_input, decoder, beam = search.load_search(source)
    with progress_bar() as progress:
        save_figure(
            translator, source_input, figure, output, decoder, beam, steps=steps, progress=progress
        )
