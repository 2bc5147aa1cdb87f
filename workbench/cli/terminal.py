"""Progress bars and messages on stderr, which leaves stdout for results."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from engine.core.progress import Progress, ignore_progress

_REFRESH_SECONDS = 0.1


def print_messages(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"espalier: {message}", file=sys.stderr)


@contextmanager
def progress_bar(output: object = None) -> Iterator[Progress]:
    """Yield a progress callback that draws a bar if stderr is a terminal.

    It draws nothing if `output` is stdout and stdout is also a terminal.
    """
    if not sys.stderr.isatty() or (str(output) == "-" and sys.stdout.isatty()):
        yield ignore_progress
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    # Without a refresh thread, the process stays safe to fork.
    with Bar(
        console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    ) as bar:
        current_stage, last_refresh_time = "", 0.0

        def progress(stage: str, done: int, total: int) -> None:
            nonlocal current_stage, last_refresh_time
            if stage != current_stage:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(stage, total=total or None)
            elif time.monotonic() - last_refresh_time < _REFRESH_SECONDS:
                return
            current_stage, last_refresh_time = stage, time.monotonic()
            text = f"{stage} ({done:,})" if done and not total else stage
            bar.update(bar.task_ids[0], description=text, completed=done, refresh=True)

        yield progress
