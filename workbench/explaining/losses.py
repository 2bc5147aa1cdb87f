"""Finding the step at which a recorded search lost a derivation.

A hypothesis that was recombined into a better one is not lost, since the better one has all of its
continuations.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.forest.derivation import Derivation
from engine.forest.events import Event
from engine.forest.forest import Forest
from engine.search.forced.target import Choice
from engine.search.rescore import score_subderivations
from workbench.replay import Replay
from workbench.replay.bottom_up import BottomUpReplay


class Loss(NamedTuple):
    time: int
    """The index of the event that shows the loss."""
    location: str
    status: str
    margin: float
    """How far the lost hypothesis scored below the best hypothesis of its cell."""


def find_loss(
    search: Replay, forest: Forest, choices: Sequence[Choice], expected: Derivation
) -> Loss | None:
    """Return where `search` lost the derivation `expected`.

    Return None if each of its hypotheses survived, or was recombined into one that did.
    """
    if isinstance(search, BottomUpReplay):
        first_cells = range(0, search.history.cell_count, search.node_count)
        return next(
            filter(
                None,
                (_find_bottom_up_loss(search, expected, first_cell) for first_cell in first_cells),
            ),
            None,
        )
    if forest.distortion_limit < 0:
        choices = [choices[choice] for choice in expected.target_order[1:]]
    return _find_left_to_right_loss(search, forest, choices)


def _find_left_to_right_loss(
    search: Replay, forest: Forest, choices: Sequence[Choice]
) -> Loss | None:
    history, hypothesis = search.history, 0
    creation_events, skip_times = (
        history.events[history.creation_times],
        history.find_times(Event.SKIP),
    )
    for edge, rule, _ in choices:
        matches = np.flatnonzero(
            (creation_events["other"] == hypothesis)
            & (creation_events["edge"] == edge)
            & (creation_events["rule"] == rule)
        )
        if len(matches):
            hypothesis = search.find_representative(int(matches[0]))
            if loss := _find_pruning_loss(search, hypothesis):
                return loss
            continue
        events = history.events[skip_times]
        if len(
            times := skip_times[(events["hypothesis"] == hypothesis) & (events["edge"] == edge)]
        ):
            step, scores = search.get_step(int(times[0])), forest.rules.scores.array()
            return _build_loss(
                search,
                int(times[0]),
                step.cell,
                "never tried",
                step.score + scores[rule] - scores[step.rule],
            )
        cell, score = search.get_creation_step(hypothesis).cell, history.priorities[hypothesis]
        return _build_loss(
            search, int(history.entry_times[hypothesis]), cell, "kept but never extended", score
        )
    return None


def _find_bottom_up_loss(
    search: BottomUpReplay, expected: Derivation, first_cell: int
) -> Loss | None:
    """Return where `expected` was lost in the pass whose cells start at `first_cell`.

    An agenda may hold several items for one rule choice.
    """
    history, scores = search.history, score_subderivations(expected)
    representatives: dict[int, set[int]] = {}
    for choice in sorted(range(len(expected.edges)), key=lambda n: (expected.edges[n], -n)):
        edge, rule = expected.edges[choice], expected.rules[choice]
        cell = first_cell + int(search.recording.edge_nodes[edge])
        cell_hypotheses = history.get_cell_hypotheses(cell)
        creation_events = history.events[history.creation_times[cell_hypotheses]]
        matches = [
            search.find_representative(hypothesis)
            for hypothesis in cell_hypotheses[
                (creation_events["edge"] == edge) & (creation_events["rule"] == rule)
            ].tolist()
            if all(
                antecedent in representatives[child]
                for antecedent, child in zip(
                    search.get_antecedents(hypothesis), expected.children[choice], strict=True
                )
            )
        ]
        if not matches:
            return _build_loss(
                search, history.get_cell_end_time(cell), cell, "never combined", scores[choice]
            )
        representatives[choice] = {
            hypothesis for hypothesis in matches if not _find_pruning_loss(search, hypothesis)
        }
        if not representatives[choice]:
            return _find_pruning_loss(search, matches[0])
    return None


def _find_pruning_loss(search: Replay, hypothesis: int) -> Loss | None:
    if (time := int(search.history.removal_times[hypothesis])) >= len(search.history.events):
        return None
    status = f"pruned ({search.build_beam_row(hypothesis, time).reason})"
    return _build_loss(
        search,
        time,
        search.get_creation_step(hypothesis).cell,
        status,
        search.history.priorities[hypothesis],
    )


def _build_loss(search: Replay, time: int, cell: int, status: str, score: float) -> Loss:
    best_score = search.history.priorities[search.history.get_cell_hypotheses(cell)].max(
        initial=score
    )
    return Loss(time, search.format_cell(cell), status, float(best_score - score))
