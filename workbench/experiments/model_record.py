"""The weights and the edits with which a run was made."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from engine.grammar import Edits, Rule, parse_rule
from engine.grammar.edits import format_rule_line


class ModelRecord(NamedTuple):
    weights: Mapping[str, float]
    """Every weight that the decoder used, edited or not."""
    edits: Edits

    def list_entries(self) -> list[tuple[str, str]]:
        """Return the kind and the text of each edit, and then of each unedited weight."""
        weight_entries = [
            ("edited weight" if name in self.edits.weights else "weight", f"{name}={value:g}")
            for name, value in self.weights.items()
        ]
        return [
            *(("added rule", _describe_rule(rule)) for rule in self.edits.added),
            *(("disabled rule", str(rule)) for rule in self.edits.disabled),
            *sorted(weight_entries),
        ]


def serialize_model_record(model: ModelRecord) -> dict[str, Any]:
    return {
        "weights": dict(model.weights),
        "edited_weights": dict(model.edits.weights),
        "added": list(map(format_rule_line, model.edits.added)),
        "disabled": list(map(str, model.edits.disabled)),
    }


def parse_model_record(fields: Mapping[str, Any]) -> ModelRecord:
    weights, edited_weights = (
        {name: float(value) for name, value in fields[key].items()}
        for key in ("weights", "edited_weights")
    )
    added, disabled = (map(parse_rule, fields[key]) for key in ("added", "disabled"))
    return ModelRecord(weights, Edits(edited_weights).adding(*added).disabling(*disabled))


def _describe_rule(rule: Rule) -> str:
    """Return `rule` with rounded features. `format_rule_line` is too slow for the window."""
    features = " ".join(f"{name}={value:.3g}" for name, value in rule.features.items())
    return f"{rule}  ({features})" if features else str(rule)
