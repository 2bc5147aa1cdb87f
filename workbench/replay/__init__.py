"""Replays of recorded searches: the graphics and text to display at any event. No Qt."""

from engine.forest.constituents import Constituents
from engine.forest.events import Recording
from engine.grammar import Grammar
from workbench.replay.base import Replay
from workbench.replay.bottom_up import BottomUpReplay
from workbench.replay.chart import ChartReplay
from workbench.replay.history import History
from workbench.replay.left_to_right import LeftToRightReplay
from workbench.replay.phrases import PhraseReplay

__all__ = ["Replay", "replay"]


def replay(search: Recording | History, grammar: Grammar) -> Replay:
    """Return the replay of `search`, which was recorded with `grammar`.

    Building the `History` is the slow part, so a caller may do that in another process.
    """
    history = search if isinstance(search, History) else History(search)
    decoder = history.decoder
    if decoder.supported_rules == "phrases":
        return PhraseReplay(history, grammar)
    if decoder.direction == "left-to-right":
        return LeftToRightReplay(history, grammar)
    is_parsed = isinstance(history.recording.input, Constituents)
    return (ChartReplay if is_parsed else BottomUpReplay)(history, grammar)
