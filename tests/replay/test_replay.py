"""`collscope replay`: live, simulated and estimated; and workloads as GOAL."""

import json
import re
from pathlib import Path

import pytest

from programs import BUILD, collscope, library, measure
from tunings import invent_times, rule, write_table
from workloads import TINY_MODEL, call, write_workload

simulated = pytest.mark.skipif(
    not (BUILD / "bin/collscope-runner-simgrid").exists(), reason="this build has no SimGrid"
)
HIDDEN = [call("allreduce", 4096, 10, blocking=False), {"wait": 0, "gap_ns": 30_000}]


def replay(*arguments, **options):
    step, *calls = json.loads(collscope("replay", *arguments, "--json", **options).stdout)
    return step, calls


def test_an_estimate_adds_up_what_is_exposed():
    measure("--ranks=2", "--sizes=1K,16K", "--algorithms=default,ref/ring", "--observe=false")
    invent_times(lambda it: it["count"] ** 0.5 * (1250 if it["algorithm"] == "default" else 625))
    write_table([rule("allreduce", 2, "ref/ring")])
    work = write_workload([*HIDDEN, call("allreduce", 1024, 5)])
    step, calls = replay(work, "--from=out", "--tuning=tuning")
    # 4 KiB takes 40 us, of which 30 are hidden; 1 KiB takes 20. Tuned, they take half.
    assert (step["default_us"], step["default_exposed_us"]) == (75, 30)
    assert (step["tuned_us"], step["tuned_exposed_us"]) == (55, 10)
    assert [(it["bytes"], it["algorithm"]) for it in calls] == [
        (1024, "ref/ring"),
        (4096, "ref/ring"),
    ]

    work = write_workload([call("allreduce", 32768)])
    assert (
        "at 32 KiB (measured from 1 KiB to 16 KiB)"
        in collscope("replay", work, "--from=out", expect=2).stderr
    )
    step, _ = replay(work, "--from=out", "--extrapolate")
    assert (step["default_us"], step["extrapolated"]) == (160, True)
    assert "EXTRAPOLATED" in collscope("replay", work, "--from=out", "--extrapolate").stdout
    work = write_workload([call("allreduce", 1024)], ranks=4)
    assert "on 4 ranks" in collscope("replay", work, "--from=out", "--extrapolate", expect=2).stderr


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_a_live_replay_runs_the_tuning(mpi):
    write_table([rule("allreduce", 2, "shm/auto"), rule("allgather", 2, "ref/bruck")], mpi)
    model = ["llama-7b", "--ranks=2", "--scale=1/10000", f"--libraries={mpi}"]
    step, calls = replay(*model, "--tuning=tuning", "--launches=1")
    assert (step["method"], step["calls"]) == ("live", 103)
    assert {it["collective"]: it["algorithm"] for it in calls} == {
        "allreduce": "shm/auto",
        "allgather": "ref/bruck",
        "reduce_scatter": "default",
    }
    assert not list(Path().glob(".collscope*"))


def test_every_kind_of_parallelism_replays_on_real_ranks():
    _, calls = replay(
        "moe-8x7b", TINY_MODEL, "--set=sequence_parallel,sharded", "--ranks=8", "--launches=1"
    )
    assert {it["group"] for it in calls} == {"tp", "dp", "ep", "pp"}
    assert {"send", "alltoall", "allgather", "reduce_scatter"} < {it["collective"] for it in calls}


def test_a_wrong_result_ends_a_replay():
    variables = {"LD_PRELOAD": library("faulty_mpi"), "FAULT": "nan"}
    done = collscope("replay", write_workload(HIDDEN), env=variables, expect=1)
    assert "default is wrong for allreduce" in done.stderr


def test_what_cannot_run_is_refused():
    assert (
        "has 2 ranks, and 4"
        in collscope("replay", write_workload(HIDDEN), "--ranks=4", expect=2).stderr
    )
    assert "--libraries simgrid" in collscope("replay", "llama-7b", "--ranks=4096", expect=2).stderr
    assert (
        "add --scale"
        in collscope("replay", write_workload([call("bcast", 2**42)]), expect=2).stderr
    )
    write_table([], "mpich")
    assert (
        "was tuned for MPICH"
        in collscope("replay", "work.jsonl", "--tuning=tuning", expect=2).stderr
    )


@simulated
def test_a_simulation_without_data_takes_the_times_of_one_with():
    flags = ["--libraries=simgrid", "--settings=platform=fattree"]
    names = "--algorithms=default,ref/recursive_halving"
    measure(*flags, "--ranks=32", "--sizes=2M", "--collectives=reduce_scatter", names)
    write_table([rule("reduce_scatter", 32, "ref/recursive_halving")], "simgrid")
    work = [write_workload([call("reduce_scatter", 2**21, 7)], ranks=32), "--tuning=tuning"]
    step, _ = replay(*work, *flags)
    estimate, _ = replay(*work, "--from=out")
    assert step["simulated"]
    assert step["default_us"] != step["tuned_us"]
    for column in ["default_us", "tuned_us"]:
        assert step[column] == pytest.approx(estimate[column], rel=1e-3)


@simulated
def test_a_heading_says_once_that_it_is_simulated():
    work = write_workload([call("allreduce", 1024, 7)], ranks=2)
    heading = collscope("replay", work, "--libraries=simgrid").stdout.splitlines()[0]
    assert re.search(r": simulated, on SimGrid [\d.]+$", heading)


def test_a_summary_has_units_for_a_person_and_none_for_a_program():
    work = write_workload([call("allreduce", 3 * 2**19, 7)], ranks=2)
    assert "1.50 MiB" in collscope("replay", work, "--summary").stdout
    assert ",1572864," in collscope("replay", work, "--summary", "--csv").stdout


@simulated
def test_a_pipeline_has_its_bubble():
    flags = ["--ranks=4", "--set=pipeline=4,tensor=1,micro_batches=5,vocabulary=1,tflops=1"]
    step, _ = replay("llama-70b", *flags, "--libraries=simgrid")
    assert step["default_exposed_us"] / step["default_us"] == pytest.approx(3 / 8, rel=1e-3)


def goal_blocks(text):
    return re.findall(r"^rank \d+ \{\n(.*?)^\}", text, re.MULTILINE | re.DOTALL)


def test_goal_has_matched_messages_in_lockstep():
    flags = ["--format=goal", "--algorithms=ref/rabenseifner", "--ranks=4", "--sizes=4K"]
    text = collscope("export", *flags).stdout
    assert text.startswith("num_ranks 4\n")
    first = goal_blocks(text)[0]
    assert re.findall(r"send (\d+)b", first) == ["2048", "1024", "1024", "2048"]
    assert first.count("requires") >= 3 * 2 * 2
    assert "calc 2048" in collscope("export", *flags, "--local-gbs=1").stdout


def test_a_workload_s_goal_follows_the_tuning():
    write_table([rule("allreduce", 2, "mpi/recursive_doubling"), rule("alltoall", 2, "shm/flat")])
    done = collscope(
        "export", "moe-8x7b", TINY_MODEL, "--ranks=8", "--format=goal", "--tuning=tuning"
    )
    assert "ref/recursive_doubling, in place of mpi/recursive_doubling" in done.stderr
    assert "// alltoall on 2 ranks: ref/pairwise, in place of shm/flat" in done.stdout
    sent, received = set(), set()
    for rank, block in enumerate(goal_blocks(done.stdout)):
        sent |= {
            (rank, int(to), tag, size)
            for size, to, tag in re.findall(r"send (\d+)b to (\d+) tag (\d+)", block)
        }
        received |= {
            (int(by), rank, tag, size)
            for size, by, tag in re.findall(r"recv (\d+)b from (\d+) tag (\d+)", block)
        }
        waits = re.findall(r"l(\d+) requires l(\d+)", block)
        assert {int(later) > int(earlier) for later, earlier in waits} == {True}
    assert len(sent) > 100
    assert sent == received


def test_a_broken_schedule_is_not_exported():
    names = json.loads(
        collscope(
            "verify", f"--algorithms={library('broken_algorithms')}", "--json", expect=1
        ).stdout
    )
    broken = next(it for it in names if it["status"] == "failed")
    flags = [f"--collectives={broken['collective']}", "--ranks=4", "--out=x"]
    others = "".join(
        f",-{it['algorithm']}"
        for it in names
        if it is not broken and it["collective"] == broken["collective"]
    )
    for kind in ["goal", "msccl"]:
        done = collscope(
            "export",
            f"--format={kind}",
            f"--algorithms={library('broken_algorithms')}{others}",
            *flags,
            expect=1,
        )
        assert "nothing is written" in done.stderr
    assert not list(Path().iterdir())
