"""The critical path of `collscope explain` and `collscope plot`. Simulated times are exact."""

import json
import shutil
from itertools import groupby
from pathlib import Path

import pandas as pd
import pytest

import collscope as package
from collscope.figures.layout import Request
from collscope.figures.phases import phases
from programs import ROOT, collscope, measure

SIMULATED = ["--libraries=simgrid", "--phases", "--observe=false"]


def explain(*flags, run="out"):
    return json.loads(collscope("explain", run, "--json", *flags).stdout)


def phases_of(path):
    return [phase for phase, _ in groupby(row["phase"] for row in path)]


def test_rabenseifner_at_96_ranks_is_not_explained_by_a_rank_that_waits():
    [case] = measure(*SIMULATED, "--ranks=96", "--sizes=1M", "--algorithms=ref/rabenseifner")
    path = explain("--path")
    assert phases_of(path) == ["fold", "reduce-scatter", "allgather", "unfold"]
    assert sum(row["median_us"] for row in path) == pytest.approx(case["median_us"], rel=1e-3)
    # Unfolding sends the same one message as folding does, so it takes as long.
    assert path[-1]["median_us"] == pytest.approx(path[0]["median_us"], rel=1e-3)
    [whole] = explain()
    assert whole["path_basis"] == "chain"
    reductions = [row["median_us"] for row in path if row["activity"] == "reduction"]
    assert whole["reduction_us"] == pytest.approx(sum(reductions))
    results = package.load("out")
    [drawing] = phases(results, results.summary, Request())
    assert list(drawing.data["median_us"]) == pytest.approx([row["median_us"] for row in path])


def test_a_chain_is_followed_from_the_root_through_every_rank():
    flags = ["--collectives=bcast", "--ranks=5", "--roots=2", "--sizes=8,1M"]
    measure(*SIMULATED, *flags, "--algorithms=ref/chain:segment=1MiB")
    # The short message is sent eagerly, and the long one is not.
    for size in ["8", "1M"]:
        path = [it for it in explain("--path", "--steps", f"--sizes={size}") if it["median_us"] > 0]
        # Both ends of the last message may finish together.
        assert [row["rank"] for row in path] in ([3, 4, 0, 1], [3, 4, 0, 0])


def test_the_path_of_every_folded_and_rooted_schedule_adds_up_to_its_time():
    flags = ["--collectives=allreduce,reduce,bcast,gather", "--ranks=12", "--sizes=24K"]
    measure(*SIMULATED, *flags, "--groups=2:interleaved", "--algorithms=ref/*")
    cases = pd.DataFrame(explain())
    assert len(cases) > 25
    assert set(cases["path_basis"]) == {"chain"}
    assert list(cases["path_us"]) == pytest.approx(list(cases["median_us"]), rel=1e-3)


def test_a_path_that_cannot_be_followed_exactly_says_so():
    names = "--algorithms=ref/ring@overlap,ref/ring:segment=256"
    measure(*SIMULATED, "--ranks=3", "--sizes=96K", names)
    assert {row["path_basis"] for row in explain()} == {"one_rank", "estimated_chain"}
    text = collscope("explain", "out").stdout
    assert "the busiest rank and not the critical path" in text
    assert "The path is an estimate" in text


def test_the_path_starts_on_a_rank_that_arrives_late():
    flags = ["--ranks=3", "--sizes=64K", "--algorithms=ref/rabenseifner", "--skew=0:1ms"]
    measure(*SIMULATED, *flags)
    first, second, *_ = explain("--path", "--steps")
    assert (first["phase"], first["rank"], second["phase"]) == ("late start", 0, "fold")
    assert first["median_us"] == pytest.approx(1000, rel=0.01)


def test_three_real_ranks_give_a_chain_whose_phases_are_in_order():
    flags = ["--ranks=3", "--sizes=64K", "--algorithms=ref/rabenseifner", "--observe=false"]
    measure(*flags, "--phases")
    path = explain("--path", "--steps")
    assert {row["path_basis"] for row in path} == {"chain"}
    order = ["late start", "fold", "reduce-scatter", "allgather", "unfold"]
    assert phases_of(path) == [phase for phase in order if phase in phases_of(path)]


def test_a_stored_run_is_followed_only_while_its_schedule_is_the_same():
    shutil.copytree(ROOT / "tests/formats/v1/run", "run")
    flags = ["--algorithms=ref/*", "--sizes=4K"]
    assert [row["path_basis"] for row in explain(*flags, run="run")] == ["chain"]
    manifest = Path("run/manifest.json")
    manifest.write_text(manifest.read_text().replace("segment=1KiB", "segment=512"))
    assert [row["path_basis"] for row in explain(*flags, run="run")] == ["one_rank"]
