"""Translating a file with a project's model, for `espalier decode` and for the window alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from engine.core.parallel import Jobs
from engine.core.progress import Progress, ignore_progress
from engine.corpus.segments import get_grammar_paths
from engine.corpus.tree import get_input_words
from engine.search import DECODERS
from engine.search.translator import Input
from workbench.batch import Outcome, translate_all
from workbench.model import Loader, load_translator
from workbench.project import Project
from workbench.project.plugins import load_plugins
from workbench.reporting import diagnostics
from workbench.reporting.formatting import format_count


@dataclass(frozen=True)
class OutputRequest:
    nbest: int = 1
    unique: bool = False
    features: bool = True
    trees: bool | None = None
    """None gives target trees if the rules have them."""
    steps: bool = False


class FileTranslator:
    """Translates batches of inputs as `project` says, and collects the warnings about them all."""

    def __init__(
        self,
        project: Project,
        request: OutputRequest,
        jobs: Jobs = None,
        progress: Progress = ignore_progress,
    ) -> None:
        self._project, self._request, self._jobs, self._progress = project, request, jobs, progress
        files, settings = project.model, project.decode
        load_plugins(files.plugins)
        if settings.decoder and not DECODERS[settings.decoder].uses_lm:
            files = replace(files, lm=None)
        self.translator = load_translator(files, progress, settings.parsing)
        self._decoder = self.translator.get_decoder(settings.decoder)
        is_local = jobs is None or isinstance(jobs, int)
        self._model = self.translator if is_local else Loader(files, settings.parsing)
        self._sentence_count = self._corrected_count = 0
        self._samples: list[tuple[Sequence[str], str]] = []
        self._input_warnings: list[str] = []
        self._input_features: set[str] = set()
        self._problems: dict[str, list[int]] = {}

    def translate(self, inputs: Sequence[Input | None]) -> Iterator[Outcome]:
        """Yield an outcome for each of `inputs`, which follow those of earlier calls."""
        request, grammar = self._request, self.translator.original
        self._input_warnings = self._input_warnings or diagnostics.check_inputs(grammar, inputs)
        self._input_features.update(self.translator.list_input_features(inputs))
        if any(map(get_grammar_paths, inputs)):  # Those grammars may have any feature.
            self._input_features.update(self.translator.weights)
        outcomes = translate_all(
            self._model,
            inputs,
            self._decoder.name,
            self._project.decode.beam,
            request.nbest,
            unique=request.unique,
            features=request.features,
            trees=grammar.shape.target_trees if request.trees is None else request.trees,
            steps=request.steps,
            jobs=self._jobs,
            progress=self._progress,
        )
        for source, outcome in zip(inputs, outcomes, strict=True):
            self._sentence_count += 1
            self._corrected_count += source in self._project.debugger.trees
            if outcome.problem:
                self._problems.setdefault(outcome.problem, []).append(self._sentence_count)
            if len(self._samples) < diagnostics.COPY_SAMPLE_SIZE:
                self._samples.append((get_input_words(source), outcome.tokenized_text))
            yield outcome

    def list_warnings(self) -> list[str]:
        """Return the warnings about the model, and about the inputs translated so far."""
        files, grammar, warnings = self._project.model, self.translator.original, []
        if grammar.provenance.origin != "typed" and self._samples:
            warnings += diagnostics.check_copying(*zip(*self._samples, strict=True))
        if self._decoder.uses_lm and not files.lm:
            warnings.append(f"{self._decoder.name} ran with no language model; give one (--lm)")
        if self._corrected_count:
            warnings.append(
                "used the project's corrected tree for "
                f"{format_count(self._corrected_count, 'input')}"
            )
        has_lm = self.translator.lm is not None
        return [
            *warnings,
            *diagnostics.check_weights(
                self.translator.weights,
                grammar,
                has_lm,
                files.has_own_weights,
                sorted(self._input_features),
                self.translator.features,
            ),
            *self._input_warnings,
            *diagnostics.check_scheme(self._decoder, self._project.decode.binarize),
            *diagnostics.describe_skipped(self._problems, "sentence", "left empty"),
        ]
