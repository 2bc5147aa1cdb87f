"""HTML and SVG for the display methods that Jupyter calls.

The HTML inherits the page's text color, so it suits light and dark themes. An SVG image cannot
inherit anything, so it has its own background.
"""

import html
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from rich.cells import cell_len

from engine.core.tree_layout import compute_horizontal_layout, compute_levels

# In pixels. A monospaced font lets labels be measured without a font library.
_FONT_SIZE = 13
_CELL_WIDTH = 0.61 * _FONT_SIZE
_LABEL_GAP = 10
_LABEL_HEIGHT = 18
_LEVEL_HEIGHT = 36
_WORD_COLOR = "#2b7bd6"
"""Has a contrast ratio above 4 on both white and black."""
_INVALID_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def format_tree_svg(
    labels: Sequence[str],
    ends: Sequence[int],
    variables: Collection[int] = (),
    *,
    is_standalone: bool = False,
) -> str:
    """Draw the tree whose nodes, in preorder, have `labels` and subtrees that stop at `ends`.

    `variables` are the leaves that are not words. A standalone image is black on white.
    """
    children = _list_children(ends)
    widths = {node: cell_len(label) * _CELL_WIDTH for node, label in enumerate(labels)}
    columns, centers = compute_horizontal_layout(children, widths, _LABEL_GAP)
    tops = {node: level * _LEVEL_HEIGHT for node, level in compute_levels(children, False).items()}
    branches = "".join(
        f"M{centers[node]:.1f} {tops[node] + _LABEL_HEIGHT}L{centers[child]:.1f} {tops[child]}"
        for node in children
        for child in children[node]
    )
    texts = "".join(
        f'<text x="{centers[node]:.1f}" y="{tops[node] + _FONT_SIZE + 1}" '
        f'fill="{"currentColor" if children[node] or node in variables else _WORD_COLOR}">'
        f"{escape_text(label)}</text>"
        for node, label in enumerate(labels)
    )
    width, height = round(columns[0][1]), max(tops.values()) + _LABEL_HEIGHT + 2
    style, background = (
        ("color:black", '<rect width="100%" height="100%" fill="white"/>')
        if is_standalone
        else ("max-width:none", "")
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" style="{style}" font-family="monospace" '
        f'font-size="{_FONT_SIZE}" text-anchor="middle">{background}'
        f'<path d="{branches}" fill="none" stroke="currentColor" stroke-opacity="0.55"/>'
        f"{texts}</svg>"
    )


def format_figures(figures: Mapping[str, str]) -> str:
    """Return the markup that each caption in `figures` maps to, side by side as far as it fits."""
    blocks = "".join(
        f'<div style="max-width:100%;overflow-x:auto">{format_caption(caption)}{markup}</div>'
        for caption, markup in figures.items()
    )
    style = "display:flex;flex-wrap:wrap;align-items:flex-start;gap:1em 3em;margin-bottom:1em"
    return f'<div style="{style}">{blocks}</div>'


def format_caption(text: str) -> str:
    return f'<div style="opacity:0.75;margin-bottom:0.3em">{escape_text(text)}</div>'


def format_table(header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> str:
    """Return a table with text aligned left and numbers aligned right."""
    rows = list(rows)
    alignments = [
        "left" if all(isinstance(row[column], str) for row in rows) else "right"
        for column in range(len(header))
    ]

    def format_row(row: Sequence[str | float], tag: str) -> str:
        cells = "".join(
            f'<{tag} style="text-align:{alignment};padding:0.15em 0.6em">'
            f"{escape_text(value) if isinstance(value, str) else format_number(value)}</{tag}>"
            for value, alignment in zip(row, alignments, strict=True)
        )
        return f"<tr>{cells}</tr>"

    body = "".join(format_row(row, "td") for row in rows)
    return f"<table><thead>{format_row(header, 'th')}</thead><tbody>{body}</tbody></table>"


def format_features(features: Mapping[str, float]) -> str:
    return " ".join(f"{name}={format_number(value)}" for name, value in features.items())


def format_number(value: float) -> str:
    return f"{value + 0.0:.5g}"


def format_output(*blocks: str) -> str:
    """Join `blocks` into one output, in which MathJax does not take `PRP$` to start a formula."""
    style = "overflow-x:auto"
    return f'<div class="mathjax_ignore tex2jax_ignore" style="{style}">{"".join(blocks)}</div>'


def escape_text(text: str) -> str:
    return html.escape(_INVALID_IN_XML.sub("\ufffd", text))


def _list_children(ends: Sequence[int]) -> dict[int, list[int]]:
    children: dict[int, list[int]] = {node: [] for node in range(len(ends))}
    for node, end in enumerate(ends):
        child = node + 1
        while child < end:
            children[node].append(child)
            child = ends[child]
    return children
