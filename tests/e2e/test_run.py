"""The main job on real Open MPI."""

import csv
import io
import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from programs import (
    COLLSCOPE,
    QUICK,
    by_hand,
    collscope,
    environment,
    library,
    measure,
    summary,
)

COLUMNS = """collective algorithm ranks nodes datatype op root in_place memory library mode settings
    bytes block_bytes count status reason observed launches samples median_us ci_low_us ci_high_us
    p99_us algbw_gbs busbw_gbs speedup verdict simulated overlap""".split()
SMALL = ["--ranks=2", "--sizes=64", "--algorithms=default"]


@pytest.mark.stock
def test_an_experiment_becomes_a_table_with_intervals_and_a_plot():
    experiment = {"sizes": ["8 B", "4 KiB"], "ranks": 2, "algorithms": ["default", "*/ring"]}
    Path("e.json").write_text(json.dumps(experiment))
    done = collscope("run", "e.json", "--out", "out", "--time-per-case", "5ms")
    assert "allreduce, 2 ranks on 1 node, float32 sum" in done.stdout
    assert "round 6 of 6" in done.stderr
    assert "\r" not in done.stderr
    rows = summary()
    assert list(rows[0])[: len(COLUMNS)] == COLUMNS
    assert len(rows) == 6
    assert len(list(Path("out/launches").iterdir())) == 6 + 1
    for row in rows:
        assert (row["status"], row["launches"]) == ("ok", "6")
        assert row["library"].startswith("Open MPI ")
        assert float(row["ci_low_us"]) <= float(row["median_us"]) <= float(row["ci_high_us"])
        assert bool(row["verdict"]) == (row["algorithm"] != "default")
        assert row["algorithm"] in [*row["observed"].split("|"), "default"]

    Path("out/summary.csv").unlink()
    assert collscope("show", "out").stdout == done.stdout
    assert summary() == rows
    assert collscope("show", "out", "--csv").stdout == Path("out/summary.csv").read_text()
    written = collscope("plot", "out").stdout.split()
    assert [Path(path).read_bytes()[:4] for path in written] == [b"\x89PNG", b"%PDF"]


@pytest.mark.parametrize(("sync", "calls"), [("barrier", 1), ("batch", 20)])
def test_the_median_is_that_of_the_stored_samples(sync, calls):
    flags = ["--launches=1", "--iterations=101", "--sync", sync, "--out=out"]
    collscope("run", *SMALL, *flags)
    samples = list(csv.DictReader(io.StringIO(collscope("show", "out", "--samples").stdout)))
    timed = sorted(float(s["time_ns"]) for s in samples if s["flag"] != "warm_up")
    assert len(timed) == 101 < len(samples)
    assert float(summary()[0]["median_us"]) == pytest.approx(timed[50] / 1000)
    assert summary()[0]["ci_low_us"] == ""
    assert f'"calls_per_sample":{calls},' in Path("out/launches/0001/index.jsonl").read_text()


def test_the_metadata_describes_the_system_and_leaks_no_secret():
    secrets = ["GITHUB_TOKEN", "SLURM_JWT", "UCX_AUTH_KEY", "UNRELATED"]
    settings = {"OMPI_MCA_btl_vader_eager_limit": 8192, "UCX_TLS": "sm", "LOADEDMODULES": "a/1:b"}
    measure(*SMALL, "--seed=5", env={**dict.fromkeys(secrets, "hunter2"), **settings})
    assert not [p for p in Path("out").rglob("*") if p.is_file() and b"hunter2" in p.read_bytes()]
    metadata = json.loads(Path("out/launches/0001/metadata.json").read_text())
    assert metadata["library_variables"]["btl_vader_eager_limit"] == "8192"
    assert metadata["environment"]["UCX_TLS"] == "sm"
    assert metadata["modules"] == ["a/1", "b"]
    assert all(metadata["collscope"][key] for key in ["revision", "compiler", "flags"])
    assert [rank["rank"] for rank in metadata["ranks"]] == [0, 1]
    for rank in metadata["ranks"]:
        assert all(rank[key] for key in ["host", "memory_bytes", "binding", "kernel"])
    assert json.loads(Path("out/manifest.json").read_text())["seed"] == 5


def test_more_ranks_than_cores_run_with_a_warning():
    ranks = len(os.sched_getaffinity(0)) + 1
    done = collscope("run", *QUICK, *SMALL[1:], f"--ranks={ranks}", "--out=out")
    assert "times mean little" in done.stderr
    assert "times mean little" in done.stdout
    assert summary()[0]["oversubscribed"] == "true"


def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    command = [COLLSCOPE, "run", *QUICK, *SMALL]
    subprocess.run(command, stderr=theirs, env=environment({"TERM": "xterm"}), check=True)
    shown = os.read(ours, 1 << 16).decode()
    assert "\r[" in shown
    assert " left" in shown


def test_plan_shows_the_commands_and_creates_nothing():
    text = collscope("plan", "--ranks=2,4", "--sizes=1MiB", "--algorithms=mpi/*").stdout
    assert "14 launches" in text
    assert "2.00 MiB of buffer memory" in text
    assert "use_dynamic_rules=1" in text
    assert " -n 4 " in text
    assert not list(Path().iterdir())


def test_buffers_beyond_memory_are_skipped_with_the_figures():
    rows = measure("--ranks=2", "--sizes=8,64TiB", "--algorithms=ref/ring,default")
    assert [row["status"] for row in rows] == ["ok", "ok", "skipped", "skipped"]
    assert "needs 128 TiB" in rows[2]["reason"]
    assert "int count" in rows[3]["reason"]


def orders_of_summation(out, algorithms, extra_environment):
    flags = ["--ranks=4", "--sizes=64", "--algorithms", algorithms, "--observe=false", "--out", out]
    collscope("run", *QUICK, *flags, env={"LD_PRELOAD": library("spy"), **extra_environment})
    logs = "".join(log.read_text() for log in Path(out).glob("launches/*/log.txt"))
    return {line for line in logs.splitlines() if line.startswith("spy ")}


@pytest.mark.parametrize(
    "site",
    [
        {},
        {"OMPI_MCA_coll_sm_priority": 100},  # another component outranks tuned
        {"OMPI_MCA_coll_tuned_allreduce_algorithm": 4},  # dormant until rules are switched on
        {
            "OMPI_MCA_coll_tuned_use_dynamic_rules": 1,
            "OMPI_MCA_coll_tuned_dynamic_rules_filename": "always_ring",
        },
    ],
)
@pytest.mark.one_core
def test_forced_algorithms_really_run_and_leave_the_default_alone(site):
    Path("always_ring").write_text("1\n2\n1\n1 1\n0 4 0 0\n")
    forced = "mpi/basic_linear,mpi/ring,mpi/recursive_doubling"
    clean = orders_of_summation("clean", forced, {})
    assert len(clean) == 3
    default = orders_of_summation("default", "default", site)
    assert orders_of_summation("forced", forced, site) == clean
    linear = orders_of_summation("linear", "mpi/basic_linear", {})
    assert orders_of_summation("both", "default,mpi/basic_linear", site) == default | linear


def test_by_hand_each_repeat_adds_a_launch_and_each_world_size_its_cases():
    Path("e.json").write_text('{"sizes": 64, "algorithms": ["default", "mpi/ring"]}')
    for ranks in [2, 2, 3]:
        done = by_hand(ranks, "e.json", "--out", "out", "--iterations=2")
    assert "allreduce, 3 ranks" in done.stdout
    found = [(row["ranks"], row["status"], row["launches"]) for row in summary()]
    assert found == [("2", "ok", "2")] * 2 + [("3", "ok", "1")] * 2
    other = by_hand(2, "e.json", "--out", "out", "--iterations=3", expect=2)
    assert "another experiment" in other.stderr
