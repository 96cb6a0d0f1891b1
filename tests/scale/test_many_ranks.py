"""The commands on the records of 32,768 ranks. `scripts/bench scale` gives their costs."""

import json
from pathlib import Path

import pytest

from collscope import load
from programs import BUILD, collscope, launches
from stand_in import LATE_RANK, RANKS, allocation
from tunings import read_table

FEW = ["--sizes=512KiB", "--algorithms=default,ref/ring,mpi/rabenseifner"]


def test_a_run_with_phases_stays_small_and_names_its_late_rank():
    flags, job = allocation(BUILD)
    collscope("run", *flags, *FEW, "--phases", "--launches=3", "--out=out", env=job)
    assert max(it.stat().st_size for it in Path("out").glob("launches/*/metadata.json")) < 100_000
    assert max(it.stat().st_size for it in Path("out").glob("launches/*/details.jsonl")) < 4e6
    text = collscope("explain", "out").stdout
    assert text.count(f"rank {LATE_RANK} on nid001156") == 3
    assert "a sample of ranks" in text
    assert "nid001000, nid001001" in collscope("show", "out", "--system").stdout
    collscope("report", "out")
    assert Path("out/report.html").stat().st_size < 5e6


@pytest.mark.parametrize("per_node", [1, 128])
def test_the_metadata_of_every_rank_reads_back(per_node):
    flags, job = allocation(BUILD, per_node)
    collscope("run", *flags, *FEW, "--launches=1", "--observe=false", "--out=out", env=job)
    assert Path("out/launches/0001/metadata.json").stat().st_size < 1e6
    metadata = load("out").metadata
    node, core = divmod(LATE_RANK, per_node)
    row = metadata.iloc[LATE_RANK]
    assert (len(metadata), row["rank"], row["node"]) == (RANKS, LATE_RANK, node)
    assert row["binding"] == f"{core},{core + per_node}"
    assert row["switch_path"] == f"top.g{node // 64}.nid{1000 + node:06}"


def test_the_untimed_pass_does_not_connect_every_pair():
    flags, job = allocation(BUILD)
    assert "monitoring" not in collscope("plan", *flags, *FEW, env=job).stdout
    assert "monitoring" in collscope("plan", *flags, *FEW, "--traffic-ranks=32768", env=job).stdout


def test_a_tuning_is_proved_within_its_allocation():
    flags, job = allocation(BUILD)
    few = ["--collectives=allreduce", "--sizes=1MiB,8MiB", "--algorithms=mpi/rabenseifner"]
    collscope("tune", *flags, *few, "--out=out", env=job)
    (rule,) = read_table()["rules"]
    assert (rule["algorithm"], rule["obedience"]) == ("mpi/rabenseifner", "obeyed")
    orders = Path("out/proof").glob("*/launches/*/order.json")
    assert {json.loads(it.read_text())["ranks"] for it in orders} == {RANKS - 1, RANKS}
    assert {launch["job"]["id"] for launch in launches()} == {"7"}
