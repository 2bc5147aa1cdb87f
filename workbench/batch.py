"""Translating many inputs, and the formats that translations are written in."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from engine.core.errors import EspalierError, SentenceError
from engine.core.files import FilePath, open_output
from engine.core.parallel import Jobs, map_in_parallel
from engine.core.progress import Progress, ignore_progress
from engine.corpus.links import Alignment
from engine.corpus.word_lattice import EPSILON, Arc
from engine.grammar.derived import DerivationTree
from engine.grammar.weights import round_score
from engine.search import Derivation, Translator
from engine.search.translator import Input
from workbench.reporting.tree_text import format_escaped_tree

FORMATS = ("text", "nbest", "jsonl", "tree")


class Translation(NamedTuple):
    text: str
    score: float
    features: dict[str, float]
    tree: str = ""
    steps: Mapping[str, object] | None = None
    """The `links` and `derivation` fields of the JSON output and, for a lattice, its path."""
    tokens: str | None = None
    """The tokens, separated by spaces, if `text` has been recased or detokenized."""

    @property
    def tokenized_text(self) -> str:
        return self.text if self.tokens is None else self.tokens

    @staticmethod
    def from_derivation(
        derivation: Derivation, features: bool = True, tree: bool = False, steps: bool = False
    ) -> Translation:
        return Translation(
            derivation.text,
            derivation.score,
            derivation.features if features else {},
            format_escaped_tree(derivation.target_tree) if tree else "",
            _serialize_steps(derivation.steps) | _serialize_path(derivation.path)
            if steps
            else None,
            derivation.tokenized_text if derivation.formatter else None,
        )


class Outcome(NamedTuple):
    """One sentence's translations, best first, or the reason that it has none."""

    translations: list[Translation]
    problem: str | None = None

    @property
    def text(self) -> str:
        return self.translations[0].text if self.translations else ""

    @property
    def tokenized_text(self) -> str:
        return self.translations[0].tokenized_text if self.translations else ""

    def with_tokenized_text(self) -> Outcome:
        """Return this outcome with the tokens of each translation as its text."""
        tokenized = [
            item._replace(text=item.tokenized_text, tokens=None) for item in self.translations
        ]
        return self._replace(translations=tokenized)


def translate_all(
    translator: Translator | Callable[[], Translator],
    inputs: Sequence[Input | None],
    decoder: str | None = None,
    beam: int | None = None,
    nbest: int = 1,
    *,
    unique: bool = False,
    features: bool = True,
    trees: bool = False,
    steps: bool = False,
    jobs: Jobs = None,
    progress: Progress = ignore_progress,
) -> Iterator[Outcome]:
    """Yield an outcome for each of `inputs`, in order. The outcomes do not depend on `jobs`.

    If `jobs` is a cluster, `translator` must be a function that loads the translator on a worker,
    such as a `workbench.model.Loader`.
    """

    def translate(source: Input | None) -> Outcome:
        if not source:
            return Outcome([], "failed parse" if source is None else "empty line")
        try:
            derivations = get_translator().nbest(source, nbest, decoder, beam, unique=unique)
        except SentenceError as error:
            return Outcome([], str(error))
        return Outcome(
            [
                Translation.from_derivation(derivation, features, trees, steps)
                for derivation in derivations
            ]
        )

    get_translator: Callable[[], Translator]
    get_translator = (lambda: translator) if isinstance(translator, Translator) else translator
    if jobs is None or isinstance(jobs, int):
        get_translator().prepare_index(filter(None, inputs))
    elif isinstance(translator, Translator):
        raise EspalierError("a Translator cannot be sent to a cluster; pass a Loader instead")
    return map_in_parallel(translate, inputs, jobs, "Translating", progress)


def write_translations(
    outcomes: Iterable[Outcome], path: FilePath, output_format: str, *, flushes: bool = False
) -> dict[str, list[int]]:
    """Write `outcomes` to `path` as they arrive.

    Return the 1-based numbers of the sentences that have each problem.
    """
    problems: dict[str, list[int]] = {}
    with open_output(path) as stream:
        for index, outcome in enumerate(outcomes):
            if outcome.problem:
                problems.setdefault(outcome.problem, []).append(index + 1)
            stream.write(
                "".join(
                    f"{line}\n" for line in _format_outcome(index, outcome, output_format)
                ).encode()
            )
            if flushes:
                stream.flush()
    return problems


def _format_outcome(index: int, outcome: Outcome, output_format: str) -> Iterator[str]:
    if output_format == "jsonl" and outcome.problem:
        record = {"sentence": index, "translation": "", "score": None, "features": {}}
        yield json.dumps(record | {"problem": outcome.problem}, ensure_ascii=False)
        return
    for translation in outcome.translations or [Translation("", 0.0, {})]:
        text, score, features, tree, steps, tokens = translation
        if output_format in ("text", "tree"):
            yield text if output_format == "text" else tree or "(())"
        elif output_format == "nbest":
            # As in Moses, so that a word cannot be read as the field separator.
            words = ["&#124;" * 3 if word == "|||" else word for word in text.split(" ")]
            values = " ".join(
                f"{name}={round_score(value):.15g}" for name, value in features.items()
            )
            yield f"{index} ||| {' '.join(words)} ||| {values} ||| {round_score(score):.15g}"
        else:
            totals = {name: round_score(value) for name, value in features.items()}
            record = {
                "sentence": index,
                "translation": text,
                "score": round_score(score),
                "features": totals,
            }
            extras = {**({"tree": tree} if tree else {}), **(steps or {})}
            extras |= {} if tokens is None else {"tokens": tokens}
            yield json.dumps(record | extras, ensure_ascii=False)


def _serialize_path(path: Sequence[Arc]) -> dict[str, object]:
    if not path:
        return {}
    return {
        "source": " ".join(arc.word for arc in path if arc.word != EPSILON),
        "path": [path[0].start, *(arc.end for arc in path)],
    }


def _serialize_steps(steps: DerivationTree) -> dict[str, object]:
    children = [[0] * rule.rank for _, rule in steps.steps]
    for index, (slot, _) in enumerate(steps.steps[1:], 1):
        children[slot.step][slot.child] = index
    return {
        "links": str(Alignment(tuple(steps.alignment()))),
        "derivation": [
            {"rule": str(rule), "children": child_indices}
            for (_, rule), child_indices in zip(steps.steps, children, strict=True)
        ],
    }
