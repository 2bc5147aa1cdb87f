"""Tests of partitioned counting, and of jobs on a Dask cluster."""

import os
import random
from collections import Counter
from dataclasses import replace

import distributed
import numpy as np
import pytest

from engine.core import cluster
from engine.core.cluster import Cluster
from engine.core.errors import EspalierError
from engine.core.parallel import map_in_parallel
from engine.core.progress import ignore_progress
from engine.core.ragged import Ragged
from engine.core.spill import BucketedTable, Spill
from engine.corpus import read_corpus, read_trees
from engine.extract import GhkmSettings, HieroSettings, counting, extract_rules
from engine.grammar import format_grammar, read_grammar, write_grammar
from workbench.batch import translate_all
from workbench.model import Loader
from workbench.project import examples, read_project


@pytest.fixture(scope="module")
def files(chinese):
    return [chinese / f"train.{kind}" for kind in ("zh.trees", "en", "links")]


@pytest.fixture(scope="module")
def scheduler():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as local_cluster:
        yield local_cluster.scheduler_address


@pytest.mark.parametrize("keys", [1, 3, 500])
def test_a_spill_returns_each_row_once_grouped_by_key(keys):
    rng, spill, expected = random.Random(keys), Spill(), Counter()
    digests = [rng.getrandbits(63) for _ in range(keys)]
    for size in 0, 300, 1, 200:
        rows = [(rng.choice(digests), (n,) * rng.randrange(3)) for n in range(size)]
        table = {
            "key": np.array([key for key, _ in rows], int),
            "row": Ragged.from_rows(r for _, r in rows),
        }
        spill.add(BucketedTable.from_table(table, table["key"]))
        expected.update(rows)
    parts = [spill.read(part) for part in spill.partition_buckets(40)]
    spill.close()
    results = [
        (key, tuple(row)) for p in parts for key, row in zip(p["key"], p["row"], strict=True)
    ]
    assert Counter(results) == expected and all(len(part["key"]) for part in parts)
    assert sum(len(set(part["key"])) for part in parts) == len({key for key, _ in expected})


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    "settings",
    [
        HieroSettings(smoothing="kneser-ney", keep=2),
        GhkmSettings(smoothing="good-turing", min_count=40),
    ],
)
def test_parts_change_only_the_order(files, monkeypatch, tmp_path, settings, backwards):
    corpus = read_corpus(*files[:2][:: -1 if backwards else 1], files[2], reverse_links=backwards)
    unpartitioned = extract_rules(corpus, settings)
    monkeypatch.setattr(counting, "PART_SIZE", 300)
    serial, parallel = (extract_rules(corpus, settings, jobs=jobs) for jobs in (1, 2))
    write_grammar(parallel, tmp_path / "rules", "compiled")
    text, unpartitioned_text = format_grammar(serial), format_grammar(unpartitioned)
    assert unpartitioned_text != text == format_grammar(read_grammar(tmp_path / "rules"))
    assert (
        sorted(text.splitlines()) == sorted(unpartitioned_text.splitlines())
        and serial.shape == unpartitioned.shape
    )


def test_commands_give_the_same_output_on_a_cluster(espalier, files, scheduler):
    corpus = [
        part
        for option in zip(("--source", "--target", "--align"), files, strict=True)
        for part in option
    ]
    espalier("train", *corpus, "-o", "model", "--scheduler", scheduler)
    for command in ("extract", "hiero", *corpus), ("decode", files[0], "--project", "model"):
        local_result, cluster_result = (
            espalier(*command),
            espalier(*command, "--scheduler", scheduler),
        )
        assert local_result.stdout and (local_result.stdout, local_result.stderr) == (
            cluster_result.stdout,
            cluster_result.stderr,
        )


def test_a_cluster_that_loses_all_its_workers_raises_an_error(monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_TIMEOUT_SECONDS", 0.5)
    cluster_options = {
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(n_workers=1, **cluster_options) as local_cluster:
        results = map_in_parallel(
            abs, range(10**6), Cluster(local_cluster.scheduler_address), "", ignore_progress
        )
        assert next(results) == 0
        local_cluster.scale(0)
        with pytest.raises(EspalierError, match="has no workers"):
            list(results)


def test_a_task_is_retried_after_a_worker_crash(scheduler, tmp_path):
    def compute_square(number):
        if number == 40 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return number**2

    results = map_in_parallel(compute_square, range(100), Cluster(scheduler), "", ignore_progress)
    assert list(results) == [number**2 for number in range(100)] and (tmp_path / "died").exists()


def test_extraction_survives_a_worker_restart(files, scheduler):
    def restart_one_worker(stage, done, _total):
        if stage == "Extracting rules" and done == 1:
            with distributed.Client(scheduler, set_as_default=False) as client:
                killed.update(client.restart_workers(list(client.nthreads())[:1]))

    corpus, killed = read_corpus(*files), {}
    corpus = replace(corpus, pairs=list(corpus) * 5)
    cluster_result = extract_rules(corpus, jobs=Cluster(scheduler), progress=restart_one_worker)
    assert killed and format_grammar(cluster_result) == format_grammar(extract_rules(corpus))


def test_decoding_survives_a_worker_restart(scheduler):
    model = read_project(examples.DEFAULT_EXAMPLE).model
    trees = read_trees(examples.DEFAULT_EXAMPLE / "input.trees") * 400
    outcomes = translate_all(Loader(model), trees, jobs=Cluster(scheduler))
    first = next(outcomes)
    with distributed.Client(scheduler, set_as_default=False) as client:
        assert client.restart_workers(list(client.nthreads())[:1])
    assert [first, *outcomes] == list(translate_all(Loader(model), trees, jobs=1))


def test_an_error_on_a_worker_propagates_to_the_caller(scheduler):
    def raise_error(_):
        raise EspalierError("not this one")

    with pytest.raises(EspalierError, match="not this one"):
        list(map_in_parallel(raise_error, [0], Cluster(scheduler), "", ignore_progress))
