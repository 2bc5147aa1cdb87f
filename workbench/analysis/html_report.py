"""An analysis as one self-contained web page, whose sentences can be sorted and filtered."""

from collections.abc import Iterable, Sequence
from html import escape

from workbench.analysis.diagnosis import CAUSE_TITLES
from workbench.analysis.scoring import Analysis
from workbench.analysis.sentence_table import (
    CHANGED,
    SENTENCE_COLUMNS,
    SentenceFilter,
    list_column_keys,
)
from workbench.analysis.sentences import Mark, MarkedWord, SentenceAnalysis, join_marked_words
from workbench.analysis.summaries import Summary

_TAGS: dict[Mark, str] = {"deleted": "del", "inserted": "ins", "unknown": "mark", "missing": "b"}

_STYLE = """
:root { color-scheme: light dark; font-family: system-ui, sans-serif; line-height: 1.4 }
body { max-width: 75rem; margin: 2rem auto; padding: 0 1rem }
main { display: grid; gap: 0 2rem; grid-template-columns: repeat(auto-fit, minmax(26rem, 1fr)) }
main div { max-height: 20rem; overflow: auto }
table { border-collapse: collapse; width: 100% }
th, td { padding: .2rem .6rem; text-align: left; vertical-align: top }
th { position: sticky; top: 0; background: Canvas; white-space: nowrap }
tbody tr { border-top: 1px solid color-mix(in srgb, CanvasText 15%, Canvas) }
.number { text-align: right; font-variant-numeric: tabular-nums }
[data-sentences], #sentences th { cursor: pointer }
tr[data-sentences]:hover { background: color-mix(in srgb, CanvasText 8%, Canvas) }
dl { display: grid; grid-template-columns: 5.5rem 1fr; margin: 0 }
dt, section p { opacity: .7 }
dd { margin: 0; overflow-wrap: anywhere }
del { color: light-dark(#b84f00, #e69f00) }
ins { color: light-dark(#0072b2, #56b4e9) }
"""

_SCRIPT = """
const body = document.querySelector("#sentences tbody"), rows = [...body.rows];
const query = document.querySelector("#query"), status = document.querySelector("#status");
let selected = null, label = "", sortColumn = -1, direction = 1;
function applyFilter() {
  const terms = query.value.toLowerCase().split(" ");
  for (const row of rows) {
    const text = row.textContent.toLowerCase();
    row.hidden = (selected && !selected.has(row.dataset.index))
      || !terms.every(term => text.includes(term));
  }
  status.textContent = `${rows.filter(row => !row.hidden).length} shown ${label}`;
}
query.addEventListener("input", applyFilter);
for (const control of document.querySelectorAll("[data-sentences]")) {
  control.addEventListener("click", () => {
    selected = new Set(control.dataset.sentences.split(" "));
    label = `(${control.dataset.label})`;
    applyFilter();
    document.querySelector("#list").scrollIntoView();
  });
}
document.querySelectorAll("#sentences th").forEach((heading, column) => {
  heading.addEventListener("click", () => {
    direction = column === sortColumn ? -direction : 1;
    sortColumn = column;
    const compare = heading.classList.contains("number")
      ? (a, b) => a - b : (a, b) => a.localeCompare(b);
    body.append(...rows.toSorted((first, second) => {
      const [a, b] = [first, second].map(row => row.cells[column].textContent);
      return !a - !b || direction * compare(a, b);
    }));
  });
});
"""


def format_html_report(analysis: Analysis, sentences: Sequence[SentenceAnalysis]) -> str:
    title = analysis.name
    if analysis.baseline_name is not None:
        title = f"{analysis.baseline_name} → {title}"
    paragraphs = [" · ".join(analysis.list_headline_fields()), *analysis.notes]
    if analysis.significance:
        paragraphs.append(analysis.significance.describe("Baseline BLEU"))
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title>\n<style>{_STYLE}</style>\n<h1>{escape(title)}</h1>",
        *(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs),
        "<main>",
        *(_format_summary(item) for item in analysis.summaries.values() if item.row_labels),
        '</main>\n<h2 id="list">Sentences</h2>',
        f"<p>{' '.join(_format_filter_buttons(sentences))}",
        '<input id="query" type="search" placeholder="Filter"> <span id="status"></span></p>',
        "<p><del>only in the baseline</del> · <ins>only in the output</ins> · "
        "<mark>unknown word</mark> · <b>missing from the output</b></p>",
        _format_sentence_table(analysis, sentences),
        f"<script>{_SCRIPT}</script>\n</html>\n",
    ]
    return "\n".join(lines)


def _format_filter_attributes(label: str, sentence_indices: Iterable[int]) -> str:
    return f'data-label="{escape(label)}" data-sentences="{" ".join(map(str, sentence_indices))}"'


def _format_filter_buttons(sentences: Sequence[SentenceAnalysis]) -> Iterable[str]:
    for category, title in [(None, "All"), *CAUSE_TITLES.items(), (CHANGED, "Changed")]:
        if indices := [item.sentence_index for item in SentenceFilter(category).apply(sentences)]:
            attributes = _format_filter_attributes(title, indices)
            yield f"<button {attributes}>{title} {len(indices):,}</button>"


def _format_cells(tag: str, texts: Sequence[str], alignments: str) -> str:
    return "".join(
        f"<{tag}{' class="number"' * (alignment == '>')}>{escape(text)}</{tag}>"
        for text, alignment in zip(texts, alignments, strict=True)
    )


def _format_summary(summary: Summary) -> str:
    titles, rows, alignments = summary.report.table
    attributes = map(
        _format_filter_attributes, summary.row_labels, summary.sentence_indices, strict=True
    )
    body = "\n".join(
        f"<tr {row_attributes}>{_format_cells('td', row, alignments)}</tr>"
        for row, row_attributes in zip(rows, attributes, strict=True)
    )
    return (
        f"<section><h2>{summary.title}</h2><p>{escape(summary.description)}</p><div><table>"
        f"<thead><tr>{_format_cells('th', titles, alignments)}</tr></thead>"
        f"<tbody>\n{body}</tbody></table></div></section>"
    )


def _format_words(marked_words: Sequence[MarkedWord]) -> str:
    return " ".join(
        f"<{_TAGS[mark]}>{escape(text)}</{_TAGS[mark]}>" if mark in _TAGS else escape(text)
        for text, mark in join_marked_words(marked_words)
    )


def _format_sentence_table(analysis: Analysis, sentences: Sequence[SentenceAnalysis]) -> str:
    columns = [SENTENCE_COLUMNS[key] for key in list_column_keys(analysis) if key != "output"]
    alignments = "".join("<" if column.format_spec == "s" else ">" for column in columns)
    rows = []
    for sentence in sentences:
        cells = _format_cells("td", [item.format_cell(sentence) for item in columns], alignments)
        sides = {
            "Source": sentence.mark_source(),
            "Reference": sentence.mark_reference(),
            "Output": sentence.mark_changes(),
        }
        texts = "".join(
            f'<dt>{title}</dt><dd dir="auto">{_format_words(words)}</dd>'
            for title, words in sides.items()
            if words or title == "Output"
        )
        rows.append(
            f'<tr data-index="{sentence.sentence_index}">{cells}<td><dl>{texts}</dl></td></tr>'
        )
    headings = _format_cells("th", [*(item.title for item in columns), "Text"], f"{alignments}<")
    body = "\n".join(rows)
    return (
        f'<table id="sentences"><thead><tr>{headings}</tr></thead><tbody>\n{body}</tbody></table>'
    )
