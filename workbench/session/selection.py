"""The selected rule, and requests from one view that another show something."""

import numpy as np
from numpy.typing import NDArray

from engine.extract import Settings
from engine.grammar import Rule
from workbench.workers.signals import create_signal


class Selection:
    rule_changed = create_signal()
    origins_requested = create_signal(Rule)
    spans_requested = create_signal(int, tuple, tuple, object)
    input_requested = create_signal(int)
    source_requested = create_signal(str)
    version_requested = create_signal(bool)
    editor_requested = create_signal()

    def __init__(self) -> None:
        self.rule: Rule | None = None
        self.input_values: dict[str, float] = {}
        """The values that a lattice or a parse forest adds where `rule` is applied."""
        self.filtered_rows: NDArray[np.intp] | None = None
        """The indices of the rules that pass the rule table's filter, or None for all rules."""

    def set_filtered_rows(self, rows: NDArray[np.intp] | None) -> None:
        self.filtered_rows = rows

    def select_rule(self, rule: Rule | None, input_values: dict[str, float] | None = None) -> None:
        if rule is not self.rule or (input_values or {}) != self.input_values:
            self.rule, self.input_values = rule, input_values or {}
            self.rule_changed.emit()

    def request_origins(self) -> None:
        """Request the sentence pairs from which the selected rule is extracted."""
        self.origins_requested.emit(self.rule)

    def request_spans(
        self,
        pair_index: int,
        source_span: tuple[int, int],
        target_span: tuple[int, int],
        settings: Settings,
    ) -> None:
        """Request an explanation of what `settings` extracts from two spans of a pair."""
        self.spans_requested.emit(pair_index, source_span, target_span, settings)

    def request_editor(self) -> None:
        """Request the editor of the grammar's text."""
        self.editor_requested.emit()

    def request_version(self, has_trees: bool) -> None:
        """Request the display of the corpus's learned trees, or else of its compared alignment."""
        self.version_requested.emit(has_trees)

    def request_input(self, index: int) -> None:
        """Request the decoding of the input entry at `index`."""
        self.input_requested.emit(index)

    def request_source(self, source: str) -> None:
        """Request the decoding of `source`, a tree or sentence that is not among the inputs."""
        self.source_requested.emit(source)
