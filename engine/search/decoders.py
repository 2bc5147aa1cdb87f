"""The registry of decoders, which the command line, the replay, the window and the tests read.

A decoder's record declares every property that other code depends on, so no code compares names.
"""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Literal, get_args

from engine.core.errors import EspalierError
from engine.features.interface import Feature, FeatureKind
from engine.forest.forest import Forest
from engine.forest.trace import Trace
from engine.grammar.grammar import Grammar
from engine.parse.sentences import Pruning
from engine.search import beam, thresholds
from engine.search.agenda import run_agenda_search
from engine.search.cube import run_cube_pruning
from engine.search.exhaustive import run_exhaustive_search, run_hook_search
from engine.search.growing import run_cube_growing
from engine.search.hook_cube import run_hook_cube_pruning
from engine.search.incremental import run_incremental_cube_pruning, run_incremental_search
from engine.search.multipass import run_three_pass_search, run_two_pass_search
from engine.search.phrase import run_phrase_cube_pruning, run_stack_search
from engine.search.rescore import run_rescoring

MAX_BEAM = 1_000_000_000
DEFAULT_PHRASE_DECODER = "phrase"

BottomUpScheduleName = Literal[
    "generic",
    "viterbi",
    "cube-pruning",
    "hook-cube-pruning",
    "exhaustive",
    "hooks",
    "cube-growing",
    "rescoring",
    "agenda",
    "multipass",
]
"""`generic` replays any bottom-up search, with no inset and no bound on its work."""
IncrementalScheduleName = Literal["incremental-beam", "incremental-cube-pruning"]
PhraseScheduleName = Literal["phrase-beam", "phrase-cube-pruning"]


@dataclass(frozen=True)
class Decoder:
    name: str
    summary: str
    paper: str
    search: Callable[..., Forest]
    """Takes the forest, the beam, the n-best size and an optional trace.

    With a `threshold_policy`, it also takes the threshold, which is 0 for the default.
    """
    default_beam: int | None
    """None if the decoder takes no beam. Its pop limit is then the n-best size."""
    direction: Literal["bottom-up", "left-to-right"] = "bottom-up"
    uses_lm: bool = True
    supported_rules: Literal["any", "gapless", "phrases"] = "any"
    """`gapless` needs targets without gaps, and `phrases` rules without variables."""
    is_exact: bool = True
    """Whether, at a beam of 0, it finds the derivation with the best score."""
    _: KW_ONLY
    title: str
    """The full name, as the window shows it."""
    replay_schedule: BottomUpScheduleName | IncrementalScheduleName | PhraseScheduleName
    """How `workbench.replay` interprets the events that `search` records."""
    threshold_policy: thresholds.ThresholdPolicy | None = None
    """None if the decoder does no threshold pruning."""
    reranks_derivations: bool = False
    """Whether the beam counts whole derivations, which are listed without the language model."""
    recombines_by_first_lm: bool = False
    """Whether it discards items by the first language model's state, and so allows no other."""
    comparison_group: str | None = None
    """By default, an experiment runs every decoder in the group of the model's default decoder."""

    def __post_init__(self) -> None:
        if self.supported_rules == "phrases":
            schedule_names = get_args(PhraseScheduleName)
        elif self.direction == "left-to-right":
            schedule_names = get_args(IncrementalScheduleName)
        else:
            schedule_names = get_args(BottomUpScheduleName)
        if self.replay_schedule not in schedule_names:
            raise ValueError(
                f"replay_schedule of decoder {self.name!r} must be one of "
                f"{', '.join(schedule_names)}, got {self.replay_schedule!r}"
            )

    @property
    def family(self) -> str:
        """The heading under which the window lists this decoder."""
        return "Phrase-based" if self.supported_rules == "phrases" else self.direction.capitalize()

    @property
    def feature_kinds(self) -> tuple[FeatureKind, ...]:
        """The kinds of feature function that it accepts. Without `uses_lm`, it omits every LM."""
        if not self.uses_lm:
            return "rule", "language model"
        return (
            ("rule",) if self.recombines_by_first_lm else ("rule", "language model", self.direction)
        )

    def get_validation_error(
        self, grammar: Grammar, features: Sequence[Feature] = ()
    ) -> str | None:
        """Return why this decoder cannot use `grammar` and `features`, or None if it can."""
        for feature in features:
            if feature.kind not in self.feature_kinds:
                return f"{self.name} does not support the {feature.kind} feature {feature.title}"
        shape = grammar.shape
        if self.supported_rules == "phrases" and (shape.variables or shape.has_gaps):
            return f"{self.name} needs phrase pairs, and these rules have variables"
        if self.supported_rules == "gapless" and shape.target_gaps:
            return (
                f"{self.name} generates the target from left to right, and these rules' targets "
                "have gaps"
            )
        return None

    def check_accepts_threshold(self) -> None:
        """Raise `EspalierError` if this decoder does no threshold pruning."""
        if self.threshold_policy is None:
            raise EspalierError(f"the decoder {self.name} has no pruning threshold")

    def run_search(
        self,
        forest: Forest,
        beam_width: int,
        nbest_size: int,
        trace: Trace | None,
        threshold: float | None,
    ) -> Forest:
        """Call `search`, with `threshold` if this decoder has one."""
        if self.threshold_policy is None:
            return self.search(forest, beam_width, nbest_size, trace)
        return self.search(forest, beam_width, nbest_size, trace, threshold or 0)

    def get_pruning(
        self, beam_width: int, lm_weight: float, threshold: float | None = None
    ) -> Pruning:
        """Return the pruning that a parser may apply for a search with `beam_width`."""
        if self.reranks_derivations:  # The parser's scores include the LM estimates.
            return Pruning(beam_width and MAX_BEAM)
        if self.default_beam is None:  # `beam_width` is the n-best size, which must be exact.
            return Pruning(beam_width, exact_count=beam_width)
        margin = beam.compute_margin(beam_width, lm_weight, beam.BOTTOM_UP_MARGIN)
        if self.threshold_policy and threshold is not None:
            margin = threshold
        return Pruning(beam_width, margin, self.direction == "left-to-right")


DECODERS = {
    decoder.name: decoder
    for decoder in (
        # Without a language model, a node's hypotheses all recombine and pop in their true order,
        # so k pops per node give the exact k-best algorithm, and one pop gives Viterbi's.
        Decoder(
            "viterbi",
            "The exact best derivation without a language model.",
            "Huang, Knight and Joshi 2006",
            run_cube_pruning,
            None,
            uses_lm=False,
            title="Viterbi, without LM",
            replay_schedule="viterbi",
        ),
        Decoder(
            "incremental",
            "Left to right by predict, scan and complete, with a beam for each bin.",
            "Huang and Mi 2010",
            run_incremental_search,
            50,
            "left-to-right",
            supported_rules="gapless",
            title="Incremental beam",
            replay_schedule="incremental-beam",
            threshold_policy=thresholds.LEFT_TO_RIGHT,
            comparison_group="syntax-based",
        ),
        Decoder(
            "incremental-cube",
            "Left to right by cube pruning, with a pop limit for each bin.",
            "after Huang and Mi 2010",
            run_incremental_cube_pruning,
            150,
            "left-to-right",
            supported_rules="gapless",
            title="Incremental cube",
            replay_schedule="incremental-cube-pruning",
            threshold_policy=thresholds.BIN_CUBES,
            comparison_group="syntax-based",
        ),
        Decoder(
            "cube",
            "Bottom up by cube pruning, with a pop limit for each node.",
            "Huang and Chiang 2007",
            run_cube_pruning,
            130,
            title="Cube pruning",
            replay_schedule="cube-pruning",
            threshold_policy=thresholds.BY_NODE,
            comparison_group="syntax-based",
        ),
        Decoder(
            "hook-cube",
            "Cube pruning with its axes sorted in context, and a beam for each node.",
            "after Huang, Zhang and Gildea 2005",
            run_hook_cube_pruning,
            20,
            title="Hook cube pruning",
            replay_schedule="hook-cube-pruning",
            threshold_policy=thresholds.BY_NODE,
            comparison_group="syntax-based",
        ),
        Decoder(
            "growing",
            "Cube growing: a node computes its next item only when a parent requests it.",
            "Huang and Chiang 2007",
            run_cube_growing,
            200,
            title="Cube growing",
            replay_schedule="cube-growing",
        ),
        Decoder(
            "rescore",
            "The language model reranks the k best derivations found without it. The beam is k.",
            "Huang and Chiang 2005",
            run_rescoring,
            1000,
            title="k-best rescoring",
            replay_schedule="rescoring",
            reranks_derivations=True,
        ),
        Decoder(
            "cky",
            "Every combination of rules and items, and then a beam for each node.",
            "Wu 1996",
            run_exhaustive_search,
            10,
            title="Exhaustive CKY",
            replay_schedule="exhaustive",
            threshold_policy=thresholds.BOTTOM_UP,
        ),
        Decoder(
            "hooks",
            "Like cky, but only the best of a child's items with the same right boundary is "
            "combined.",
            "Huang, Zhang and Gildea 2005",
            run_hook_search,
            10,
            title="CKY with hooks",
            replay_schedule="hooks",
            recombines_by_first_lm=True,
            threshold_policy=thresholds.BOTTOM_UP,
        ),
        Decoder(
            "agenda",
            "Best first from one agenda, with a pop limit for each node.",
            "Zhang and Gildea 2008",
            run_agenda_search,
            100,
            title="Best-first agenda",
            replay_schedule="agenda",
            threshold_policy=thresholds.BOTTOM_UP,
        ),
        Decoder(
            "multipass",
            "A bigram pass, and then A* by its outside scores and the best border.",
            "Zhang and Gildea 2008",
            run_two_pass_search,
            130,
            title="Two-pass A*",
            replay_schedule="multipass",
            threshold_policy=thresholds.BY_NODE,
        ),
        Decoder(
            "multipass:outside",
            "A bigram pass, and then A* by its outside scores alone.",
            "Zhang and Gildea 2008",
            partial(run_two_pass_search, heuristic="outside"),
            130,
            title="Two-pass A*, outside only",
            replay_schedule="multipass",
            threshold_policy=thresholds.BY_NODE,
        ),
        Decoder(
            "multipass:none",
            "A bigram pass, and then best first with no heuristic.",
            "Zhang and Gildea 2008",
            partial(run_two_pass_search, heuristic="none"),
            130,
            title="Two-pass, no heuristic",
            replay_schedule="multipass",
            threshold_policy=thresholds.BY_NODE,
        ),
        Decoder(
            "expected",
            "After multipass, the derivation whose items have the highest expected counts.",
            "Zhang and Gildea 2008",
            run_three_pass_search,
            130,
            is_exact=False,
            title="Expected counts",
            replay_schedule="multipass",
            threshold_policy=thresholds.BY_NODE,
        ),
        Decoder(
            "phrase",
            "Phrases in any order, by cube pruning, with a pop limit for each stack.",
            "Huang and Chiang 2007",
            run_phrase_cube_pruning,
            200,
            "left-to-right",
            supported_rules="phrases",
            title="Phrase cube pruning",
            replay_schedule="phrase-cube-pruning",
            threshold_policy=thresholds.STACK_CUBES,
            comparison_group="phrase-based",
        ),
        Decoder(
            "phrase-stack",
            "Phrases in any order, with a beam for each stack.",
            "Koehn 2004",
            run_stack_search,
            100,
            "left-to-right",
            supported_rules="phrases",
            title="Phrase-based stacks",
            replay_schedule="phrase-beam",
            threshold_policy=thresholds.LEFT_TO_RIGHT,
            comparison_group="phrase-based",
        ),
    )
}


def is_phrase_table(grammar: Grammar) -> bool:
    """Return whether `grammar` is a phrase table.

    A hand-typed grammar is not: it has a start symbol, and its rules are not concatenated.
    """
    return grammar.shape.is_phrasal and grammar.provenance.origin != "typed"


def choose_decoder(
    name: str | None, has_lm: bool, grammar: Grammar | None, features: Sequence[Feature] = ()
) -> Decoder:
    """Return the decoder called `name` or, for None, the default for the other arguments."""
    name = name or _get_default_decoder_name(
        has_lm, grammar, {feature.kind for feature in features}
    )
    if name not in DECODERS:
        raise EspalierError(f"decoder must be one of {', '.join(DECODERS)}, got {name!r}")
    return DECODERS[name]


def list_comparable_decoders(name: str) -> list[str]:
    """Return the names in the comparison group of the decoder called `name`, including `name`."""
    if (group := DECODERS[name].comparison_group) is None:
        return [name]
    return [decoder.name for decoder in DECODERS.values() if decoder.comparison_group == group]


def _get_default_decoder_name(
    has_lm: bool, grammar: Grammar | None, kinds: set[FeatureKind]
) -> str:
    if not has_lm and kinds <= {"rule"}:
        return "viterbi"
    if grammar is not None and is_phrase_table(grammar) and "bottom-up" not in kinds:
        return DEFAULT_PHRASE_DECODER
    if "left-to-right" in kinds:
        return "incremental"
    if "bottom-up" in kinds:  # The hooks of `hook-cube` would be ordered without those features.
        return "cube"
    return "hook-cube" if grammar is not None and grammar.shape.source_trees else "cube"
