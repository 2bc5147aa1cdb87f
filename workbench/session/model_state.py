"""The loaded model: its grammar, language model, weights and parser."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.core.errors import EspalierError
from engine.features import Feature, RuleFeature
from engine.features.renaming import (
    add_original_weights,
    get_reported_name,
    list_renamings,
    rename_values,
)
from engine.features.values import add_values, call_feature, check_values
from engine.features.weighting import get_default_weights, list_feature_names
from engine.grammar import DEFAULT_WEIGHTS, Edits, Grammar, Rule
from engine.grammar.conventions import TABLE_FEATURE
from engine.grammar.weights import DISTORTION_FEATURE, IMPLICIT_WEIGHTS, INPUT_WEIGHTS, Weights
from engine.search.decoders import DECODERS, Decoder, choose_decoder
from workbench.model_features import describe_features
from workbench.project import ModelFiles
from workbench.project.file_detection import has_lattices
from workbench.project.plugins import load_plugins, unload_plugins
from workbench.queries import model_cache
from workbench.reporting import diagnostics
from workbench.session.context import SessionContext
from workbench.session.project_state import ProjectState
from workbench.tasks import model_tasks
from workbench.training.output_files import PARSER_FILE
from workbench.workers.signals import create_signal


class ModelState:
    """A file that fails to load leaves the previous one in use."""

    files: ModelFiles
    """The files that have loaded, as the workers read them: with the grammar compiled."""
    grammar: Grammar | None
    file_weights: Weights
    """The weights that the model's files give, or the defaults."""
    features: list[Feature]
    """The model's feature functions, of which only those without state can score here."""
    lm_order: int | None

    changed = create_signal()
    """The grammar, the language model, the weights or the parser was replaced."""
    grammar_changed = create_signal()
    edits_changed = create_signal()

    def __init__(self, context: SessionContext, project: ProjectState) -> None:
        self._context, self._project = context, project
        self.version = 0
        """Increases with each change, so the decoder worker reloads a file of the same name."""
        self.reset()

    @property
    def original_weights(self) -> Weights:
        """The weights without their edits."""
        renamed = {renaming.original for renaming in list_renamings(self.features)}
        implicit_weights = {} if self.files.system else IMPLICIT_WEIGHTS
        weights = {**implicit_weights, **get_default_weights(self.features), **self.file_weights}
        return {name: weight for name, weight in weights.items() if name not in renamed}

    @property
    def rule_weights(self) -> Weights:
        """`weights`, also under the names that rules and the decoder have for renamed features."""
        return add_original_weights(self.weights, self.features)

    @property
    def weights(self) -> Weights:
        return {**self.original_weights, **self.files.edits.weights}

    @property
    def decoder(self) -> Decoder:
        name = self._project.current.decode.decoder
        return choose_decoder(name, self.files.lm is not None, self.grammar, self.features)

    @property
    def beam(self) -> int | None:
        """The beam width or pop limit in use, or None if the decoder takes none."""
        beam, default_beam = self._project.current.decode.beam, self.decoder.default_beam
        return default_beam if beam is None or default_beam is None else beam

    def list_feature_names(self) -> list[str]:
        """Return the features that the current grammar, language model and decoder may use."""
        if (grammar := self.grammar) is None:
            return []
        is_phrasal = self.decoder.supported_rules == "phrases"
        has_glue = self._project.current.decode.parsing.for_grammar(grammar).glue
        unused = ["lm", "lmunk"] * (not self.lm_order) + [DISTORTION_FEATURE] * (not is_phrasal)
        unused += ["glue"] * (not has_glue or is_phrasal or grammar.shape.matches_trees)
        unused += INPUT_WEIGHTS  # Only the current input shows whether it has those.
        unused_names = {get_reported_name(name, self.features) for name in unused}
        unused_names -= {*grammar.feature_names}
        names = [*list_feature_names(grammar, self.features), *self._list_sentence_features()]
        return [name for name in names if name not in unused_names]

    def compute_rule_features(self, rule: Rule) -> dict[str, float]:
        """Return the values of `rule` and of the stateless functions, named as in `weights`."""
        values = defaultdict(float, rule.features)
        values.pop(TABLE_FEATURE, None)
        for feature in self.features:
            if isinstance(feature, RuleFeature):
                with suppress(EspalierError):  # The decoder reports the same error.
                    returned = call_feature(feature, feature.score_rule, rule)
                    add_values(values, check_values(feature, returned))
        rename_values(values, list_renamings(self.features))
        return values

    def _list_sentence_features(self) -> list[str]:
        """Return the weights' names if all the rules are in per-sentence grammars."""
        files = self._project.current.model
        return list(self.file_weights) if files.system and not files.grammar else []

    def _list_lattice_features(self) -> list[str]:
        """Return the weights' names if the input has lattices, whose arcs may have any feature."""
        path = self._project.current.decode.input
        with suppress(EspalierError):  # Loading the input reports the same error.
            if path and path.is_file() and has_lattices(path):
                return list(self.file_weights)
        return []

    def get_query_model(self) -> model_cache.Model:
        """Return the first argument of the functions in `workbench.queries`."""
        return model_cache.Model(self.files, self.version, self._project.current.decode.parsing)

    def reset(self) -> None:
        model = self._project.current.model
        self.files = ModelFiles(
            edits=model.edits,
            plugins=tuple(filter(Path.exists, model.plugins)),
            source_text=model.source_text,
            target_text=model.target_text,
        )
        self._register_plugins()
        self.file_weights, self.features = DEFAULT_WEIGHTS, []
        self.grammar = self.lm_order = None

    def update_files(self, **fields: Any) -> None:
        """Set `fields` of the loaded files and of the project, without emitting `changed`."""
        self.files = replace(self.files, **fields)
        self._project.update_model(**fields)

    def commit_change(self, **fields: Any) -> None:
        """Set `fields` as `update_files` does, and publish a new version of the model."""
        self.update_files(**fields)
        self.describe_features()
        self.version += 1
        self.changed.emit()
        if self.grammar is not None:
            has_lm, has_weights_file = self.lm_order is not None, self.files.has_own_weights
            self._context.report_diagnostics(
                diagnostics.check_weights(
                    *(self.weights, self.grammar, has_lm, has_weights_file),
                    *(
                        self._list_sentence_features() + self._list_lattice_features(),
                        self.features,
                    ),
                )
            )

    def describe_features(self) -> None:
        self.features = []
        with suppress(EspalierError):  # The decoder reports the same error when it loads the model.
            if self.grammar is not None:
                self.features = describe_features(self.files, self.file_weights, self.grammar)

    def set_plugins(self, paths: Iterable[Path]) -> None:
        """Run the plugins at `paths`, which the user has chosen, in place of the current ones."""
        plugins = ModelFiles().with_plugins(paths).plugins
        try:
            load_plugins(plugins)
        except EspalierError as error:
            self._context.report_error(str(error))
            return
        self.files = replace(self.files, plugins=plugins)
        self._register_plugins()
        self.commit_change(plugins=plugins)

    def _register_plugins(self) -> None:
        """Offer only the decoders of this model's plugins, and deselect any other's."""
        unload_plugins()
        with suppress(EspalierError):  # The decoder reports the same error when it loads the model.
            load_plugins(self.files.plugins)
        if (decode := self._project.current.decode).decoder not in (None, *DECODERS):
            self._project.update(decode=replace(decode, decoder=None, beam=None))

    def set_edits(self, edits: Edits) -> None:
        self.update_files(edits=edits)
        self.edits_changed.emit()

    def load_parser(self, path: Path) -> None:
        self._submit_parser_task(model_tasks.check_parser, path)

    def learn_parser(self) -> None:
        (directory := self._context.allocate_scratch_path()).mkdir()
        corpus = self._project.current.corpus
        self._submit_parser_task(model_tasks.learn_parser, corpus, directory / PARSER_FILE)

    def load_language_model(self, path: Path | None) -> None:
        def on_loaded(order: int | None) -> None:
            self.lm_order = order
            self.commit_change(lm=path)

        if path:
            self._context.background_queue.submit(
                model_tasks.check_language_model, path, on_success=on_loaded, job_key="lm"
            )
        else:
            on_loaded(None)

    def set_input_binarization(self, direction: str) -> None:
        if self.grammar is not None:
            self.grammar = self.grammar.for_trees(direction)
            self.commit_change(binarize_trees=direction)

    def _submit_parser_task(self, task: Callable[..., Path], *arguments: Any) -> None:
        def on_loaded(path: Path) -> None:
            self.commit_change(parser=path)

        queue = self._context.background_queue
        queue.submit(task, *arguments, on_success=on_loaded, job_key="parser")
