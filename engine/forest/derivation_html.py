"""The display of a derivation in a notebook."""

from collections.abc import Mapping, Sequence

from engine.core import notebook
from engine.corpus.tree import Tree
from engine.grammar.rule import Rule
from engine.grammar.typesetting import typeset_rule
from engine.grammar.weights import Weights


def format_derivation_html(
    text: str,
    score: float,
    trees: tuple[Tree, Tree | None],
    rules: Sequence[Rule],
    features: Mapping[str, float],
    weights: Weights,
) -> str:
    """Return the translation `text`, its source and target `trees`, and two tables."""
    heading = f"<div><b>{notebook.escape_text(text)}</b></div>"
    drawings = {
        caption: notebook.format_tree_svg(tree.labels, tree.ends)
        for caption, tree in zip(("Source tree", "Target tree"), trees, strict=True)
        if tree
    }
    rule_rows = [(number, typeset_rule(rule)) for number, rule in enumerate(rules, 1)]
    feature_rows = [
        (name, value, weight := weights.get(name, 0.0), value * weight)
        for name, value in features.items()
    ]
    tables = {
        "Rules, in the order of the translation": notebook.format_table(("", "Rule"), rule_rows),
        "Features": notebook.format_table(("Name", "Value", "Weight", "Score"), feature_rows),
    }
    return notebook.format_output(
        heading,
        notebook.format_caption(f"Score {score:.4f}"),
        notebook.format_figures(drawings),
        notebook.format_figures(tables),
    )
