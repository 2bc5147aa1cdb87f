"""BLEU and chrF, through sacrebleu, with accuracy and error rates."""

from collections.abc import Callable, Container, Iterable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.core.errors import InputError
from engine.core.files import FilePath, normalize_text, split_tokens
from engine.corpus.detection import TEXT, FormatHint, Lexicon, is_bracketed
from engine.corpus.readers import AS_TEXT, Records, get_common_length, read_records
from engine.text import detect_processing
from engine.tune.metrics import count_edits

if TYPE_CHECKING:
    from sacrebleu.metrics.bleu import BLEU
    from sacrebleu.metrics.chrf import CHRF

TOKENIZERS = ("none", "13a", "intl", "zh", "char")
SIGNIFICANCE_LEVEL = 0.05


class Scores(NamedTuple):
    bleu: float
    chrf: float
    bleu_details: str
    bleu_signature: str
    chrf_signature: str
    accuracy: float
    wer: float
    cer: float


class EditScores(NamedTuple):
    """Percentages. An error rate is the total edit distance over the references' total length."""

    accuracy: float
    """The lines that equal a reference. For a list of words, this is the word accuracy."""
    wer: float
    cer: float


class Significance(NamedTuple):
    bleu: tuple[float, float]
    intervals: tuple[float, float]
    """Half the width of each score's 95% interval."""
    p_value: float

    def describe(self, prefix: str = "BLEU") -> str:
        first, second = (
            f"{score:.2f} ± {interval:.2f}"
            for score, interval in zip(self.bleu, self.intervals, strict=True)
        )
        verdict = "significant" if self.p_value < SIGNIFICANCE_LEVEL else "not significant"
        return (
            f"{prefix} {first} against {second}: {verdict} by the paired bootstrap "
            f"(p = {self.p_value:.3f})."
        )


class MetricScores(NamedTuple):
    bleu: float
    chrf: float


class SentenceStatistics(NamedTuple):
    """One sentence's scores, and the n-gram counts whose sums give the scores of a corpus."""

    scores: MetricScores
    bleu_counts: list[int]
    chrf_counts: list[int]


def evaluate(
    translations: Sequence[str],
    references: Sequence[FilePath],
    tokenize: str | None = None,
    reference_format: str | None = None,
) -> Scores:
    """Score `translations` against the files `references`, each with one reference per sentence.

    `tokenize` is one of `TOKENIZERS`, by default that of `choose_tokenizer`.
    `reference_format` is `text` or `trees`, for files whose format is ambiguous.
    """
    file = Records.from_lines("the translations", list(map(normalize_text, translations)), AS_TEXT)
    return _evaluate_records(file, references, tokenize, reference_format)


def evaluate_file(
    translations: FilePath,
    references: Sequence[FilePath],
    tokenize: str | None = None,
    reference_format: str | None = None,
) -> Scores:
    return _evaluate_records(
        read_records(translations, AS_TEXT), references, tokenize, reference_format
    )


def compute_bleu_score(translations: Sequence[str], references: Sequence[str]) -> float:
    return _create_bleu_metric("none").corpus_score(translations, [references]).score


@lru_cache(maxsize=50_000)  # An edit changes few sentences, and only those are scored again.
def compute_sentence_statistics(
    translation: str, reference: str, tokenize: str = "none"
) -> SentenceStatistics:
    """Score `translation` as sacrebleu's `sentence_bleu` and `sentence_chrf` do."""
    bleu, chrf = _get_bleu_metric(tokenize, effective_order=True), _get_chrf_metric()
    # sacrebleu has no public access to the counts of chrF.
    [bleu_counts], [chrf_counts] = (
        metric._extract_corpus_statistics([translation], [[reference]]) for metric in (bleu, chrf)
    )
    scores = MetricScores(
        bleu._compute_score_from_stats(bleu_counts).score,
        chrf._compute_score_from_stats(chrf_counts).score,
    )
    return SentenceStatistics(scores, bleu_counts, chrf_counts)


def compute_corpus_scores(statistics: Iterable[SentenceStatistics]) -> MetricScores:
    """Return the corpus-level scores of the sentences that have `statistics`, at least one."""
    _, bleu_counts, chrf_counts = zip(*statistics, strict=True)
    return MetricScores(
        _get_bleu_metric("none")._aggregate_and_compute(list(bleu_counts)).score,
        _get_chrf_metric()._aggregate_and_compute(list(chrf_counts)).score,
    )


def run_paired_bootstrap(
    first: Sequence[str], second: Sequence[str], references: Sequence[str], tokenize: str = "none"
) -> Significance:
    """Compare `first` and `second` with sacrebleu's paired bootstrap (1,000 samples, its seed)."""
    from sacrebleu.significance import PairedTest

    systems = [("first", first), ("second", second)]
    paired_test = PairedTest(systems, {"BLEU": _create_bleu_metric(tokenize)}, [references], "bs")
    results: Any = paired_test()[1]["BLEU"]
    scores = float(results[0].score), float(results[1].score)
    # sacrebleu counts samples with a strictly larger difference, so a tie would get its minimum p.
    p_value = 1.0 if scores[0] == scores[1] else float(results[1].p_value)
    return Significance(scores, (float(results[0].ci), float(results[1].ci)), p_value)


def read_references(
    path: FilePath,
    inputs: Records | None,
    known_words: Container[str],
    reference_format: str | None = None,
) -> list[str]:
    """Return the words of each reference of `path`, one for each of `inputs` if they are given."""
    file = read_records(path, FormatHint(reference_format, "reference", Lexicon(known_words)))
    count = len(file) if inputs is None else get_common_length([inputs, file])
    return list_sentences(file, count)


def list_sentences(file: Records, count: int) -> list[str]:
    """Return the words of the first `count` records of `file`, separated by single spaces."""
    return [" ".join(file.get_words(index)) for index in range(count)]


def read_reference_records(
    path: FilePath, translations: Records, reference_format: str | None = None
) -> Records:
    """Read the references in `path`, whose format is detected with the help of `translations`."""
    # Where the translations are bracketed too, as logical forms are, brackets count as words.
    if is_bracketed(text for _, text in translations.records):
        reference_format = reference_format or TEXT
    known_words = {word for _, text in translations.records for word in text.split()}
    return read_records(path, FormatHint(reference_format, "reference", Lexicon(known_words)))


def _evaluate_records(
    translations: Records,
    references: Sequence[FilePath],
    tokenize: str | None,
    reference_format: str | None,
) -> Scores:
    files = [
        translations,
        *(read_reference_records(path, translations, reference_format) for path in references),
    ]
    if not (count := get_common_length(files)):
        raise InputError(translations.path, None, "there is nothing to score")
    hypotheses, *reference_lists = (list_sentences(file, count) for file in files)
    tokenize = tokenize or choose_tokenizer(reference_lists[0])
    return compute_scores(hypotheses, reference_lists, tokenize)


def choose_tokenizer(references: Sequence[str]) -> str:
    """Return sacrebleu's standard tokenizer for `references`, or `none` if they are tokenized."""
    tokenizers = {"moses": "13a", "jieba": "zh", "graphemes": "char"}
    return tokenizers.get(detect_processing(references).tokenizer, "none")


def create_bleu_tokenizer(name: str) -> Callable[[str], str]:
    """Return the function that separates the tokens of a text by spaces, as BLEU's `name` does."""
    return _create_bleu_metric(name).tokenizer


def compute_scores(
    translations: Sequence[str], references: Sequence[Sequence[str]], tokenize: str = "none"
) -> Scores:
    """Score `translations` against each list of references in `references`."""
    bleu, chrf = _create_bleu_metric(tokenize), _create_chrf_metric()
    result = bleu.corpus_score(translations, references)
    return Scores(
        result.score,
        chrf.corpus_score(translations, references).score,
        result.format(width=2),
        str(bleu.get_signature()),
        str(chrf.get_signature()),
        *compute_edit_scores(translations, references),
    )


def compute_edit_scores(
    translations: Sequence[str], references: Sequence[Sequence[str]]
) -> EditScores:
    """Compare each of `translations` with its nearest reference in the lists of `references`.

    >>> compute_edit_scores(["und", "zutun"], [["und", "zu tun"]])
    EditScores(accuracy=50.0, wer=66.66666666666667, cer=11.11111111111111)
    """
    sentences = list(zip(translations, zip(*references, strict=True), strict=True))
    word_edits = [
        count_edits(split_tokens(text), list(map(split_tokens, expected)))
        for text, expected in sentences
    ]
    character_edits = [count_edits(text, expected) for text, expected in sentences]
    wer, cer = (
        100 * sum(distance for distance, _ in edits) / max(sum(length for _, length in edits), 1)
        for edits in (word_edits, character_edits)
    )
    correct_count = sum(not distance for distance, _ in word_edits)
    return EditScores(100 * correct_count / max(len(sentences), 1), wer, cer)


def _create_bleu_metric(tokenize: str, *, effective_order: bool = False) -> BLEU:
    from sacrebleu.metrics.bleu import BLEU

    # Without `force`, sacrebleu warns about tokenized text, which is valid input here.
    return BLEU(tokenize=tokenize, force=True, effective_order=effective_order)


def _create_chrf_metric() -> CHRF:
    from sacrebleu.metrics.chrf import CHRF

    return CHRF()


_get_bleu_metric, _get_chrf_metric = cache(_create_bleu_metric), cache(_create_chrf_metric)
