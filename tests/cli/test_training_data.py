"""Further language models, held-out sets and the limits on pairs."""

import json
import random

import pytest

from engine.core.errors import EspalierError, InputError
from engine.core.files import read_lines
from engine.extract import PhraseSettings
from engine.grammar import read_weights
from engine.lm import read_language_model
from workbench.model import load_grammar
from workbench.packing import pack_project
from workbench.project import CorpusFiles, DataSettings, read_project
from workbench.training import train
from workbench.training.default_weights import has_default_weights

PAIR_COUNT = 30


def create_pairs():
    """Return pairs that each have a word of their own, which shows where the pair was used."""
    rng = random.Random(0)
    sentences = [[*rng.sample("abcdefg", 5), f"n{index}"] for index in range(PAIR_COUNT)]
    return [tuple(" ".join(side + word for word in words) for side in "st") for words in sentences]


@pytest.fixture
def write_corpus(write):
    def write_files(pairs, is_aligned=True):
        sides = ("".join(f"{pair[side]}\n" for pair in pairs) for side in (0, 1))
        links = "".join(
            " ".join(f"{i}-{i}" for i in range(min(len(side.split()) for side in pair))) + "\n"
            for pair in pairs
        )
        paths = map(write, ("source", "target"), sides, strict=True)
        return CorpusFiles(*paths, write("links", links) if is_aligned else None)

    return write_files


def train_phrases(files, directory, **data):
    settings = PhraseSettings(2)
    return train(files, directory, settings, data=DataSettings(**data), overwrite=True, jobs=1)


def test_held_out_sources_reach_neither_the_rules_nor_the_language_models(write_corpus, tmp_path):
    pairs = create_pairs()
    duplicates = [(f"{source} !", f"{target} again") for source, target in pairs]
    files = write_corpus(pairs + duplicates)
    trained = train_phrases(files, tmp_path / "system", holdout=4)
    project = trained.project
    paths = (
        (project.training.dev_source, *project.training.dev_references),
        (project.decode.input, project.decode.references),
    )
    held_out = {pair for sides in paths for pair in zip(*map(read_lines, sides), strict=True)}
    assert len(held_out) == 8
    assert held_out < set(pairs)
    assert trained.pairs == 2 * (PAIR_COUNT - 8)

    lm, names = read_language_model(project.model.lm), load_grammar(project.model).names
    for pair in pairs:
        source_word, target_word = (side.split()[-1] for side in pair)
        assert (source_word in names) == (target_word in lm) == (pair not in held_out)

    text = tmp_path / "text"
    text.write_text("".join(f"{target}\n" for _, target in pairs))
    project = train_phrases(files, tmp_path / "system", holdout=4, lm_texts=(text,)).project
    lm = read_language_model(*project.model.extra_lms)
    assert {pair for pair in pairs if pair[1].split()[-1] not in lm} == held_out


def test_the_test_score_is_that_of_decode_and_score(run_command, write_corpus, write, tmp_path):
    files, text = write_corpus(create_pairs()), write("text", "ta tb tc\n\ntd te tf tg\n")
    run_command("lm", text, "-o", "existing.arpa")
    corpus = "--source", files.source, "--target", files.target, "--align", files.links
    data = "--holdout", 5, "--lm-text", text, "--lm", "existing.arpa"
    result = run_command("train", *corpus, *data, "--method", "phrases", "-o", "first", "--jobs", 1)
    project = read_project(tmp_path / "first")
    run_command("decode", project.decode.input, "--project", "first", "-o", "output", "--jobs", 1)
    run_command("score", "output", project.decode.references, "--json", "-o", "scores")
    bleu = json.loads((tmp_path / "scores").read_text())["bleu"]
    assert 0 < bleu < 100
    assert f"test set: BLEU {bleu:.2f}" in result.err
    assert {"lm2", "lm3"} < read_weights(project.model.weights).keys()

    pack_project(tmp_path / "first", tmp_path / "packed")
    text.unlink()
    (tmp_path / "existing.arpa").unlink()
    run_command("train", "--project", "packed", "-o", "second", "--jobs", 1)
    for name in "grammar.compiled", "lm2.arpa", "weights", "holdout-test.source":
        assert (tmp_path / "second" / name).read_bytes() == (tmp_path / "first" / name).read_bytes()


def test_retraining_without_the_options_removes_their_results(write_corpus, write, tmp_path):
    files, directory = write_corpus(create_pairs(), is_aligned=False), tmp_path / "system"
    text = write("text", "ta tb\n")
    first = train_phrases(files, directory, holdout=4, lm_texts=(text,)).project
    assert has_default_weights(first.model.weights)
    assert read_lines(first.corpus.links).count("") == 8
    second = train_phrases(first.corpus, directory).project
    assert (second.model.extra_lms, second.decode.input) == ((), None)
    assert "lm2" not in read_weights(second.model.weights)
    assert all(read_lines(second.corpus.links))


def test_invalid_data_is_reported(write_corpus, write, tmp_path):
    files = write_corpus(create_pairs())
    with pytest.raises(InputError, match=r"30 usable pairs.* at least 33; hold out at most 10"):
        train_phrases(files, tmp_path / "system", holdout=11)
    with pytest.raises(InputError, match=r"text:3: "):
        train_phrases(files, tmp_path / "system", lm_texts=(write("text", "a\n\nb <s> c\n"),))
    with pytest.raises(InputError, match="every pair is left out"):
        train_phrases(files, tmp_path / "system", max_sentence_length=5)
    with pytest.raises(EspalierError, match=r"max_length_ratio .* got 0\.5"):
        DataSettings(max_length_ratio=0.5)
    assert not (tmp_path / "system").exists()


@pytest.mark.parametrize("is_aligned", [False, True])
def test_only_unaligned_text_is_filtered_by_default(write_corpus, tmp_path, is_aligned):
    noise = [("", "ta"), ("long " * 101, "ta " * 101), ("short", "ta " * 10)]
    files = write_corpus(noise + create_pairs(), is_aligned)
    trained = train_phrases(files, tmp_path / "system")
    expected = ["1 pair left out (empty sentence): 1"]
    if not is_aligned:
        expected += [
            "1 pair left out (more than 100 tokens): 2",
            "1 pair left out (length ratio above 9): 3",
        ]
    assert [note for note in trained.notes if "left " in note] == expected
    has_links = [bool(pair.links) for pair in trained.project.corpus.read()]
    assert has_links == [False, is_aligned, is_aligned, *[True] * PAIR_COUNT]


def test_tables_train_and_tune_as_their_columns_do(run_command, write_corpus, write, tmp_path):
    pairs = create_pairs()
    files, options = write_corpus(pairs), ("--method", "phrases", "--jobs", 1)
    sides = files.source, files.target
    corpus = "--source", sides[0], "--target", sides[1], "--align", files.links
    dev = "--dev-source", sides[0], "--dev-target", sides[1]
    run_command("train", *corpus, *dev, *options, "-o", "expected")
    table = write("all.csv", "id,German,English\n" + "".join(f"1,{t},{s}\n" for s, t in pairs))
    dev_table = write("dev.tsv", "en\tde\nno target\t\n" + "".join(f"{s}\t{t}\n" for s, t in pairs))
    corpus = "--corpus", table, "--align", files.links, "--source-language", "en"
    result = run_command("train", *corpus, "--dev", dev_table, *options, "-o", "first")
    assert result.err.count("the source is column") == 2
    run_command("train", "--project", "first", "-o", "second", "--jobs", 1)
    for name in "lm.arpa", "weights":
        assert (
            len({(tmp_path / d / name).read_bytes() for d in ("expected", "first", "second")}) == 1
        )
    training = read_project(tmp_path / "first").training
    assert read_lines(training.dev_source) == read_lines(files.source)

    options = "--project", "first", "--iterations", 1, "--jobs", 1
    actual = run_command("tune", table, "--source-column", 3, *options)
    assert actual.out == run_command("tune", *sides, *options).out
