"""The text for what the stateful feature functions added in one step of a search."""

import math
import re
from collections.abc import Mapping


def format_feature_scores(scores: Mapping[str, float]) -> list[str]:
    """Return a phrase for each of `scores`, in which a note has the score NaN.

    The note `NAME text` replaces the elements `NAME_i` of a vector feature, and shows their sum.

    >>> format_feature_scores({"lm2": -1, "R_2": -0.25, "R_5": -0.5, "R swap": math.nan})
    ['swap -0.75 (R)', 'lm2 -1.00']
    >>> format_feature_scores({"repeats": -1, "repeats state 3": math.nan})
    ['repeats -1.00', 'repeats state 3']
    """
    values = {label: score for label, score in scores.items() if not math.isnan(score)}
    vector_parts, notes = [], []
    for note in [label for label in scores if label not in values]:
        name, _, text = note.partition(" ")
        if elements := [
            label for label in values if re.fullmatch(rf"{re.escape(name)}_\d+", label)
        ]:
            vector_parts.append(f"{text} {sum(map(values.pop, elements)):+.2f} ({name})")
        else:
            notes.append(note)
    return [*vector_parts, *(f"{label} {score:+.2f}" for label, score in values.items()), *notes]
