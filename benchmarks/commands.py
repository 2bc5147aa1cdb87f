"""Every command, on a small and a large input."""

import os
import re
import shlex
import shutil

from bench import Bench, print_table, run_espalier
from phrases import RECORDED_SECONDS
from sizes import System, build_systems
from training import RECORDED_GHKM_SECONDS

from engine.core.files import write_lines
from engine.corpus import read_corpus
from workbench.cli.index import COMMANDS

COMMAND_LINES = """
train {corpus} --order 5 -o {output}
lm {target} --order 5
extract ghkm {corpus} --to compiled
extract phrases {corpus} --to compiled
align words {text}
align binarize {corpus}
find NP {corpus}
why 1 0-1 0-1 {corpus}
coverage {input} {corpus} --systems ghkm-2,phrases
aer {links} {links}
import-nltk comtrans -o {output}
convert {grammar} --to travatar
convert {grammar} --filter {input} --to compiled
check {grammar}
show {grammar} 1
stats {grammar}
binarize {grammar} --to compiled
bracket 2 4 1 3
permutations {grammar}
sample {grammar} -n 100
biparse {pairs} --project {model}
decode {input} --project {model}
decode {input} --project {model} --nbest 100 --unique
decode {long} --project {model}
score {references} {references}
parse {input} --project {model}
forest {input} --project {model}
trace {input} --project {model}
derive {input} --project {model}
draw {input} --project {model} -o {output}.pdf
explain {input} --want {references} --project {model}
experiment {input} --reference {references} --project {model} --beam 3,30
runs {model}
tune {input} {references} --project {model} --iterations 1 -o {output}
edit {model}
examples {output}
""".strip().splitlines()
PAIR_COUNT = 10
# The peer's recorded CPU seconds for the equivalent job on the large corpus.
PEERS = {
    "extract ghkm": ("Travatar", RECORDED_GHKM_SECONDS),
    "extract phrases": ("Moses", RECORDED_SECONDS["phrases"]),
}


def measure_commands(bench: Bench) -> None:
    assert {line.split()[0] for line in COMMAND_LINES} >= set(COMMANDS)

    def measure_command(line):
        small, large = (_run_command(bench, line, system) for system in build_systems(bench))
        peer, recorded = PEERS.get(line.partition(" {")[0], ("", 0))
        ratio = peer and f"{peer}, {bench.scale_time(recorded) / large.cpu:.1f}×"
        return f"`{_format_command(line)}`", f"{small.wall:.1f}", f"{large.wall:.1f}", ratio

    print_table(
        "Command | Small, seconds | Large | Peer's CPU time, scaled",
        map(measure_command, COMMAND_LINES),
    )


def _run_command(bench: Bench, line: str, system: System):
    shutil.rmtree(directory := bench.scratch / "outputs", ignore_errors=True)
    directory.mkdir()
    if line.startswith("import-nltk"):
        _install_for_nltk(system, directory)
    paths = system._asdict() | {"grammar": system.grammar}
    paths |= {name: directory / name for name in ("output", "pairs")}
    if line.startswith("biparse"):
        pairs = read_corpus(system.input, system.references).pairs[:PAIR_COUNT]
        write_lines(
            paths["pairs"], (" ".join((*pair.source, "|||", *pair.target)) for pair in pairs)
        )
    words = {key: shlex.quote(str(path)) for key, path in paths.items()}
    flags = list(map(str, system.corpus_flags))
    words |= {"corpus": shlex.join(flags), "text": shlex.join(flags[:-2])}
    return run_espalier(*shlex.split(line.format(**words)))


def _install_for_nltk(system: System, directory) -> None:
    os.environ["NLTK_DATA"] = str(directory)
    (file := directory / "corpora/comtrans/alignment.txt").parent.mkdir(parents=True)
    pairs = [pair for pair in read_corpus(*system[:3]) if pair.source and pair.links]
    blocks = ((" ".join(pair.source), " ".join(pair.target), str(pair.alignment)) for pair in pairs)
    write_lines(file, (line for block in blocks for line in block))


def _format_command(line: str) -> str:
    return re.sub(
        r" (--(project|want|reference) |-o )?\{\w+\}\S*", "", line.replace("{long}", "LONG")
    )
