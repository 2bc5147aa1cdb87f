"""One settings class per extraction method. A limit of None means unlimited."""

from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar

from engine.core.errors import EspalierError
from engine.grammar.grammar import LEARNED_BINARIZATION, TREE_BINARIZATIONS

SMOOTHINGS = ("none", "kneser-ney", "good-turing")
ATTACHMENTS = ("highest", "all")
CHOICES = {
    "tree_binarization": (*TREE_BINARIZATIONS, LEARNED_BINARIZATION),
    "attach": ATTACHMENTS,
    "smoothing": SMOOTHINGS,
}
OPTIONAL_LIMITS = ("max_variables", "max_words", "max_symbols", "min_hole", "keep")
"""The limits that `no_limits` sets to None."""

_POSITIVE_FIELDS = ("max_length", "max_symbols", "min_hole", "keep")


@dataclass(frozen=True, kw_only=True)
class Settings:
    method: ClassVar[str]
    title: ClassVar[str]
    uses_trees: ClassVar[bool] = False

    min_count: float = 0
    """Rules with a lower count are dropped, after probabilities are estimated."""
    smoothing: str = "none"
    keep: int | None = 20
    """The maximum number of rules per source side."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            minimum = int(name in _POSITIVE_FIELDS or (name, self.method) == ("compose", "ghkm"))
            if name in CHOICES and value not in CHOICES[name]:
                raise EspalierError(
                    f"{name} must be one of {', '.join(CHOICES[name])}, got {value!r}"
                )
            if name not in CHOICES and value is not None and not value >= minimum:
                raise EspalierError(f"{name} must be at least {minimum}, got {value}")


@dataclass(frozen=True)
class GhkmSettings(Settings):
    """The limits on variables and words apply to minimal rules too."""

    method = "ghkm"
    title = "GHKM"
    uses_trees = True

    compose: int | None = 4
    """The maximum number of minimal rules to compose; 1 gives minimal rules only."""
    tree_binarization: str = "right"
    max_variables: int | None = 2
    max_words: int | None = 10
    """The maximum number of words on each side of a rule."""
    max_nodes: int | None = None
    """The maximum nodes above preterminals in a composed rule. A bar node counts only as root."""
    attach: str = "highest"
    """Where the unaligned words of the side without trees attach."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.compose is None and self.max_nodes is None:
            raise EspalierError(
                "composition needs a limit: compose and max_nodes cannot both be None"
            )


@dataclass(frozen=True)
class SpmtSettings(GhkmSettings):
    method = "spmt"
    title = "SPMT"

    compose: int | None = 0
    """The composition limit of the added GHKM rules; 0 adds minimal ones with no phrase word."""
    max_variables: int | None = 3
    max_length: int = 5
    """The maximum number of words in a phrase."""


@dataclass(frozen=True)
class PhraseSettings(Settings):
    method = "phrases"
    title = "Phrase pairs"

    max_length: int = 7
    """The maximum number of words on each side of a phrase pair."""
    tight: bool = False
    """Whether a phrase must start and end with aligned words."""
    max_words: int | None = None


@dataclass(frozen=True)
class HieroSettings(PhraseSettings):
    method = "hiero"
    title = "Hiero"

    max_length: int = 10
    max_variables: int | None = 2
    max_symbols: int | None = 5
    """The maximum number of words and variables on the source side."""
    min_hole: int | None = 2
    """The minimum number of source words that a variable replaces."""


METHODS: dict[str, type[Settings]] = {
    settings_class.method: settings_class
    for settings_class in (GhkmSettings, SpmtSettings, PhraseSettings, HieroSettings)
}
PRESETS: dict[str, dict[str, Settings]] = {
    "moses": {
        "ghkm": GhkmSettings(None, "none", None, None, keep=None, max_nodes=3),
        "phrases": PhraseSettings(7, keep=None),
        "hiero": HieroSettings(10, max_variables=2, max_symbols=5, min_hole=2, keep=None),
    },
    "travatar": {"ghkm": GhkmSettings(4, "right", 2, 10, keep=20)},
}


def choose_settings(
    method: str,
    preset: str | None = None,
    no_limits: bool = False,
    previous: Settings | None = None,
    **overrides: Any,
) -> tuple[Settings, list[str]]:
    """Return the settings of `method`, and the names in `overrides` that the method does not use.

    `overrides` takes precedence over `preset`. Without a preset, the defaults are the `previous`
    settings if those are of `method`.

    >>> choose_settings("phrases", no_limits=True, max_length=4, compose=2)[1]
    ['compose']
    """
    if preset and method not in PRESETS[preset]:
        raise EspalierError(
            f"the preset {preset} is for {', '.join(PRESETS[preset])}, but method is {method}"
        )
    defaults = previous if previous and previous.method == method else METHODS[method]()
    defaults = PRESETS[preset][method] if preset else defaults
    changes: dict[str, Any] = dict.fromkeys(OPTIONAL_LIMITS if no_limits else ()) | overrides
    if "max_nodes" in overrides:
        changes.setdefault("compose", None)
    elif "compose" in overrides:
        changes["max_nodes"] = None
    field_names = {field.name for field in fields(defaults)}
    settings = replace(defaults, **{name: changes[name] for name in changes.keys() & field_names})
    return settings, [name for name in overrides if name not in field_names]
