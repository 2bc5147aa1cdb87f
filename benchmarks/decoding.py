"""Decoding and loading, on fixed models, against Travatar."""

import csv
import gzip
import statistics
import time

from bench import (
    CORPORA,
    REPEATS,
    Bench,
    measure_cpu_seconds,
    measure_minimum,
    print_table,
    run_espalier,
)
from peers import create_travatar_peer

from engine.corpus.readers import read_inputs
from engine.grammar import read_grammar, read_weights, write_grammar
from engine.lm import read_language_model
from engine.search import DECODERS, Translator

RECORDED_MS = {
    ("europarl", "timed"): 7.4,
    ("tatoeba", "timed"): 1.9,
    ("europarl", "no_lm"): 3.2,
    ("europarl", "wide"): 61,
}
POP_LIMITS = {"timed": 100, "no_lm": 100, "wide": 2000}
RECORDED_LOAD_SECONDS = 0.7
TRIAL_COUNT = 7


class Task:
    def __init__(self, bench: Bench, corpus: str, kind: str = "t2s", language: str = ""):
        self.bench, self.directory = bench, bench.shared / "reference" / f"{kind}-{corpus}"
        self.compiled, self.arpa = (
            bench.scratch / f"{kind}-{corpus}.{suffix}" for suffix in ("compiled", "arpa")
        )
        write_grammar(read_grammar(self.directory / "rules.gz"), self.compiled, "compiled")
        compressed_path = (
            bench.shared / f"reference/lm/{corpus}.{language or CORPORA[corpus][1]}.3.arpa.gz"
        )
        self.arpa.write_bytes(gzip.decompress(compressed_path.read_bytes()))
        self.lm, self.weights = (
            read_language_model(self.arpa),
            read_weights(self.directory / "weights"),
        )
        with (self.directory / "expected.tsv").open(encoding="utf-8") as file:
            self.expected = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

    def __len__(self) -> int:
        return len(read_inputs(self.directory / "input"))

    def compute_mean(self, column: str) -> float:
        return statistics.mean(float(row[column]) for row in self.expected)

    def decode(self, decoder: str, beam: int | None) -> tuple[float, float]:
        """Return the milliseconds per sentence, with empty caches, and the mean model score."""
        grammar, outputs = read_grammar(self.compiled), []
        grammar.verify_all()  # Reading, checking and indexing the file is part of loading it.
        assert grammar.names

        def translate_inputs():
            translator = Translator(grammar, self.lm, self.weights)
            for source in read_inputs(self.directory / "input").iter_inputs():
                translation = translator.translate(source, decoder, beam)
                outputs.append((translation.text, translation.score))

        return 1000 * measure_cpu_seconds(translate_inputs) / len(outputs), self.mean_score(outputs)

    def mean_score(self, outputs: list[tuple[str, float]]) -> float:
        return statistics.mean(score for _, score in outputs)

    def find_min_beam(self, decoder: str, target_score: float, start: int = 1) -> int:
        """Return the smallest beam at which `decoder` reaches `target_score`, by bisection.

        The search begins at `start` times the default beam. The tolerance is 3% if `start` is 1,
        and 10% otherwise.
        """
        low, high = 0, DECODERS[decoder].default_beam * start
        while self.decode(decoder, high)[1] < target_score - 1e-6:
            low, high = high, 2 * high
        while high - low > max(1, (0.03 if start == 1 else 0.1) * high):
            middle = (low + high) // 2
            low, high = (
                (low, middle)
                if self.decode(decoder, middle)[1] >= target_score - 1e-6
                else (middle, high)
            )
        return high

    def compare_with_peer(
        self,
        decoders,
        column: str,
        recorded: float,
        peer=None,
        repeat_counts=TRIAL_COUNT,
        peer_repeat_counts=REPEATS,
    ):
        """Yield a table row for each of `decoders`, at the beam that matches the peer's score.

        The runs are interleaved because the machine's speed drifts.
        """
        target_score, start = self.compute_mean(column), 8 if column == "wide" else 1
        beams = {
            decoder: None
            if decoder == "viterbi"
            else self.find_min_beam(decoder, target_score, start)
            for decoder in decoders
        }
        results, peer_times, calibration_times = {name: [] for name in beams}, [], []
        for trial_index in range(repeat_counts):
            for name, beam in beams.items():
                results[name].append(self.decode(name, beam))
            peer_times += (
                [peer.measure_milliseconds()] if peer and trial_index < peer_repeat_counts else []
            )
            calibration_times.append(self.bench.measure_calibration())
        self.bench.calibration_seconds = min(calibration_times)
        peers = min(peer_times, default=0), self.bench.scale_time(recorded)
        for name, beam in beams.items():
            ms, score = min(results[name])
            ratios = (
                f"{peer_ms:.1f} ms, {peer_ms / ms:.1f}×" if peer_ms else "" for peer_ms in peers
            )
            yield (
                f"`{name}`",
                beam or "",
                f"{score:.4f}",
                f"{target_score:.4f}",
                f"{ms:.2f}",
                *ratios,
            )


def measure_decoding(bench: Bench) -> None:
    def generate_rows():
        for (corpus, column), recorded in RECORDED_MS.items():
            task, is_wide = Task(bench, corpus), column == "wide"
            decoders = ["hook-cube", "cube", "incremental-cube", "incremental"]
            peer = create_travatar_peer(task, POP_LIMITS[column], column != "no_lm")
            repeat_counts = (2, 1) if is_wide else (TRIAL_COUNT, REPEATS)
            for row in task.compare_with_peer(
                ["viterbi"] if column == "no_lm" else decoders,
                column,
                recorded,
                peer,
                *repeat_counts,
            ):
                yield corpus + ", wide" * is_wide, *row

    titles = (
        "Task | Decoder | Beam | Score | Travatar's | ms | Travatar, same run | Travatar, scaled"
    )
    print_table(titles, generate_rows())


def measure_loading(bench: Bench) -> None:
    task, project = Task(bench, "europarl"), bench.get_project("europarl")
    one_tree, batch_input = bench.scratch / "one", bench.scratch / "many"
    text = gzip.decompress(bench.get_corpus_paths("europarl", "dev")[0].read_bytes())
    one_tree.write_bytes(text.splitlines()[0])
    batch_input.write_bytes(
        gzip.decompress(bench.get_corpus_paths("europarl", "train")[0].read_bytes())
    )

    def measure_wall_seconds(work):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    def generate_rows():
        peer = (
            measure_minimum(program.measure_load_seconds)
            if (program := create_travatar_peer(task, with_lm=False))
            else bench.scale_time(RECORDED_LOAD_SECONDS)
        )
        read_seconds = measure_minimum(
            measure_cpu_seconds, lambda: read_grammar(task.directory / "rules.gz")
        )
        yield (
            f"Read 254,928 rules of gzipped Travatar text (Travatar: {peer:.2f})",
            f"{read_seconds:.2f}",
        )
        for path in task.compiled, project / "grammar.compiled":
            open_seconds = measure_minimum(
                measure_wall_seconds, lambda path=path: read_grammar(path)
            )
            yield (
                f"Open a compiled grammar of {len(read_grammar(path)):,} rules",
                f"{open_seconds:.3f}",
            )
        yield "`espalier --help`", f"{measure_minimum(run_espalier, '--help').wall:.2f}"
        one = measure_minimum(run_espalier, "decode", one_tree, "--project", project)
        yield "`espalier decode`, one tree, europarl project", f"{one.wall:.2f}"
        for jobs in 1, 2:
            batch_run = run_espalier("decode", batch_input, "--project", project, "--jobs", jobs)
            yield f"The same, its 30,668 training trees, `--jobs {jobs}`", f"{batch_run.wall:.1f}"

    print_table("Job | Seconds", generate_rows())
