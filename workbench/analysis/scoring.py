"""Scores an output sentence by sentence, summarizes its errors, and compares it with a baseline."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from engine.core.errors import EspalierError
from engine.core.files import split_tokens, split_words
from engine.text.characters import are_character_tokens, format_line, is_word_list
from workbench.analysis import summaries
from workbench.analysis.diagnosis import find_evident_cause
from workbench.analysis.outputs import SystemOutput
from workbench.analysis.sentences import SentenceAnalysis
from workbench.analysis.summaries import Summary
from workbench.evaluation import (
    EditScores,
    MetricScores,
    SentenceStatistics,
    Significance,
    compute_corpus_scores,
    compute_edit_scores,
    compute_sentence_statistics,
    run_paired_bootstrap,
)
from workbench.reporting.formatting import format_count

_run_cached_bootstrap = lru_cache(maxsize=2)(run_paired_bootstrap)


@dataclass(frozen=True)
class Analysis:
    """The scores and the summaries are absent if there are no references."""

    name: str
    baseline_name: str | None
    sentences: Sequence[SentenceAnalysis]
    scores: MetricScores | None = None
    baseline_scores: MetricScores | None = None
    significance: Significance | None = None
    """The paired bootstrap of BLEU, with the baseline first."""
    summaries: Mapping[str, Summary] = field(default_factory=dict)
    """By key: `frequencies`, `lengths`, `ngrams` and, if there are diagnoses, `rules`."""
    notes: Sequence[str] = ()
    word_scores: EditScores | None = None
    """The scores that replace BLEU if the references are a list of words."""
    baseline_word_scores: EditScores | None = None

    def count_causes(self) -> Counter[str]:
        return Counter(sentence.cause for sentence in self.sentences if sentence.cause)

    def list_headline_fields(self) -> list[str]:
        """Return the corpus-level scores and, with a baseline, the counts of changed sentences."""
        scores, baseline, count = self.scores, self.baseline_scores, len(self.sentences)
        if scores and baseline:
            gains = [sentence.gain or 0 for sentence in self.sentences]
            better_count, worse_count = sum(x > 0 for x in gains), sum(x < 0 for x in gains)
            return [
                *self._list_score_fields(),
                f"{better_count:,} better",
                f"{worse_count:,} worse",
                f"{count - better_count - worse_count:,} same",
            ]
        unit = "word" if self.word_scores else "sentence"
        fields = [*self._list_score_fields(), format_count(count, unit)]
        if self.baseline_name is not None:
            fields.append(f"{sum(sentence.is_changed for sentence in self.sentences):,} changed")
        return fields

    def _list_score_fields(self) -> list[str]:
        if self.word_scores:
            edits = [item for item in (self.baseline_word_scores, self.word_scores) if item]
            return [
                "Accuracy " + " → ".join(f"{item.accuracy:.2f}%" for item in edits),
                "CER " + " → ".join(f"{item.cer:.2f}%" for item in edits),
            ]
        if not (scores := [item for item in (self.baseline_scores, self.scores) if item]):
            return []
        p_value = f" (p = {self.significance.p_value:.3f})" if self.significance else ""
        return [
            "BLEU " + " → ".join(f"{item.bleu:.2f}" for item in scores) + p_value,
            "chrF " + " → ".join(f"{item.chrf:.2f}" for item in scores),
        ]


def analyze(
    output: SystemOutput,
    baseline: SystemOutput | None = None,
    *,
    training_frequencies: Mapping[str, int] | None = None,
    tokenize: str = "none",
) -> Analysis:
    """Analyze `output`, and compare it with `baseline` on the sentences that both start with.

    `training_frequencies` counts the words of the training data's target side. Without it, words
    are counted in the references. `tokenize` names sacrebleu's tokenizer for BLEU.
    """
    has_characters = any(are_character_tokens(split_tokens(text)) for text in output.texts[:10])
    if has_characters:  # The texts are analyzed as words, and the frequencies are of characters.
        training_frequencies = None
    output, baseline = _normalize(output), baseline and _normalize(baseline)
    count, notes = len(output.texts), []
    if baseline:
        count = _count_shared_sentences(output, baseline)
        if len(output.texts) != len(baseline.texts):
            notes.append(
                f"the outputs have only the first {format_count(count, 'sentence')} in common"
            )
    references = (output.references or (baseline.references if baseline else ()))[:count]
    sources = (output.sources or (baseline.sources if baseline else ()))[:count]
    texts, baseline_texts = output.texts[:count], baseline.texts[:count] if baseline else ()
    statistics, baseline_statistics = (
        _score_sentences(side, references, tokenize) for side in (texts, baseline_texts)
    )
    reference_frequencies = Counter(word for text in references for word in split_tokens(text))

    def analyze_sentence(index: int) -> SentenceAnalysis:
        words, source = split_tokens(texts[index]), sources[index] if sources else None
        reference = references[index] if references else None
        # Without a model, a word is unknown if it was copied and is not in the target language.
        source_words = split_tokens(source or "") if references or training_frequencies else []
        unknown_words = tuple(
            word
            for word in dict.fromkeys(words)
            if not has_characters
            and word in source_words
            and word not in reference_frequencies
            and word not in (training_frequencies or ())
        )
        return SentenceAnalysis(
            index,
            source,
            reference,
            texts[index],
            baseline_texts[index] if baseline else None,
            statistics[index].scores if statistics else None,
            baseline_statistics[index].scores if baseline_statistics else None,
            unknown_words,
            None
            if reference is None
            else find_evident_cause(words, split_tokens(reference), unknown_words),
        ).with_diagnosis(output.diagnoses.get(index))

    sentences = list(map(analyze_sentence, range(count)))
    analysis = Analysis(output.name, baseline.name if baseline else None, sentences, notes=notes)
    if not references:
        return analysis
    tables = {
        "frequencies": summaries.summarize_word_accuracy(
            sentences,
            training_frequencies or reference_frequencies,
            "the training data" if training_frequencies else "the references",
        ),
        "lengths": summaries.summarize_lengths(sentences, statistics, baseline_statistics),
        "ngrams": summaries.summarize_ngrams(sentences),
    }
    if any(output.diagnoses.values()):
        tables["rules"] = summaries.summarize_rules(sentences, output.diagnoses, has_characters)
    analysis = replace(analysis, scores=compute_corpus_scores(statistics), summaries=tables)
    if is_word_list(references):
        analysis = replace(analysis, word_scores=compute_edit_scores(texts, [references]))
    if not baseline:
        return analysis
    analysis = replace(analysis, baseline_scores=compute_corpus_scores(baseline_statistics))
    if analysis.word_scores:
        baseline_word_scores = compute_edit_scores(baseline_texts, [references])
        return replace(analysis, baseline_word_scores=baseline_word_scores)
    significance = _run_cached_bootstrap(baseline_texts, texts, references, tokenize)
    return replace(analysis, significance=significance)


def _normalize(output: SystemOutput) -> SystemOutput:
    """Return `output` with tuples of normalized texts. Raise unless they are parallel."""
    if not output.texts:
        raise EspalierError(f"{output.name} has no sentences")
    for role, lines in ("references", output.references), ("sources", output.sources):
        if lines and len(lines) != len(output.texts):
            raise EspalierError(
                f"{output.name} has {format_count(len(output.texts), 'sentence')}, "
                f"but the number of {role} is {len(lines):,}"
            )
    texts, references, sources = (
        tuple(format_line(" ".join(split_words(line))) for line in lines)
        for lines in (output.texts, output.references, output.sources)
    )
    return replace(output, texts=texts, references=references, sources=sources)


def _count_shared_sentences(output: SystemOutput, baseline: SystemOutput) -> int:
    """Return the length of the shorter output. Raise unless it is a prefix of the same test set."""
    if output.sources and baseline.sources:
        pairs = zip(output.sources, baseline.sources, strict=False)
    elif output.references and baseline.references:
        pairs = zip(output.references, baseline.references, strict=False)
    elif len(output.texts) == len(baseline.texts):
        return len(output.texts)
    else:
        raise EspalierError(
            f"{output.name} has {format_count(len(output.texts), 'sentence')}, "
            f"but {baseline.name} has {len(baseline.texts):,}"
        )
    for number, (first, second) in enumerate(pairs, 1):
        if first != second:
            raise EspalierError(
                f"{baseline.name} and {output.name} translate different test sets: "
                f"sentence {number:,} differs"
            )
    return min(len(output.texts), len(baseline.texts))


def _score_sentences(
    texts: Sequence[str], references: Sequence[str], tokenize: str
) -> list[SentenceStatistics]:
    pairs = zip(texts, references, strict=False)  # Either is empty, or they are parallel.
    return [compute_sentence_statistics(text, reference, tokenize) for text, reference in pairs]
