"""The defaults of a character-level system, and the tuning that its training includes.

The weights are tuned with a provisional model that lacks every few pairs of the corpus. Unlike a
test set, those pairs may repeat words of the others, as new text does. The final model has all
pairs.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.core.errors import EspalierError
from engine.core.parallel import Jobs, get_core_count
from engine.core.progress import Progress
from engine.corpus import Corpus
from engine.corpus.pairs import MAX_WORDS
from engine.extract import PhraseSettings, Settings
from engine.extract.methods import extract_model
from engine.features import Feature, LanguageModelFeature
from engine.features.word_list import WordListFeature
from engine.grammar import Grammar
from engine.grammar.weights import Weights
from engine.learn.monotone import align_monotonically
from engine.lm import LanguageModel, estimate, read_language_model, write_arpa
from engine.lm.arpa_repair import ORDERS
from engine.lm.kneser_ney import Estimate
from engine.search import Parsing, Translator
from engine.search.text_codec import TextCodec
from engine.text import TextOptions, TextProcessing
from engine.text.characters import (
    BOUNDARY,
    CHARACTER_DISTORTION_LIMIT,
    CHARACTER_TOKENIZER,
    list_token_words,
)
from workbench.project import DataSettings, ModelFiles
from workbench.reporting.formatting import format_count
from workbench.training.default_weights import get_default_weights
from workbench.training.selection import clear_pairs
from workbench.tuning import Tuning, tune

UNITS = "word", "character"
WORD_LIST_FILE = "target.words"
CHARACTER_SETTINGS = PhraseSettings(max_length=10)
CHARACTER_ORDER = ORDERS[-1]
CHARACTER_TUNING = Tuning(iterations=4, nbest=30, restarts=3)

_WEIGHTS = {"egfp": 0.2, "fgep": 0.2, "egfl": 0.02, "fgel": 0.02, "p": 0.02, "w": 0.15, "lm": 0.35}
_EXTRA_LM_WEIGHT = 0.15
"""With `_WEIGHTS`, typical results of tuning on historical spelling."""
_MIN_HOLDOUT_STRIDE = 5
_MAX_HELD_OUT_TOKENS = 40_000
_MIN_HELD_OUT_WORDS = 200
"""Weights that are tuned on fewer words are usually worse than the defaults."""


def apply_unit(options: TextOptions | None, unit: str) -> TextOptions:
    """Return `options` with the tokenizer that `unit` needs."""
    if unit not in UNITS:
        raise EspalierError(f"unit must be one of {', '.join(UNITS)}, got {unit!r}")
    options = options or TextOptions()
    if unit == "word":
        return options
    for name, expected in ("tokenizer", CHARACTER_TOKENIZER), ("casing", "keep"):
        if (value := getattr(options, name)) not in (None, expected):
            raise EspalierError(f"with the unit character, {name} must be {expected}, got {value}")
    return replace(options, tokenizer=CHARACTER_TOKENIZER)


def get_unit(model: ModelFiles) -> str:
    return "character" if model.source_text.is_characters else "word"


def with_character_limits(data: DataSettings) -> DataSettings:
    """Return `data` with a default length limit that suits sentences of characters."""
    is_default = data.max_sentence_length is None
    return replace(data, max_sentence_length=MAX_WORDS) if is_default else data


def align_characters(corpus: Corpus, excluded: Set[int], progress: Progress) -> Corpus:
    """Return `corpus` with alignments for the pairs that have none and are not `excluded`."""
    alignments = align_monotonically(clear_pairs(corpus, excluded).pairs, progress)
    pairs = [
        pair if pair.links else pair.with_links(alignment)
        for pair, alignment in zip(corpus, alignments, strict=True)
    ]
    return replace(corpus, pairs=pairs)


@dataclass(frozen=True)
class CharacterModel:
    """The parts of a model that do not depend on which pairs are held out."""

    settings: Settings
    order: int
    extra_estimates: Sequence[Estimate]
    extra_lm_paths: Sequence[Path]
    extra_words: Set[str]
    """The words of the monolingual texts."""

    def get_initial_weights(self, grammar: Grammar) -> Weights:
        lm_count = len(self.extra_estimates) + len(self.extra_lm_paths)
        extra_weights = {f"lm{i + 2}": _EXTRA_LM_WEIGHT / lm_count for i in range(lm_count)}
        return get_default_weights(grammar, False) | _WEIGHTS | extra_weights

    def list_words(self, corpus: Corpus) -> list[str]:
        return sorted(list_token_words(corpus.target_sentences) | self.extra_words)

    def tune_on_held_out_pairs(
        self, corpus: Corpus, jobs: Jobs, progress: Progress, notes: list[str]
    ) -> Weights | None:
        """Return weights for the aligned `corpus`, or None if it is too small to tune on."""
        token_count = sum(len(pair.source) for pair in corpus)
        stride = max(_MIN_HOLDOUT_STRIDE, ceil(token_count / _MAX_HELD_OUT_TOKENS))
        indices = [index for index, pair in enumerate(corpus) if pair.links][stride - 1 :: stride]
        pairs = [corpus[index] for index in indices]
        if sum(pair.source.count(BOUNDARY) - 1 for pair in pairs) < _MIN_HELD_OUT_WORDS:
            word_count = _MIN_HELD_OUT_WORDS * _MIN_HOLDOUT_STRIDE
            notes.append(f"the weights are not tuned, as that needs about {word_count:,} words")
            return None
        translator = self._build_translator(clear_pairs(corpus, indices), jobs, progress)
        assert translator.codec
        first, *later = tune(
            translator,
            [pair.source for pair in pairs],
            [[translator.codec.target.detokenize(pair.target) for pair in pairs]],
            CHARACTER_TUNING,
            jobs=get_core_count(jobs),
            progress=progress,
        )
        last = later[-1] if later else first
        notes.append(
            f"tuned on {format_count(len(pairs), 'held-out pair')}, whose {last.metric.title} "
            f"went from {first.score:.2f} to {last.best_score:.2f}; the final model includes them"
        )
        return last.best_weights

    def _build_translator(self, corpus: Corpus, jobs: Jobs, progress: Progress) -> Translator:
        grammar, _ = extract_model(corpus, self.settings, False, jobs, progress, lambda _: None)
        progress("Reading the language models", 0, 0)
        estimates = estimate(corpus.target_sentences, self.order), *self.extra_estimates
        lm, *extra_lms = (
            *map(_load_estimate, estimates),
            *map(read_language_model, self.extra_lm_paths),
        )
        features: list[Feature] = [
            *(LanguageModelFeature(model, f"lm{i}") for i, model in enumerate(extra_lms, 2)),
            WordListFeature(self.list_words(corpus), BOUNDARY),
        ]
        processing = TextProcessing(tokenizer=CHARACTER_TOKENIZER)
        return Translator(
            grammar,
            lm,
            self.get_initial_weights(grammar),
            Parsing(distortion_limit=CHARACTER_DISTORTION_LIMIT),
            features=features,
            codec=TextCodec(grammar, processing, processing),
        )


def _load_estimate(model: Estimate) -> LanguageModel:
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        write_arpa(model, path := Path(directory, "lm.arpa"))
        return read_language_model(path)
