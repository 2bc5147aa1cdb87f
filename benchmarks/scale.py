"""Extraction at full size, and the Grammar view's work on the result."""

import gzip
import re
from functools import partial

from bench import Bench, measure_cpu_seconds, print_table, run_espalier
from PySide6.QtCore import Qt
from stalls import measure_stall
from window import open_window

from engine.grammar import read_grammar

RECORDED_HIERO_SECONDS = 581


def measure_scale(bench: Bench) -> None:
    def measure_extraction(corpus, copies):
        """Extract from `copies` copies of `corpus`, with disjoint vocabularies and rules."""
        trees, target, links = bench.get_corpus_paths(corpus, "train")
        flags = []
        for flag, path in ("--source", trees.with_name("train.en.gz")), ("--target", target):
            text = gzip.decompress(path.read_bytes()).decode()
            marked = (re.sub(r"[^ \n]+", rf"\g<0>{'@' * n}", text) for n in range(copies))
            (copy_path := bench.scratch / flag).write_text("".join(marked))
            flags += [flag, copy_path]
        (copy_path := bench.scratch / "links").write_bytes(
            gzip.decompress(links.read_bytes()) * copies
        )
        flags += ["--align", copy_path, "--preset", "moses", "--to", "compiled", "-o", output]
        usage = run_espalier("extract", "hiero", *flags)
        costs = f"{usage.cpu:.0f}", f"{usage.wall:.0f}", f"{usage.megabytes:,.0f}"
        return f"{corpus} × {copies}", f"{len(read_grammar(output)):,}", *costs

    output, sizes = bench.scratch / "output", [("tatoeba", 1), ("tatoeba", 10), ("europarl", 1)]
    print_table(
        "Corpus | Rules | CPU seconds | Wall | Peak MB",
        (measure_extraction(*size) for size in sizes),
    )
    print(
        f"Moses on europarl, scaled: {bench.scale_time(RECORDED_HIERO_SECONDS):.0f} CPU seconds\n"
    )
    print(f"`read_grammar`: {measure_cpu_seconds(lambda: read_grammar(output)):.2f} seconds\n")
    _measure_grammar_view(bench, output)


def _measure_grammar_view(bench: Bench, grammar) -> None:
    def generate_actions():
        yield "Open", partial(session.open_paths, [grammar])
        yield "Show Grammar, and count the kinds", partial(main_window.tabs.setCurrentWidget, view)
        yield "Scroll to the middle", partial(bar.setValue, bar.maximum() // 2)
        for term in "house", "target:mit*", "count>=2", "rank=0", "egfp>-1", "kind:phrasal", "":
            yield f"Filter by `{term}`" if term else "Clear it", partial(view.filter.setText, term)
        yield "Sort by a feature", partial(view.table.sortByColumn, 6, Qt.SortOrder.AscendingOrder)

    with open_window(bench) as (session, main_window):
        view, bar = main_window.grammar_view, main_window.grammar_view.table.verticalScrollBar()
        rows = ((name, *measure_stall(main_window, action)) for name, action in generate_actions())
        print_table("Action | Seconds | Longest stall, ms", rows)
