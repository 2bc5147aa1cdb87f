"""The index of a recorded search's events."""

from engine.forest.events import Event
from support.recorded_searches import record_bush_sharon


def test_the_active_bin_is_the_one_that_was_opened_last():
    history, expected, open_cell = record_bush_sharon().history, [], 0
    for kind, cell in zip(history.events["kind"], history.events["cell"], strict=True):
        open_cell = cell if kind == Event.OPEN else open_cell
        expected.append(open_cell)
    assert history.active_cells.tolist() == expected and len(set(expected)) > 3
