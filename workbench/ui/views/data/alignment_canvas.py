"""A pair's alignment as dots on its grid, and a second alignment as rings."""

from collections.abc import Sequence

from engine.corpus import SentencePair
from engine.corpus.links import Link
from workbench.ui.graphics.alignment_grid import AlignmentGrid
from workbench.ui.graphics.canvas import Canvas
from workbench.ui.widgets.theme import get_theme_colors, make_translucent


class AlignmentCanvas(Canvas):
    max_scale = 1.8

    def __init__(self) -> None:
        super().__init__()
        self._pair: SentencePair | None = None
        self.links: Sequence[Link] = ()
        self.compared_links: Sequence[Link] = ()

    def show_alignment(
        self, pair: SentencePair, links: Sequence[Link], compared_links: Sequence[Link] = ()
    ) -> None:
        self._pair, self.links, self.compared_links = pair, links, compared_links
        self.redraw()
        self.centerOn(self.sceneRect().topLeft())

    def draw(self) -> None:
        if self._pair:
            colors = get_theme_colors()
            self.grid = grid = AlignmentGrid(self, self._pair.source, self._pair.target)
            for column, row in self.links:
                area = grid.area((column, column + 1), (row, row + 1))
                self.drawing.addRect(area, colors.grid_line, make_translucent(colors.blue, 0.2))
                grid.add_link(column, row, colors.blue)
            for link in self.compared_links:
                grid.add_ring(*link, colors.foreground)
