"""The stepper of GHKM extraction, and the table of the nodes' spans at its current step."""

from workbench.corpora.ghkm_steps import GhkmSteps, Phase, format_positions
from workbench.ui.widgets.stepper import Stepper
from workbench.ui.widgets.table import Row, Table


class GhkmStepper(Stepper):
    """Step Over goes to the start of the next phase."""

    can_step_over = True

    def __init__(self) -> None:
        super().__init__()
        self.steps: GhkmSteps | None = None

    @property
    def is_finished(self) -> bool:
        return self.step == self.last_step

    def load(self, steps: GhkmSteps | None) -> None:
        """Go to the last of `steps`, without emitting `stepped`."""
        self.steps, last_step = steps, len(steps.steps) - 1 if steps else 0
        self.pause()
        self.blockSignals(True)
        self.set_step_range(last_step, last_step)
        self.blockSignals(False)
        self.mark_steps(steps.phase_starts[1:-1] if steps else ())
        self.setVisible(steps is not None)
        self.state_changed.emit()

    def step_over(self, direction: int) -> None:
        starts = self.steps.phase_starts[::direction] if self.steps else ()
        self.go_to(next((s for s in starts if (s - self.step) * direction > 0), self.step))


class NodeTable(Table):
    def __init__(self) -> None:
        super().__init__()
        self.set_columns(("Node", 8), ("Span", 6), ("Complement", 12))
        self.setToolTip("✓ marks a frontier node, and ✗ any other node")

    def show_step(self, steps: GhkmSteps, step_index: int) -> None:
        def make_row(row_index: int) -> Row:
            node = steps.nodes[row_index]
            phase, spans = steps.get_phase(node, step_index), steps.node_spans[node]
            mark = ("✓ " if spans.is_frontier else "✗ ") * (phase >= Phase.FRONTIER)
            return (
                mark + steps.tree.labels[node],
                format_positions(spans.span) * (phase >= Phase.SPAN),
                format_positions(spans.complement) * (phase >= Phase.COMPLEMENT),
            )

        self.set_rows(len(steps.nodes), make_row)
        if step_index:
            self.highlight_row(steps.nodes.index(steps.steps[step_index].node))
