"""A table of generated pairs."""

from collections.abc import Sequence

from engine.generate import Pair
from engine.grammar.weights import format_exp_score
from workbench.ui.widgets.table import Row, Table


class PairTable(Table):
    def __init__(self, title: str = "Source") -> None:
        super().__init__()
        self.set_columns(("Weight", -11), (title, 28), ("Target", 28))

    def show_pairs(self, pairs: Sequence[Pair]) -> None:
        def make_row(row_index: int) -> Row:
            source, target, score, _ = pairs[row_index]
            return format_exp_score(score), " ".join(source), " ".join(target)

        self.set_rows(len(pairs), make_row)
