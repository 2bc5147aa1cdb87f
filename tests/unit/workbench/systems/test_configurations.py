"""Seeded properties of the readers of configurations, and the search for moved files."""

import random

import pytest

from engine.core.errors import InputError
from support import toolkit_systems as systems
from workbench.systems import find_configuration, read_system
from workbench.systems.paths import find_file


def format_moses(spans, weights, beam):
    sections = {
        "search-algorithm": ["3"],
        "cube-pruning-pop-limit": [beam],
        "max-chart-span": spans,
        "mapping": [f"{index} T {index}" for index in range(len(spans))],
        "feature": [f"PhraseDictionaryMemory name={n} num-features=1 path=g{n}" for n in weights],
        "weight": [f"{name}= {weight}" for name, weight in weights.items()],
    }
    return [[f"[{key}]", *values] for key, values in sections.items()]


def format_old_moses(spans, weights, beam):
    return [
        *format_moses(spans, weights, beam)[:4],
        ["[ttable-file]", *(f"6 0 0 1 g{name}" for name in weights)],
        ["[weight-t]", *weights.values()],
        ["[weight-w]", "-1"],
    ]


def format_cdec(spans, weights, beam):
    settings = (
        "formalism=SCFG",
        f"scfg_max_span_limit = {spans[0]}",
        f"cubepruning_pop_limit={beam}",
    )
    return [[f"grammar=g{name}" for name in weights], *([line] for line in settings)]


def format_joshua(spans, weights, beam):
    tables = [
        f"tm = thrax pt {span} g{name}"
        if span % 2
        else f"tm=hiero -path g{name} -maxspan {span} -owner pt"
        for name, span in zip(weights, spans, strict=True)
    ]
    return [tables, [f"Pop_Limit = {beam}"], [f"{name} {value}" for name, value in weights.items()]]


def format_travatar(spans, weights, beam):
    return [
        ["[tm_storage]", "fsm"],
        ["[tm_file]", *(f"g{name}" for name in weights)],
        ["[hiero_span_limit]", " ".join(map(str, spans))],
        ["[pop_limit]", beam],
        ["[weight_vals]", *(f"{name}={value}" for name, value in weights.items())],
    ]


@pytest.mark.parametrize(
    "format_blocks", [format_moses, format_old_moses, format_cdec, format_joshua, format_travatar]
)
def test_a_configuration_reads_as_written_in_any_layout(format_blocks, tmp_path):
    for seed in range(15):
        rng = random.Random(seed)
        spans = [rng.randint(1, 30) for _ in range(rng.randint(1, 4))]
        spans = spans[:1] * len(spans) if format_blocks is format_cdec else spans
        weights = {f"T{index}": rng.uniform(-9, 9) for index in range(len(spans))}
        blocks = format_blocks(spans, weights, beam := rng.randint(1, 999))
        lines = []
        for block in rng.sample(blocks, len(blocks)):
            lines += [
                f"{rng.choice(['', ' ', '\t'])}{line}{' ' * rng.randrange(2)}" for line in block
            ]
            lines += ["", "# [comment] a=b"][: rng.randint(1, 2)]
        text = rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n"]).join(lines)
        (path := tmp_path / "any name").write_bytes(text.encode())
        system = read_system(path)
        assert system.grammar_paths == [tmp_path / f"g{name}" for name in weights]
        limits = [table.limits for table in system.tables[: len(spans)]]
        assert [table.span_limit or table.variable_span_limit for table in limits] == spans
        assert (system.beam, system.unsupported) == (beam, [])
        if format_blocks is not format_cdec:
            assert list(system.weights.values())[: len(spans)] == list(weights.values())


@pytest.mark.parametrize(
    "files",
    [systems.MOSES_PHRASES, systems.MOSES_CHART, systems.CDEC, systems.JOSHUA, systems.TRAVATAR],
)
def test_a_damaged_configuration_is_read_or_rejected_with_its_location(files, tmp_path):
    name, original = next(iter(files.items()))
    insertions = ["", "=", "[", "]", " ", "\n", "-1", "nan", "9" * 40, "|", "\0", "/", "$(x)", "é"]
    rng, path, error_count = random.Random(0), tmp_path / name, 0
    for _ in range(150):
        text = original
        for _ in range(rng.randint(1, 3)):
            start = rng.randrange(len(text))
            text = text[:start] + rng.choice(insertions) + text[start + rng.randrange(9) :]
        path.write_text(text, encoding="utf-8")
        try:
            read_system(path)
        except InputError as error:
            error_count += 1
            assert error.path == str(path)
            assert error.line or "lacks" in error.cause or "hiero_span_limit" in error.cause
            assert (error.line or 0) <= text.count("\n") + 1
    assert error_count > 10


@pytest.mark.parametrize(
    ("files", "old", "new", "expected"),
    [
        (systems.MOSES_PHRASES, "= 1 2", "= 1", "ini:16: TranslationModel0 has 2 scores, but 1"),
        (systems.MOSES_PHRASES, "LM0= 0.5", "LN0= 0.5", "ini:18: .* no feature for the weight LN0"),
        (systems.CDEC, "grammar=", "grammar ", "ini:2: expected key=value"),
        (systems.JOSHUA, "main 12", "main many", "config:2: maxspan must be an integer"),
        (
            systems.TRAVATAR,
            "unk=-2",
            "unk=__import__",
            "ini:10: the weight of unk must be a number",
        ),
    ],
)
def test_an_error_names_the_line_and_the_cause(files, old, new, expected, write):
    name, text = next(iter(files.items()))
    with pytest.raises(InputError, match=expected):
        read_system(write(name, text.replace(old, new)))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("/old/work/model/table", "work/model/table.gz"),
        ("/old/work/lm/text.arpa.gz", "work/lm/text.arpa"),
        ("toolkit/work/lm/text.arpa", "work/lm/text.arpa"),
        ("${LM_PATH}/text.arpa", "work/lm/text.arpa"),
        ("/old/other/unrelated", None),
    ],
)
def test_a_moved_file_is_found(written, expected, tmp_path):
    names = "work/model/table.gz", "work/lm/text.arpa", "work/unrelated"
    systems.write_system(tmp_path, dict.fromkeys(names, ""))
    assert find_file(written, tmp_path / "work/model") == (expected and tmp_path / expected)


def test_two_paths_are_not_taken_for_one_moved_file(write):
    write("rules", "")
    system = read_system(write("cdec.ini", "formalism=scfg\ngrammar=/a/rules\ngrammar=/b/rules\n"))
    assert [path.exists() for path in system.grammar_paths] == [True, False]


def test_a_directory_stands_for_its_one_configuration(write, tmp_path):
    first = write("first.ini", "formalism=scfg\n")
    write("desktop.ini", "[view]\nmode=1\n")
    assert find_configuration(tmp_path) == first
    write("second.ini", "formalism=scfg\n")
    with pytest.raises(InputError, match=r"first\.ini, second\.ini"):
        find_configuration(tmp_path)
