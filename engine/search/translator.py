"""A model, ready to translate: match or parse, search, and rank."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path

from engine.core.errors import EspalierError, SearchTooLarge
from engine.corpus.detection import FormatHint, Lexicon
from engine.corpus.inputs import ParsedInput
from engine.corpus.lattice_values import infer_lattice_values, list_lattice_features
from engine.corpus.parse_forest import ParseForest
from engine.corpus.segments import get_grammar_paths
from engine.corpus.tree import Tree, get_input_words
from engine.corpus.word_lattice import WordLattice
from engine.features import Feature, LanguageModelFeature
from engine.features.inference import infer_features
from engine.features.renaming import add_original_weights, get_reported_name
from engine.features.weighting import list_feature_names, resolve_model_weights
from engine.forest.derivation import Derivation
from engine.forest.events import Recording
from engine.forest.forest import Forest
from engine.forest.kbest import find_best_derivations, find_best_strings
from engine.forest.trace import WINDOW_EVENTS, Trace
from engine.grammar.edits import Edits
from engine.grammar.grammar import Grammar
from engine.grammar.weights import INPUT_WEIGHTS, PARSE_FEATURE, Weights, check_all_weighted
from engine.lm.model import LanguageModel
from engine.parse.sentences import Pruning
from engine.parse.settings import Parsing
from engine.parse.treebank import TreeParser
from engine.search import toolkit_inputs
from engine.search.beam import get_margin_unit
from engine.search.biparse import Biparse
from engine.search.decoders import MAX_BEAM, Decoder, choose_decoder
from engine.search.forests import ForestFactory
from engine.search.text_codec import TextCodec

Input = ParsedInput | str
"""A tree, a parse forest, a lattice, words, or the text of one of them."""

_MAX_UNPRUNED_RULES = 500
"""An input that matches at most this many rules may be searched unpruned to fill a unique list."""


class Translator:
    """Translates trees, parse forests, sentences and word lattices.

    >>> from engine.grammar import parse_grammar
    >>> grammar = parse_grammar("(S [NP] [VP]) ||| [VP] [NP]\\n(NP I) ||| watashi")
    >>> Translator(grammar).translate("(S (NP I) (VP run))").text
    'run watashi'

    A tree is binarized as the grammar's training trees were, and matched. A sentence is parsed as
    `parsing` says, and so are the words of a tree if the grammar cannot match trees. For rules
    that do match trees, a `tree_parser` first makes a tree or a parse forest of a sentence.
    `features` are the feature functions besides `lm`. Another toolkit's `weights` add the built-in
    features that they name. With a `codec`, a string is ordinary text, and so is the `text` of a
    result. A sequence of words is always taken as tokens.
    """

    def __init__(
        self,
        grammar: Grammar,
        lm: LanguageModel | None = None,
        weights: Weights | None = None,
        parsing: Parsing | None = None,
        tree_parser: TreeParser | None = None,
        features: Iterable[Feature] = (),
        codec: TextCodec | None = None,
    ) -> None:
        self.grammar = grammar
        self.lm = lm
        features = tuple(features)
        self.features = (*features, *infer_features(weights, grammar, features))
        self.weights = resolve_model_weights(weights, grammar, lm is not None, self.features)
        self._has_default_weights = weights is None
        self.parsing = parsing or Parsing()
        self._resolved_parsing: tuple[Parsing, Parsing] | None = None
        self.tree_parser = tree_parser
        self.codec = codec
        self.forests = ForestFactory(grammar, lm, self.weights, self.features)
        self.loader: Callable[[], Translator] | None = None
        """Loads the same model from its files, so that a worker process is not sent the rules."""
        self._sentence_grammars: tuple[Path, ...] = ()

    def __reduce__(self) -> tuple[object, ...]:
        if self.loader:
            return _reload_translator, (self.loader, self.weights, self.parsing)
        return Translator, (
            self.grammar,
            self.lm,
            self.weights,
            self.parsing,
            self.tree_parser,
            self.features,
            self.codec,
        )

    def __copy__(self) -> Translator:
        other = Translator.__new__(Translator)
        vars(other).update(vars(self))
        return other

    @property
    def format_hint(self) -> FormatHint:
        """The hint that distinguishes this model's input trees from bracketed text."""
        grammar = self.original
        return FormatHint(
            self.parsing.input_format, "input", Lexicon(grammar.names, grammar.has_label)
        )

    @property
    def original(self) -> Grammar:
        """The grammar or, if it is binarized, the grammar before binarization."""
        return self.forests.original

    @property
    def feature_names(self) -> list[str]:
        """The names of the features that the model may weight and report."""
        return list_feature_names(self.grammar, self.features)

    @property
    def lm_weight(self) -> float:
        """The model score of one log10 unit of `lm`, or 0 if there is none."""
        return add_original_weights(self.weights, self.features).get("lm", 0.0) if self.lm else 0.0

    @property
    def lattice_values(self) -> str | None:
        """The meaning of a lattice's values, as `parsing` or another toolkit's weights give it."""
        return self.parsing.lattice_values or infer_lattice_values(self.weights)

    def reweighted(self, weights: Weights) -> Translator:
        """Return a translator with `weights` that shares this one's grammar indexes."""
        other = self._copy_with(self.grammar, weights)
        other.forests.get_index, other.forests.lineage = (
            self.forests.get_index,
            self.forests.lineage,
        )
        other.loader = self.loader
        return other

    def for_inputs(self, inputs: Iterable[Input | None]) -> Translator:
        """Return a translator whose `weights` include the defaults of the features of `inputs`.

        Under the default weights, a lattice's named feature gets 0, from which tuning starts.
        """
        names = set(self.list_input_features(inputs)) - self.weights.keys()
        if not self._has_default_weights:
            names &= INPUT_WEIGHTS.keys()
        defaults = {name: INPUT_WEIGHTS.get(name, 0.0) for name in sorted(names)}
        return self.reweighted(self.weights | defaults) if defaults else self

    def list_input_features(self, inputs: Iterable[Input | None]) -> list[str]:
        """Return the names of the features that lattices and parse forests among `inputs` add."""
        names = []
        for source in map(self.read_input, filter(None, inputs)):
            if isinstance(source, WordLattice):
                names += list_lattice_features(source, self.lattice_values)
            elif self._has_parse_feature(source):
                names.append(PARSE_FEATURE)
        return [get_reported_name(name, self.features) for name in dict.fromkeys(names)]

    def with_sentence_grammars(self, source: Input | None) -> Translator:
        """Return a translator that also has the grammars that the markup of `source` names."""
        if not source or (paths := get_grammar_paths(source)) in ((), self._sentence_grammars):
            return self
        grammar = toolkit_inputs.add_sentence_grammars(self.narrowed(source).grammar, paths)
        other = self._copy_with(grammar, self.weights)
        other._sentence_grammars = paths
        return other

    def edited(self, edits: Edits) -> Translator:
        """Return a translator with `edits` applied.

        Rule edits copy the grammar, so call `narrowed` on a large one first if time matters.
        """
        weights = {**self.weights, **edits.weights}
        if edits.rule_edits:
            other = self._copy_with(edits.apply_to(self.grammar), weights)
            added_words = (word for rule in edits.added for word in rule.source.words)
            other.codec = self.codec and self.codec.with_words(added_words)
            return other
        return self.reweighted(weights) if edits else self

    def narrowed(self, source: Input) -> Translator:
        """Return a translator with only the rules that `source` might use.

        It has the same derivations of `source` under any edits.
        """
        rows = self.forests.find_reachable_rows(self.interpret_input(source))
        return self._copy_with(self.grammar.take_subgrammar(rows), self.weights)

    def with_unbinarized_rules(self) -> Translator:
        """Return a translator that uses unbinarized rules.

        It shares this one's caches, unless the grammar itself is binarized.
        """
        other = (
            copy(self)
            if self.original is self.grammar
            else self._copy_with(self.original, self.weights)
        )
        other.parsing = replace(self.parsing, binarize="none")
        return other

    def get_decoder(self, name: str | None = None) -> Decoder:
        """Return the decoder called `name` or, for None, the default for the model."""
        return choose_decoder(name, self.lm is not None, self.grammar, self.features)

    def prepare_index(self, inputs: Iterable[Input]) -> None:
        """Index the grammar for `inputs` now, so that processes that fork later share the index."""
        has_trees = self.tree_parser or all(
            isinstance(self.read_input(source), Tree | ParseForest) for source in inputs
        )
        if not (has_trees and self.original.shape.matches_trees):
            self.forests.get_index(self._resolve_parsing().binarize or "none")

    def translate(
        self,
        source: Input,
        decoder: str | None = None,
        beam: int | None = None,
        *,
        threshold: float | None = None,
    ) -> Derivation:
        return self.nbest(source, 1, decoder, beam, threshold=threshold)[0]

    def nbest(
        self,
        source: Input,
        count: int,
        decoder: str | None = None,
        beam: int | None = None,
        *,
        unique: bool = False,
        widen: bool = True,
        threshold: float | None = None,
    ) -> list[Derivation]:
        """Return the best `count` derivations of `source` that the search kept.

        If `unique`, return only the best derivation of each output string. With `widen`, a default
        beam that leaves fewer than `count` strings is widened. `threshold` overrides that of
        `parsing`, and is an error for a decoder that has none.
        """
        translator = self._with_threshold(threshold, decoder).with_sentence_grammars(source)
        source = translator.read_input(source)
        derivations = translator._find_nbest(source, count, decoder, beam, unique, widen)
        return self._format_derivations(derivations, source)

    def _find_nbest(
        self,
        source: Input,
        count: int,
        decoder: str | None,
        beam: int | None,
        unique: bool,
        widen: bool,
    ) -> list[Derivation]:
        selected_decoder = self.get_decoder(decoder)
        self.check_decoder(selected_decoder)
        if not unique or count == 1:
            return find_best_derivations(self.search(source, decoder, beam, count), count)
        if not selected_decoder.uses_lm:  # Its search keeps only `count` derivations per node.
            pruning = Pruning(
                exact_count=_resolve_beam_width(selected_decoder, beam, count), is_unique=True
            )
            return find_best_strings(self.build_forest(source, pruning=pruning), count)
        derivations = find_best_strings(self.search(source, decoder, beam, count), count)
        if len(derivations) < count and widen and beam in (None, selected_decoder.default_beam):
            return self._widen_unique_list(source, count, selected_decoder, derivations)
        return derivations

    def _widen_unique_list(
        self, source: Input, count: int, decoder: Decoder, derivations: list[Derivation]
    ) -> list[Derivation]:
        """Return a longer unique list than `derivations`, if pruning has made that one short."""
        _, beam_width, forest = self.prepare_search(source, decoder.name, None, count)
        rule_count = (forest.edges.end_rules.array() - forest.edges.first_rules.array()).sum()
        can_be_unpruned = rule_count <= _MAX_UNPRUNED_RULES
        with suppress(SearchTooLarge):
            for beam in [10 * beam_width, *[0] * int(can_be_unpruned)]:
                if len(derivations) < count:
                    wider = find_best_strings(self.search(source, decoder.name, beam, count), count)
                    derivations = max(derivations, wider, key=len)
        return derivations

    def search(
        self,
        source: Input,
        decoder: str | None = None,
        beam: int | None = None,
        count: int = 1,
        *,
        threshold: float | None = None,
    ) -> Forest:
        """Search `source` and return the resulting forest, for an n-best list of size `count`."""
        translator = self._with_threshold(threshold, decoder)
        selected_decoder, beam_width, forest = translator.prepare_search(
            source, decoder, beam, count
        )
        return selected_decoder.run_search(
            forest, beam_width, count, None, translator.parsing.threshold
        )

    def record(
        self,
        source: Input,
        decoder: str | None = None,
        beam: int | None = None,
        count: int = 1,
        *,
        window: int = 0,
        window_events: int = WINDOW_EVENTS,
        threshold: float | None = None,
    ) -> tuple[list[Derivation], Recording]:
        """Return the best `count` derivations of `source`, and a recording of the search.

        The recording has every step or, for a long search, the steps of the window with index
        `window`. `window_events` is the window size.
        """
        translator = self._with_threshold(threshold, decoder).with_sentence_grammars(source)
        selected_decoder, beam_width, forest = translator.prepare_search(
            source, decoder, beam, count
        )
        trace, threshold = Trace(forest, window_events), translator.parsing.threshold
        result = selected_decoder.run_search(forest, beam_width, count, trace, threshold)
        recording = trace.build_recording(
            selected_decoder.name, beam_width, result.work, translator.grammar, window
        )
        if policy := selected_decoder.threshold_policy:
            thresholds = policy.list_cell_thresholds(
                trace.get_pass_forests(), beam_width, threshold
            )
            recording = replace(recording, thresholds=thresholds)
        derivations = find_best_derivations(result, count)
        return self._format_derivations(derivations, self.read_input(source)), recording

    def biparse(self, source: Input, target: Input) -> Biparse:
        """Return all derivations of `source` with `target`, scored without the language model."""
        sides = self.read_input(source), self.read_target(target)
        if any(isinstance(side, WordLattice) for side in sides):
            raise EspalierError("bitext parsing takes two sentences, and not a word lattice")
        source, target = map(get_input_words, sides)
        return Biparse(
            self.with_sentence_grammars(source)
            .forests.get_parser(False, "none")
            .parse_pair(source, target, self._resolve_parsing())
        )

    def find_usable_rules(self, inputs: Iterable[Input]) -> list[int]:
        """Return the rows of the rules that match any of `inputs`, with their binarized parts."""
        forests, conventions = self.forests, self.grammar.provenance.conventions
        if any(table.rule_limit for table in conventions.tables):
            # Other weights would put other rules within the limit.
            tables = tuple(table._replace(rule_limit=0) for table in conventions.tables)
            grammar = self.grammar.with_conventions(conventions._replace(tables=tables))
            forests = ForestFactory(grammar, None, self.weights, self.features)
        return forests.find_matching_rows(
            map(self.interpret_input, inputs), self._resolve_parsing()
        )

    def build_forest(
        self, source: Input, with_lm: bool = False, pruning: Pruning | None = None
    ) -> Forest:
        """Return the forest of derivations of `source`. `pruning` applies only to a sentence."""
        if (translator := self.with_sentence_grammars(source)) is not self:
            return translator.build_forest(source, with_lm, pruning)
        source, parsing, pruning = (
            self.interpret_input(source),
            self._resolve_parsing(),
            pruning or Pruning(),
        )
        if pruning.left_to_right:  # Such a search already consumes one symbol at a time.
            parsing = replace(parsing, binarize="none")
        if isinstance(source, Tree | ParseForest):
            return self.forests.build_tree_forest(source, with_lm, parsing.binarize)
        return self.forests.build_sentence_forest(source, with_lm, parsing, pruning)

    def interpret_input(self, source: Input) -> ParsedInput:
        """Return `source` as it will be translated: as a tree, parse forest, lattice or words."""
        source = self.read_input(source)
        if isinstance(source, WordLattice):  # Its paths are parsed with the rules' source strings.
            return source
        if not self.original.shape.matches_trees:
            return get_input_words(source)
        if isinstance(source, Tree | ParseForest):
            return source
        words, threshold = get_input_words(source), self.parsing.forest_threshold
        if not (self.tree_parser and words):
            return words
        return (
            self.tree_parser.parse_forest(words, threshold)
            if threshold
            else self.tree_parser.parse(words)
        )

    def read_input(self, source: Input) -> ParsedInput:
        """Return `source` with any words normalized, parsing it if it is text."""
        tokenize = self.codec.encode_source if self.codec else None
        return toolkit_inputs.read_input(source, self.original, self.format_hint, tokenize)

    def read_target(self, target: Input) -> ParsedInput:
        """Return `target` as `read_input` does, with the processing of the target side."""
        tokenize = self.codec.encode_target if self.codec else None
        return toolkit_inputs.read_input(target, self.original, self.format_hint, tokenize)

    def read_targets(self, texts: Sequence[str]) -> list[str]:
        """Return the tokens of each of the references `texts`, separated by spaces."""
        return self.codec.encode_references(texts) if self.codec else list(texts)

    def prepare_search(
        self, source: Input, name: str | None, beam: int | None, count: int = 1
    ) -> tuple[Decoder, int, Forest]:
        """Return the decoder called `name`, its beam width, and its input forest for `source`."""
        if (translator := self.with_sentence_grammars(source)) is not self:
            return translator.prepare_search(source, name, beam, count)
        decoder, source = self.get_decoder(name), self.interpret_input(source)
        self.check_decoder(decoder)
        if self._has_default_weights and isinstance(source, WordLattice):
            check_all_weighted(
                {**INPUT_WEIGHTS, **self.weights}, self.list_input_features([source])
            )
        beam_width = _resolve_beam_width(decoder, beam, count)
        if decoder.supported_rules == "phrases":
            parser = self.forests.get_parser(True, "none")
            source = source if isinstance(source, WordLattice) else get_input_words(source)
            return decoder, beam_width, parser.build_lattice(source, self._resolve_parsing())
        margin_unit = self._compute_margin_unit() if decoder.uses_lm else 0.0
        pruning = decoder.get_pruning(beam_width, margin_unit, self.parsing.threshold)
        return decoder, beam_width, self.build_forest(source, decoder.uses_lm, pruning)

    def check_decoder(self, decoder: Decoder) -> None:
        """Raise `EspalierError`, with an alternative, if `decoder` cannot use the model."""
        if cause := decoder.get_validation_error(self.grammar, self.features):
            default = choose_decoder(None, True, self.grammar, self.features)
            is_usable = not default.get_validation_error(self.grammar, self.features)
            raise EspalierError(f"{cause}; use {default.name}" if is_usable else cause)

    def _format_derivations(self, derivations: list[Derivation], source: Input) -> list[Derivation]:
        return self.codec.format_derivations(derivations, source) if self.codec else derivations

    def _has_parse_feature(self, source: ParsedInput) -> bool:
        parses_forests = bool(self.tree_parser and self.parsing.forest_threshold)
        is_forest = isinstance(source, ParseForest) or (
            parses_forests and isinstance(source, Sequence)
        )
        return is_forest and self.original.shape.matches_trees

    def _compute_margin_unit(self) -> float:
        further_weights = [
            self.weights[feature.name] * feature.scale
            for feature in self.features
            if isinstance(feature, LanguageModelFeature)
        ]
        return get_margin_unit(sum(map(abs, [self.lm_weight, *further_weights])), self.features)

    def _with_threshold(self, threshold: float | None, decoder_name: str | None) -> Translator:
        if threshold is None:
            return self
        self.get_decoder(decoder_name).check_accepts_threshold()
        other = copy(self)
        other.parsing = replace(self.parsing, threshold=threshold)
        return other

    def _copy_with(self, grammar: Grammar, weights: Weights) -> Translator:
        other = Translator(grammar, self.lm, weights, self.parsing, self.tree_parser, self.features)
        other.codec, other._sentence_grammars = self.codec, self._sentence_grammars
        return other

    def _resolve_parsing(self) -> Parsing:
        """Return `parsing` with its defaults, which are cached until `parsing` is replaced."""
        if self._resolved_parsing is None or self._resolved_parsing[0] is not self.parsing:
            parsing = replace(self.parsing, lattice_values=self.lattice_values)
            self._resolved_parsing = self.parsing, parsing.for_grammar(self.grammar)
        return self._resolved_parsing[1]


def _reload_translator(
    loader: Callable[[], Translator], weights: Weights, parsing: Parsing
) -> Translator:
    translator = loader().reweighted(weights)
    translator.parsing = parsing
    return translator


def _resolve_beam_width(decoder: Decoder, beam: int | None, count: int) -> int:
    if not 1 <= count <= MAX_BEAM:
        raise EspalierError(
            f"the number of results must be between 1 and {MAX_BEAM:,}, got {count}"
        )
    if not 0 <= (beam or 0) <= MAX_BEAM:
        raise EspalierError(f"beam must be between 0 and {MAX_BEAM:,}, got {beam}")
    if decoder.default_beam is None:
        return count
    return decoder.default_beam if beam is None else beam
