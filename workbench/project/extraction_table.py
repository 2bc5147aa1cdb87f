"""The table of a project file that stores the settings of rule extraction."""

from typing import Any, get_args, get_type_hints

from engine.core.errors import EspalierError
from engine.extract.settings import METHODS, Settings

_UNLIMITED = "none"

# The keys are the file format. To rename a field, change only the value that names it.
_FIELD_NAMES = {
    "binarize_trees": "tree_binarization",
    "compose": "compose",
    "max_nodes": "max_nodes",
    "attach": "attach",
    "max_length": "max_length",
    "tight": "tight",
    "max_variables": "max_variables",
    "max_words": "max_words",
    "max_symbols": "max_symbols",
    "min_hole": "min_hole",
    "keep": "keep",
    "min_count": "min_count",
    "smoothing": "smoothing",
}


def serialize_settings(settings: Settings) -> dict[str, Any]:
    """Return every setting, also the defaults, which a later release may change."""
    values = vars(settings)
    return {"method": settings.method} | {
        key: _UNLIMITED if values[name] is None else values[name]
        for key, name in _FIELD_NAMES.items()
        if name in values
    }


def parse_settings(table: object) -> Settings:
    """Return the settings that `table` stores. Raise `EspalierError` if it is invalid."""
    method = table.get("method") if isinstance(table, dict) else None
    if not (isinstance(table, dict) and isinstance(method, str) and method in METHODS):
        raise EspalierError(f"method must be one of {', '.join(METHODS)}, got {method!r}")
    annotations, values = get_type_hints(METHODS[method]), dict[str, Any]()
    for key, value in table.items():
        if key == "method":
            continue
        if (name := _FIELD_NAMES.get(key)) not in annotations:
            raise EspalierError(f"the method {method} has no setting {key}")
        value_types = get_args(annotations[name]) or (annotations[name],)
        value_types += (int,) * (float in value_types)
        values[name] = None if value == _UNLIMITED and type(None) in value_types else value
        if type(values[name]) not in value_types:
            raise EspalierError(f"{key} must be of type {value_types[0].__name__}, got {value!r}")
    return METHODS[method](**values)
