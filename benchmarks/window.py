"""The window's response times. Needs a display, such as Xvfb's, for the figures to include it."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
from bench import Bench, measure_minimum, print_table
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication
from sentences import create_hiero_task

from workbench.project import Project
from workbench.session.session import Session
from workbench.ui.shell.application import avoid_stalls
from workbench.ui.shell.main_window import MainWindow

# Starts the real program on an example, and prints the time of its first paint and first step.
STARTUP = """
import sys, time
from workbench.cli import main
from workbench.project.examples import DEFAULT_EXAMPLE
from workbench.session.session import Session

def print_times(self, paths, open_paths=Session.open_paths):
    from PySide6.QtWidgets import QApplication
    [window] = [widget for widget in QApplication.topLevelWidgets() if widget.isVisible()]
    QApplication.processEvents()
    print(time.time())
    timeline = window.context.timeline
    timeline.moved.connect(lambda cursor: cursor and (print(time.time()), window.close()))
    open_paths(self, paths)

Session.open_paths = print_times
sys.argv[1:] = "open", str(DEFAULT_EXAMPLE)
main()
"""


def measure_startup(bench: Bench) -> list[float]:
    environment = os.environ | {"XDG_CONFIG_HOME": str(bench.scratch)}
    start = time.time()
    output = subprocess.check_output([sys.executable, "-c", STARTUP], env=environment)
    return [float(timestamp) - start for timestamp in output.split()]


@contextmanager
def open_window(bench: Bench):
    (QApplication.instance() or QApplication([])).setStyle("Fusion")
    session = Session()
    main_window = MainWindow(
        session, QSettings(str(bench.scratch / "ini"), QSettings.Format.IniFormat)
    )
    main_window.show()
    avoid_stalls()
    wait_until_idle(main_window)
    try:
        yield session, main_window
    finally:
        session.close()
        main_window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def wait_until_idle(main_window: MainWindow) -> float:
    """Process events until all work ends, and return the longest stall in seconds."""
    longest_stall, idle_rounds = 0.0, 0
    while idle_rounds < 2:
        start = time.perf_counter()
        QApplication.processEvents()
        is_busy = not main_window.is_idle
        time.sleep(0.0005 * is_busy)
        longest_stall = max(longest_stall, time.perf_counter() - start)
        idle_rounds = 0 if is_busy else idle_rounds + 1
    return longest_stall


def measure_window(bench: Bench) -> None:
    shown, ready = measure_minimum(measure_startup, bench)
    print_table(
        "Start | Seconds",
        [("Window up", f"{shown:.2f}"), ("Example ready to step", f"{ready:.2f}")],
    )
    with open_window(bench) as (session, main_window):
        print_table(
            "Action | Median ms | 95th percentile | Worst",
            _measure_responses(bench, session, main_window),
        )


def find_extracted_rule(session):
    """Return the last rule of the current translation that is in the grammar."""
    steps = reversed(session.decode_controller.result.derivation.steps)
    return next(rule for _, rule in steps if "egfp" in rule.features)


def measure_rescoring(bench: Bench) -> None:
    def time_scoring():
        """Return the seconds until the new scores are shown, and until all causes are known."""
        scored_times, start = [], time.perf_counter()
        previous_run = session.translation.result

        def record_time():
            if session.translation.result is not previous_run and session.analysis.result:
                scored_times.append(time.perf_counter() - start)

        session.analysis.changed.connect(record_time)
        main_window.context.actions["results.rescore"].trigger()
        longest_stall = wait_until_idle(main_window)
        session.analysis.changed.disconnect(record_time)
        return (
            f"{scored_times[0]:.1f}",
            f"{time.perf_counter() - start:.1f}",
            f"{1000 * longest_stall:.0f}",
        )

    with open_window(bench) as (session, main_window):
        session.open_paths(
            [bench.get_project("europarl"), *bench.get_corpus_paths("europarl", "test")[:2]]
        )
        main_window.context.show_view("test_set")
        wait_until_idle(main_window)
        rows = [("None", *time_scoring())]
        for name, apply_edit in {
            "Disable a rule": lambda: session.edits.disable_rule(find_extracted_rule(session)),
            "Change a weight": lambda: session.edits.set_weight("lm", 0.35),
        }.items():
            apply_edit()
            wait_until_idle(main_window)
            rows.append((name, *time_scoring()))
    print_table("Edit | Seconds to the scores | Seconds to all causes | Longest stall, ms", rows)


def _measure_responses(bench: Bench, session, main_window):
    context, timeline = main_window.context, main_window.context.timeline
    step_forward = context.actions["step.forward"].trigger

    def time_action(name, action, count):
        milliseconds = []
        for number in range(count):
            start = time.perf_counter()
            action(number)
            # The plot asks for its own repaint in a second round of events.
            QApplication.processEvents()
            QApplication.processEvents()
            milliseconds.append(1000 * (time.perf_counter() - start))
        return name, *(f"{ms:.1f}" for ms in np.percentile(milliseconds, [50, 95, 100]))

    session.open_paths(
        [bench.get_project("europarl"), bench.get_corpus_paths("europarl", "test")[0]]
    )
    wait_until_idle(main_window)
    index = next(n for n, entry in enumerate(session.inputs) if len(entry.sentence.split()) == 40)
    for decoder in "incremental", "hook-cube", "agenda":
        session.update_decoding(decoder=decoder)
        session.selection.request_input(index)
        wait_until_idle(main_window)
        for whole_search in False, True:
            timeline.path_box.setCurrentIndex(whole_search)
            timeline.go_to(timeline.last_step // 2 * whole_search)
            wait_until_idle(main_window)
            name = f"Step, `{decoder}`, {timeline.path_box.currentText().lower()}"
            yield time_action(name, lambda _: step_forward(), min(300, timeline.last_step))
    context.show_view("derivation")
    wait_until_idle(main_window)
    context.stepper.go_to(0)
    yield time_action("Step, derivation", lambda _: step_forward(), context.stepper.last_step)
    context.show_view("rules")
    wait_until_idle(main_window)
    bar = main_window.views["rules"].table.table.verticalScrollBar()
    yield time_action(
        f"Scroll to a new page of {len(session.grammar):,} rules",
        lambda n: bar.setValue(n * 11_000),
        100,
    )
    context.show_view("corpus")
    corpus = main_window.views["corpus"]
    pairs = enumerate(session.corpus.content, 1)
    corpus.number.setValue(
        next(n for n, pair in pairs if len(pair.source) == len(pair.target) == 40)
    )
    wait_until_idle(main_window)
    context.stepper.go_to(0)
    yield time_action("Step, GHKM extraction", lambda _: step_forward(), context.stepper.last_step)
    for method in range(corpus.method.count()):
        corpus.method.setCurrentIndex(method)
        wait_until_idle(main_window)
        yield time_action(
            f"Alignment edit, 40 × 40 words, {corpus.method.currentText()}",
            lambda n: corpus.canvas.link_clicked.emit((n // 2, n // 2 * 7 % 40)),
            80,
        )
    context.show_view("search")
    task = create_hiero_task(bench, "europarl")
    session.open_project(Project(), None)
    session.open_paths(
        [task.compiled, task.arpa, task.directory / "weights", task.directory / "input"]
    )
    wait_until_idle(main_window)
    words = " ".join(entry.sentence for entry in session.inputs).split()
    session.selection.request_source(" ".join(words[:40]))
    wait_until_idle(main_window)
    timeline.path_box.setCurrentIndex(1)
    name, last = "40-word chart", timeline.last_step
    timeline.go_to(last // 2)
    yield time_action(f"Step, {name}, all steps", lambda _: step_forward(), 300)
    yield time_action(f"Scrub, {name}, all steps", lambda n: timeline.go_to(n * last // 300), 300)
    timeline.path_box.setCurrentIndex(0)
    timeline.go_to(0)
    steps = timeline.last_step
    yield time_action(f"Step, {name}, best derivation", lambda _: step_forward(), steps)
