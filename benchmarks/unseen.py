"""Decoding on data that no search was tuned on: other sentences, longer ones, and 5-grams."""

from functools import cache
from itertools import product, starmap
from statistics import mean

from bench import CORPORA, Bench, concatenate_trees, print_table, run_espalier
from decoding import Task
from peers import create_moses_chart_peer, create_moses_phrase_peer, create_travatar_peer

from engine.core.files import split_tokens, write_lines
from engine.corpus import read_trees
from engine.corpus.readers import read_inputs
from engine.grammar import read_grammar, write_grammar
from engine.grammar.weights import DEFAULT_WEIGHTS
from engine.lm import read_language_model
from engine.search import DECODERS, Translator
from engine.transform import binarize_tree
from workbench.forced_decoding import (
    build_forced_derivation,
    build_unpruned_forest,
    find_forced_choices,
)
from workbench.reporting.tree_text import format_tree

# A method's peer, and its recorded milliseconds for a word of the europarl task.
PEERS = {
    "ghkm": (create_travatar_peer, 7.4 / 21.5),
    "hiero": (create_moses_chart_peer, 8.7 / 21.5),
    "phrases": (create_moses_phrase_peer, 3.0 / 21.5),
}
SENTENCES = {"europarl": 200, "tatoeba": 500}
LONG_SENTENCES = 30


class UnseenTask(Task):
    """A system with default settings and a 5-gram model, filtered for the input as peers need."""

    def __init__(self, bench: Bench, corpus: str, method: str, is_long: bool, share: float = 1):
        project = bench.scratch / f"{corpus}-{method}"
        if not project.exists():
            flags = "--method", method, "--order", 5, "-o", project
            run_espalier("train", *bench.get_corpus_flags(corpus), *flags)
        self.bench, self.directory = bench, project / f"task-{is_long}-{share}"
        self.compiled, self.arpa = self.directory / "rules", project / "lm.arpa"
        self.lm, self.weights = read_language_model(self.arpa), DEFAULT_WEIGHTS
        trees = list(filter(None, read_trees(bench.get_corpus_paths(corpus, "dev")[0])))
        count = round(share * (LONG_SENTENCES if is_long else SENTENCES[corpus]))
        trees = (concatenate_trees(trees) if is_long else trees)[-count:]
        self.words = mean(len(tree.words) for tree in trees)
        unfiltered = Translator(read_grammar(project / "grammar.compiled"))
        rules = unfiltered.grammar.select(unfiltered.find_usable_rules(trees))
        self.directory.mkdir()
        write_grammar(rules, self.compiled, "compiled")
        lines = [" ".join(tree.words) for tree in trees]
        if method == "ghkm":
            lines = [format_tree(binarize_tree(tree, "right")) for tree in trees]
        write_lines(self.directory / "input", lines)
        self.translator = Translator(rules, self.lm, self.weights)
        self.sources = list(read_inputs(self.directory / "input").iter_inputs())
        self.best_score = cache(self._compute_best_score)

    def mean_score(self, outputs: list[tuple[str, float]]) -> float:
        """Rescore `outputs` by forced decoding, as for the peer, whose own scale differs."""
        return mean(self.best_score(index, text) for index, (text, _) in enumerate(outputs))

    def set_expected_scores(self, translations: list[str]) -> int:
        """Set the expected scores from `translations`, and return how many have no derivation.

        Each of those gets the score of the default decoder's translation.
        """
        scores = [self.best_score(index, text) for index, text in enumerate(translations)]
        self.expected = [
            {"timed": score or self.best_score(index, self.translator.translate(source).text)}
            for index, (source, score) in enumerate(zip(self.sources, scores, strict=True))
        ]
        return scores.count(None)

    def _compute_best_score(self, index: int, text: str) -> float | None:
        forest = build_unpruned_forest(
            self.translator, self.sources[index], self.translator.get_decoder()
        )
        choices = find_forced_choices(forest, split_tokens(text))
        return build_forced_derivation(forest, choices).score if choices else None


def measure_unseen_input(bench: Bench) -> None:
    def measure_task(method, corpus, is_long):
        task, (create_peer, ms_per_word) = UnseenTask(bench, corpus, method, is_long), PEERS[method]
        decoder = task.translator.get_decoder()
        if peer := create_peer(task):
            underivable_count = task.set_expected_scores(peer.translate())
        else:  # With no score to reach, the decoder keeps its default beam.
            task.find_min_beam, underivable_count = lambda *_: decoder.default_beam, ""
            task.expected = [{"timed": task.decode(decoder.name, None)[1]}]
        [cells] = task.compare_with_peer(
            [decoder.name], "timed", ms_per_word * task.words, peer, 3, 3
        )
        return f"{corpus}, {method}", f"{len(task)} × {task.words:.0f}", *cells, underivable_count

    peers = "Peer's | ms | Peer, same run | Peer, scaled | Not derived"
    print_table(
        f"Task | Sentences × words | Decoder | Beam | Score | {peers}",
        starmap(measure_task, product(PEERS, CORPORA, (False, True))),
    )


def measure_decoders(bench: Bench) -> None:
    """Print the milliseconds per sentence at the default beams, on a tenth of the sentences."""
    times, columns = {name: {} for name in DECODERS}, list(product(PEERS, (False, True)))
    for method, is_long in columns:
        task = UnseenTask(bench, "europarl", method, is_long, share=0.1)
        task.mean_score = lambda _: 0
        for name, decoder in DECODERS.items():
            if (decoder.supported_rules == "phrases") == (method == "phrases"):
                times[name][method, is_long] = f"{task.decode(name, None)[0]:,.1f}"
    print_table(
        " | ".join(["Decoder", *(method + ", long" * is_long for method, is_long in columns)]),
        (
            (f"`{name}`", *(decoder_times.get(key, "") for key in columns))
            for name, decoder_times in times.items()
        ),
    )
