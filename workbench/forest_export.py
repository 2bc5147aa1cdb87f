"""Writes an input's forest of derivations, for other programs and for Graphviz."""

import json
from typing import Any

from engine.core.files import FilePath, write_text
from engine.corpus import Tree, format_lattice
from engine.extract.spans import compute_tree_spans
from engine.forest.constituents import Constituents
from engine.forest.derivation import compute_rule_features
from engine.grammar.weights import round_score
from engine.search import Translator
from engine.search.translator import Input

FOREST_FORMATS = ("json", "dot")


def describe_forest(translator: Translator, source: Input) -> dict[str, Any]:
    """Return the forest of `source` as a JSON-compatible record, with tails before heads.

    The forest is unpruned, has unbinarized rules, and is scored without the language model.
    """
    forest = translator.with_unbinarized_rules().build_forest(source)
    parsed_input, edges, rules = forest.input, forest.edges, forest.rules
    tree_spans = compute_tree_spans(parsed_input) if isinstance(parsed_input, Tree) else []
    node_keys, scores = forest.node_keys.array()[:-1].tolist(), forest.best_scores.array().tolist()
    nodes = [
        {
            "label": parsed_input.labels[node_key],
            "spans": [tree_spans[node_key]]
            if isinstance(parsed_input, Tree)
            else parsed_input.get_source_spans(node_key),
            "best": round_score(score),
        }
        for node_key, score in zip(node_keys, scores, strict=False)
    ]
    columns = (forest.heads, edges.first_rules, edges.end_rules, edges.tail_starts, edges.tails)
    heads, first_rules, end_rules, tail_starts, tails = (
        column.array().tolist() for column in columns
    )
    rule_indices: dict[int, int] = {}
    edge_records = [
        {
            "head": head,
            "tails": tails[tail_starts[edge] : tail_starts[edge + 1]],
            "rules": [
                rule_indices.setdefault(rule_id, len(rule_indices))
                for rule_id in range(first_rules[edge], end_rules[edge])
            ],
        }
        for edge, head in enumerate(heads)
    ]
    goals = [record["tails"][0] for record in edge_records if record["head"] == forest.root]
    rule_scores = rules.scores.array()
    lattice = parsed_input.lattice if isinstance(parsed_input, Constituents) else None
    return {
        "words": parsed_input.words,
        **({"lattice": format_lattice(lattice.graph)} if lattice else {}),
        "roots": goals,
        "nodes": nodes,
        "edges": [record for record in edge_records if record["head"] != forest.root],
        "rules": [
            {
                "rule": str(rule),
                "features": compute_rule_features(rules, rule_id),
                "score": round_score(rule_scores[rule_id]),
            }
            for rule_id in rule_indices
            if rule_id != rules.sentence_rule and (rule := rules.get_rule(rule_id))
        ],
    }


def write_forest(forest: dict[str, Any], path: FilePath, format_name: str) -> None:
    write_text(
        path,
        f"{json.dumps(forest, ensure_ascii=False) if format_name == 'json' else _to_dot(forest)}\n",
    )


def _to_dot(forest: dict[str, Any]) -> str:
    """Format `forest` for Graphviz. An edge is a box with its best rule and a count of the rest."""
    lines = ["digraph forest {", "  rankdir=BT; ordering=in;"]
    for index, node in enumerate(forest["nodes"]):
        spans = ", ".join(f"{start}–{end}" for start, end in node["spans"])
        peripheries = 1 + (index in forest["roots"])
        lines.append(
            f"  n{index} [label={_quote_label(node['label'], spans)}, peripheries={peripheries}];"
        )
    for index, edge in enumerate(forest["edges"]):
        best_rule, *other_rules = edge["rules"]
        texts = [
            forest["rules"][best_rule]["rule"],
            *[f"and {len(other_rules)} more"] * bool(other_rules),
        ]
        lines.append(f"  e{index} [shape=box, label={_quote_label(*texts)}];")
        lines += [f"  n{tail} -> e{index} [arrowhead=none];" for tail in edge["tails"]]
        lines.append(f"  e{index} -> n{edge['head']};")
    return "\n".join([*lines, "}"])


def _quote_label(*lines: str) -> str:
    """Quote `lines` as one label. Graphviz interprets backslashes and HTML entities in labels."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"{}"'.format("\\n".join(line.translate(escapes) for line in lines))
