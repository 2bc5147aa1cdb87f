"""Summaries of a test set's errors by word frequency, sentence length, n-gram and rule.

Each row lists the sentences behind it. The first two summaries follow compare-mt (Neubig et al.,
2019). N-grams and rules are ranked by z-scores, so that one that is frequent but usually correct
ranks below one that is rarer but usually wrong.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import sqrt
from statistics import fmean, pstdev
from typing import NamedTuple

from engine.core.files import split_tokens
from engine.grammar import Rule, parse_rule
from engine.text.characters import split_characters
from workbench.analysis.diagnosis import Diagnosis
from workbench.analysis.sentences import SentenceAnalysis
from workbench.evaluation import SentenceStatistics, compute_corpus_scores
from workbench.experiments.reports import Column, Report, build_report

MAX_RANKED_ROWS = 50
_MAX_NGRAM_ORDER = 4
_MIN_OCCURRENCES = 2
_FREQUENCY_BOUNDS = (0, 1, 2, 3, 5, 10, 100, 1000)
_LENGTH_BOUNDS = (0, 5, 10, 15, 20, 30, 40, 50)


class Chart(NamedTuple):
    """A percentage for each row of a summary."""

    title: str
    values: list[float]
    baseline_values: list[float]


class Summary(NamedTuple):
    title: str
    description: str
    report: Report
    row_labels: list[str]
    """A phrase that names the sentences of each row."""
    sentence_indices: list[list[int]]
    chart: Chart | None = None


class _Row(NamedTuple):
    label: str
    sentence_indices: Iterable[int]
    values: Sequence[object]


@dataclass
class _ErrorTally:
    occurrence_count: int = 0
    error_count: int = 0
    sentence_indices: list[int] = field(default_factory=list)
    """The sentences that have an error."""

    def add(self, sentence_index: int, occurrence_count: int, error_count: int) -> None:
        self.occurrence_count += occurrence_count
        if error_count > 0:
            self.error_count += error_count
            self.sentence_indices.append(sentence_index)

    def compute_z_score(self, error_rate: float) -> float:
        """Return the excess of errors over `error_rate`, in binomial standard deviations."""
        deviation = sqrt(self.occurrence_count * error_rate * (1 - error_rate))
        excess = self.error_count - self.occurrence_count * error_rate
        return excess / deviation if deviation else 0.0


def summarize_word_accuracy(
    sentences: Sequence[SentenceAnalysis], frequencies: Mapping[str, int], frequency_source: str
) -> Summary:
    """Return precision, recall and F1 for each range of word `frequencies`."""

    def tally_words(pairs: Iterable[tuple[str | None, str | None]]) -> dict[int, _ErrorTally]:
        """Tally by bucket the words of each first text, with an error if the second lacks one."""
        tallies = defaultdict[int, _ErrorTally](_ErrorTally)
        for index, (text, other_text) in enumerate(pairs):
            other_counts = Counter(split_tokens(other_text or ""))
            for word, count in Counter(split_tokens(text or "")).items():
                bucket = _find_bucket(_FREQUENCY_BOUNDS, frequencies.get(word, 0))
                tallies[bucket].add(index, count, count - other_counts[word])
        return tallies

    def compute_f1(recall: _ErrorTally, precision: _ErrorTally) -> float | None:
        word_count = recall.occurrence_count + precision.occurrence_count
        return _compute_accuracy(recall.error_count + precision.error_count, word_count)

    recalls = tally_words((item.reference, item.output) for item in sentences)
    precisions = tally_words((item.output, item.reference) for item in sentences)
    columns = [
        Column("frequency", "Frequency", "s"),
        Column("words", "Words", ","),
        Column("precision", "Precision", ".1f"),
        Column("recall", "Recall", ".1f"),
        Column("f1", "F1", ".1f"),
    ]
    if has_baseline := sentences[0].baseline is not None:
        columns.append(Column("baseline_f1", "Baseline F1", ".1f"))
        baseline_recalls = tally_words((item.reference, item.baseline) for item in sentences)
        baseline_precisions = tally_words((item.baseline, item.reference) for item in sentences)
    rows = []
    for bucket in sorted(recalls.keys() | precisions.keys()):
        recall, precision = recalls[bucket], precisions[bucket]
        bucket_name = _format_bucket(_FREQUENCY_BOUNDS, bucket)
        values = [
            *(bucket_name, recall.occurrence_count),
            _compute_accuracy(precision.error_count, precision.occurrence_count),
            _compute_accuracy(recall.error_count, recall.occurrence_count),
            compute_f1(recall, precision),
        ]
        if has_baseline:
            values.append(compute_f1(baseline_recalls[bucket], baseline_precisions[bucket]))
        indices = recall.sentence_indices + precision.sentence_indices
        rows.append(_Row(f"errors in words of frequency {bucket_name}", indices, values))
    description = f"Word accuracy in %, by the word's frequency in {frequency_source}."
    summary = _build_summary("Word accuracy by frequency", description, columns, rows)
    records = summary.report.records
    baseline_f1s = [row["baseline_f1"] or 0 for row in records] if has_baseline else []
    return summary._replace(chart=Chart("F1", [row["f1"] or 0 for row in records], baseline_f1s))


def summarize_lengths(
    sentences: Sequence[SentenceAnalysis],
    statistics: Sequence[SentenceStatistics],
    baseline_statistics: Sequence[SentenceStatistics],
) -> Summary:
    """Return the corpus-level scores of each range of reference lengths."""
    buckets = defaultdict[int, list[int]](list)
    for index, sentence in enumerate(sentences):
        length = len(split_tokens(sentence.reference or ""))
        buckets[_find_bucket(_LENGTH_BOUNDS, length)].append(index)
    columns = [
        Column("length", "Length", "s"),
        Column("sentences", "Sentences", ","),
        Column("bleu", "BLEU", ".1f"),
        Column("chrf", "chrF", ".1f"),
    ]
    if baseline_statistics:
        columns += [Column("bleu_gain", "Δ BLEU", "+z.2f"), Column("chrf_gain", "Δ chrF", "+z.2f")]
    rows = []
    for bucket, indices in sorted(buckets.items()):
        bucket_name = _format_bucket(_LENGTH_BOUNDS, bucket)
        scores = compute_corpus_scores(statistics[index] for index in indices)
        values = [bucket_name, len(indices), *scores]
        if baseline_statistics:
            baseline = compute_corpus_scores(baseline_statistics[index] for index in indices)
            values += [scores.bleu - baseline.bleu, scores.chrf - baseline.chrf]
        rows.append(_Row(f"a reference of {bucket_name} words", indices, values))
    description = "Corpus-level scores, by the number of words in the reference."
    summary = _build_summary("Scores by length", description, columns, rows)
    records = summary.report.records
    baseline_bleus = [row["bleu"] - row["bleu_gain"] for row in records if baseline_statistics]
    return summary._replace(chart=Chart("BLEU", [row["bleu"] for row in records], baseline_bleus))


def summarize_ngrams(sentences: Sequence[SentenceAnalysis]) -> Summary:
    """Return the n-grams that are most often missing from the output, or spurious in it."""
    word_lists = [
        (split_tokens(sentence.reference or ""), split_tokens(sentence.output))
        for sentence in sentences
    ]
    candidates = []
    for order in range(1, _MAX_NGRAM_ORDER + 1):
        counts = [[_count_ngrams(words, order) for words in pair] for pair in word_lists]
        for side, kind in enumerate(("missing", "spurious")):
            tallies = defaultdict[str, _ErrorTally](_ErrorTally)
            for index, pair in enumerate(counts):
                for ngram, count in pair[side].items():
                    tallies[ngram].add(index, count, count - pair[1 - side].get(ngram, 0))
            error_rate = _compute_error_rate(tallies.values())
            candidates += [
                (tally.compute_z_score(error_rate), kind, ngram, tally)
                for ngram, tally in tallies.items()
                if tally.error_count >= _MIN_OCCURRENCES
            ]
    candidates.sort(key=lambda item: (-item[0], -item[3].error_count, item[1:3]))
    rows = [
        _Row(
            f"{kind} “{ngram}”",
            tally.sentence_indices,
            (kind, tally.error_count, tally.occurrence_count, ngram),
        )
        for z_score, kind, ngram, tally in candidates[:MAX_RANKED_ROWS]
        if z_score >= 0
    ]
    columns = [
        Column("error", "Error", "s"),
        Column("errors", "Errors", ","),
        Column("occurrences", "Occurrences", ","),
        Column("ngram", "N-gram", "s"),
    ]
    description = "A missing n-gram is only in the reference, a spurious one only in the output."
    return _build_summary("N-grams most associated with errors", description, columns, rows)


def summarize_rules(
    sentences: Sequence[SentenceAnalysis],
    diagnoses: Mapping[int, Diagnosis | None],
    has_characters: bool = False,
) -> Summary:
    """Return the rules whose target words are most often wrong.

    A rule that only reorders or deletes words is ranked by how low its sentences score. With
    `has_characters`, a rule is wrong if the reference lacks its target as a substring.
    """
    lexical_tallies = defaultdict[str, _ErrorTally](_ErrorTally)
    rule_sentences = defaultdict[str, list[int]](list)
    chrfs: dict[int, float] = {}
    for index, sentence in enumerate(sentences):
        if not ((diagnosis := diagnoses.get(index)) and sentence.scores):
            continue
        chrfs[index], reference_words = sentence.scores.chrf, split_tokens(sentence.reference or "")
        characters = "".join(split_characters(sentence.reference or "")) if has_characters else ""
        for rule, target_words in diagnosis.rules:
            rule_sentences[rule].append(index)
            if target_words:
                if has_characters:
                    is_wrong = "".join(target_words) not in characters
                else:
                    is_wrong = any(word not in reference_words for word in target_words)
                lexical_tallies[rule].add(index, 1, is_wrong)
    error_rate = _compute_error_rate(lexical_tallies.values())
    mean, deviation = (fmean(chrfs.values()), pstdev(chrfs.values())) if chrfs else (0, 0)
    candidates = []
    for rule, uses in rule_sentences.items():
        if len(uses) < _MIN_OCCURRENCES:
            continue
        indices, tally = sorted(set(uses)), lexical_tallies.get(rule)
        rule_mean = fmean(chrfs[index] for index in indices)
        if tally:
            z_score = tally.compute_z_score(error_rate)
        else:
            z_score = (mean - rule_mean) * sqrt(len(indices)) / deviation if deviation else 0.0
        if z_score > 0 and (tally or _reorders_or_deletes(parse_rule(rule))):
            values = len(uses), tally and tally.error_count, rule_mean, rule
            candidates.append((-z_score, _Row(f"the rule {rule}", indices, values)))
    rows = [row for _, row in sorted(candidates, key=lambda pair: (pair[0], pair[1].label))]
    columns = [
        Column("uses", "Uses", ","),
        Column("errors", "Errors", ","),
        Column("chrf", "chrF", ".1f"),
        Column("rule", "Rule", "s"),
    ]
    description = (
        "An error is a use that outputs a word that is not in the reference. "
        f"chrF is the mean of the rule's sentences, against {mean:.1f} for all."
    )
    title = "Rules most associated with errors"
    return _build_summary(title, description, columns, rows[:MAX_RANKED_ROWS])


def _reorders_or_deletes(rule: Rule) -> bool:
    return bool(rule.source.words) or rule.permutation != tuple(range(rule.rank))


def _build_summary(
    title: str, description: str, columns: Sequence[Column], rows: Sequence[_Row]
) -> Summary:
    report = build_report(columns, [row.values for row in rows])
    indices = [sorted(set(row.sentence_indices)) for row in rows]
    return Summary(title, description, report, [row.label for row in rows], indices)


def _count_ngrams(words: Sequence[str], order: int) -> Counter[str]:
    starts = range(len(words) - order + 1)
    return Counter(" ".join(words[start : start + order]) for start in starts)


def _compute_accuracy(error_count: int, total_count: int) -> float | None:
    return 100 * (1 - error_count / total_count) if total_count else None


def _compute_error_rate(tallies: Iterable[_ErrorTally]) -> float:
    counts = [(tally.error_count, tally.occurrence_count) for tally in tallies]
    return sum(errors for errors, _ in counts) / (sum(total for _, total in counts) or 1)


def _find_bucket(lower_bounds: Sequence[int], value: int) -> int:
    return bisect_right(lower_bounds, value) - 1


def _format_bucket(lower_bounds: Sequence[int], bucket: int) -> str:
    if bucket + 1 == len(lower_bounds):
        return f"{lower_bounds[bucket]:,}+"
    minimum, maximum = lower_bounds[bucket], lower_bounds[bucket + 1] - 1
    return f"{minimum:,}" if minimum == maximum else f"{minimum:,}–{maximum:,}"
