"""The phrase-based decoders against Moses2, on a Moses system with lexicalized reordering."""

from bench import REPEATS, Bench, measure_cpu_seconds, print_table
from decoding import Task
from peers import create_moses_peer

from workbench.model import load_translator
from workbench.project import read_project
from workbench.translation.inputs import read_sources

MOSES_SEARCHES = {
    **{
        f"cube pruning, {limit} pops": ["-search-algorithm", 1, "-cube-pruning-pop-limit", limit]
        for limit in (100, 300, 1000)
    },
    **{f"stacks of {size}": ["-search-algorithm", 0, "-stack", size] for size in (10, 50, 200)},
}
MOSES_PASSES = 10
SCORE_TOLERANCE = 5e-5
"""Moses2 prints three decimals, so the mean of equal scores can differ by this much."""


class ReorderingTask(Task):
    """Both decoders read the same moses.ini, and so their scores are on one scale."""

    def __init__(self, bench: Bench):
        self.bench, self.directory = bench, bench.shared.absolute() / "reference/moses-reordering"
        project = read_project(self.directory / "moses.ini")
        self.translator = load_translator(project.model, parsing=project.decode.parsing)
        _, self.sources = read_sources(self.directory / "input", self.translator, project)

    def __len__(self) -> int:
        return len(self.sources)

    def decode(self, decoder: str, beam: int | None) -> tuple[float, float]:
        outputs = []

        def translate_inputs():
            self.translator.forests.clear_cache()
            for source in self.sources:
                translation = self.translator.translate(source, decoder, beam)
                outputs.append((translation.text, translation.score))

        return 1000 * measure_cpu_seconds(translate_inputs) / len(outputs), self.mean_score(outputs)


def measure_reordering(bench: Bench) -> None:
    if not bench.peers["moses2"]:
        print("This part needs --moses2.\n")
        return
    task = ReorderingTask(bench)

    def generate_rows():
        for title, flags in MOSES_SEARCHES.items():
            peer = create_moses_peer(task, task.directory, flags, MOSES_PASSES)
            task.expected = [{"timed": score - SCORE_TOLERANCE} for score in peer.compute_scores()]
            rows = task.compare_with_peer(["phrase", "phrase-stack"], "timed", 0, peer, REPEATS)
            for *cells, _ in rows:
                yield title, *cells

    print_table(
        "Moses2's search | Decoder | Beam | Score | Moses2's | ms | Moses2, same run",
        generate_rows(),
    )
