"""Wrong results, crashes, hangs and interruptions."""

from pathlib import Path

import pytest

from programs import QUICK, by_hand, collscope, library, measure, summary

pytestmark = pytest.mark.one_core

FUNCTIONS = library("functions")


def faulty(fault):
    return {"LD_PRELOAD": library("faulty_mpi"), "FAULT": fault}


@pytest.mark.parametrize("collective", ["allreduce", "alltoall"])
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("nan", ["before timing: rank 0, output element 0:", "got nan"]),
        ("last_block", ["rank 2, output element 200:"]),
        ("first_call_only", ["before timing: rank 0, output element 0:"]),
        ("overrun", ["outside the output buffer, at byte 1200"]),
        ("input", ["overwritten input element 1:"]),
    ],
)
def test_a_faulty_library_is_caught(collective, fault, words):
    flags = ["--collectives", collective, "--ranks=3", "--sizes=1200"]
    ours = "ref/ring" if collective == "allreduce" else "ref/pairwise"
    default, reference = measure(
        *flags, f"--algorithms=default,{ours}", env=faulty(fault), expect=1
    )
    assert default["status"] == "wrong"
    assert all(word in default["reason"] for word in words), default["reason"]
    assert default["median_us"] is None
    assert (reference["status"], reference["speedup"]) == ("ok", None)


def test_a_barrier_that_does_not_wait_is_caught():
    flags = ["--collectives=barrier", "--ranks=4", "--algorithms=default", "--launches=3"]
    collscope("run", *flags, "--iterations=1", "--out=out", env=faulty("no_barrier"), expect=1)
    assert "left the barrier before" in summary()[0]["reason"]


def test_a_wrong_result_by_hand_is_named_and_exits_1():
    flags = ["--sizes=64", "--algorithms=default", "--out=out"]
    done = by_hand(2, *QUICK, *flags, env=faulty("nan"), expect=1)
    assert "wrong default" in done.stdout


def test_users_functions_are_judged_one_by_one():
    expected = {
        "good": "ok",
        "one_short": "wrong",
        "fails": "error",
        "crashes": "crashed",
        "hangs": "timeout",
    }
    names = ",".join(f"{FUNCTIONS}:symbol={symbol}" for symbol in expected)
    flags = ["--ranks=2", "--sizes=64", "--timeout=4s", "--launches=2", "--iterations=1"]
    collscope("run", *flags, "--algorithms", names, "--seed=1", "--out=out", expect=1)
    rows = {row["algorithm"].removeprefix("plugin/"): row for row in summary()}
    assert {name: row["status"] for name, row in rows.items()} == expected
    assert rows["good"]["launches"] == "2"
    assert "Segmentation fault" in rows["crashes"]["reason"]
    assert "element 15" in rows["one_short"]["reason"]
    assert "rank 1: MPI_ERR_OP" in rows["fails"]["reason"]
    # Two rounds, and one new launch after each of the two deaths.
    assert len(list(Path("out/launches").iterdir())) == 4


def test_a_spent_budget_exits_3():
    # A longer budget might let a launch start, and how far that gets depends on the machine.
    done = collscope("run", "--ranks=2", "--budget=1ns", "--seed=1", "--out=out", expect=3)
    assert "budget" in done.stderr
    assert {row["status"] for row in summary()} == {"pending"}


@pytest.mark.parametrize(
    ("variables", "words"),
    [({"COLLSCOPE_MPIRUN": "/no/mpirun"}, "cannot find"), ({"OMPI_MCA_pml": "nope"}, "log.txt")],
)
def test_a_machine_that_cannot_launch_exits_3(variables, words):
    done = collscope("run", "--ranks=2", "--algorithms=default", env=variables, expect=3)
    assert words in done.stderr
