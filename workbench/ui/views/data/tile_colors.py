"""Assigns colors to the tiles of a tree, so that a node keeps its color across alignment edits."""

from engine.extract.one_pair import Tiling
from workbench.ui.widgets.theme import get_tile_colors


def assign_color_indices(tiling: Tiling, color_indices: dict[int, int]) -> None:
    """Add each new tile of `tiling` to `color_indices`, in a color unlike its neighbours'."""
    color_count = len(get_tile_colors())
    for tile in sorted(tiling.spans.keys() - color_indices.keys()):
        children = (child for child, parent in tiling.parents.items() if parent == tile)
        used = {color_indices.get(node) for node in (tiling.parents.get(tile, tile), *children)}
        candidates = [(len(color_indices) + offset) % color_count for offset in range(color_count)]
        color_indices[tile] = min(candidates, key=used.__contains__)
