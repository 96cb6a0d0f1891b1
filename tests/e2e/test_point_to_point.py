"""pingpong, stream and sendrecv, and the soak test."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from devices import DEVICE, double
from programs import COLLSCOPE, collscope, environment, execute, library, measure

pytestmark = pytest.mark.one_core

ALL = "--collectives=pingpong,stream,sendrecv"


def test_they_are_checked_on_every_library_in_groups_and_with_strides():
    flags = ["--libraries=openmpi,mpich,simgrid", "--sizes=0,4,20K", "--strides=1,2"]
    rows = measure(ALL, "--ranks=2", *flags)
    assert [row["status"] for row in rows] == ["ok"] * 54
    rows = json.loads(
        collscope(
            "run", ALL, "--libraries=simgrid", "--ranks=6", "--groups=1,2,6", "--sizes=1M", "--json"
        ).stdout
    )
    assert {(row["ranks"], row["reason"]) for row in rows if row["status"] != "ok"} == {
        (1, "it needs two ranks")
    }
    # Each is the time of one message, which in a simulation is nearly that of its bytes.
    times = [row["median_us"] for row in rows if row["ranks"] == 6]
    assert len(times) == 3
    assert max(times) < 1.2 * min(times)


def test_they_are_checked_over_nccl():
    names = "--algorithms=nccl/default:graph=0,1"
    rows = measure(ALL, *DEVICE, names, "--ranks=3", "--sizes=4,4K", env=double())
    assert [row["status"] for row in rows] == ["ok"] * 12


def test_a_lost_element_is_wrong_in_each():
    variables = {"LD_PRELOAD": library("faulty_mpi"), "FAULT": "short_message"}
    rows = measure(ALL, "--ranks=3", "--sizes=400", env=variables, expect=1)
    assert [row["status"] for row in rows] == ["wrong"] * 3


def wait_for(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def test_a_soak_test_lists_a_stall_with_its_time_even_if_it_is_stopped():
    command = [COLLSCOPE, "run", "--duration=1h", "--ranks=2", "--sizes=4K", "--out=out"]
    index = Path("out/launches/0001/index.jsonl")

    def dips():
        return json.loads(collscope("show", "out", "--dips", "--json").stdout)

    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) as run:
        try:
            wait_for(lambda: index.exists() and index.read_text().count("begin") > 8)
            pattern = f"^[^ ]*collscope-runner.* {Path.cwd()}/out/"
            rank = int(execute("pgrep", "--newest", "--full", pattern).stdout)
            os.kill(rank, signal.SIGSTOP)
            time.sleep(1.5)
            os.kill(rank, signal.SIGCONT)
            wait_for(lambda: any(it["duration_s"] >= 1.5 for it in dips()))
        finally:
            run.terminate()
        assert "The soak test has found" in run.communicate()[0]
    assert all(it["slowdown"] >= 1.5 and it["start"].endswith("Z") for it in dips())


def test_a_soak_test_shares_its_length_among_the_cases_and_keeps_few_samples():
    flags = ["--ranks=2", "--sizes=8,64", "--observe=false"]
    rows = json.loads(collscope("run", "--duration=200ms", *flags, "--json", "--out=out").stdout)
    assert [(row["algorithm"], row["status"], row["launches"]) for row in rows] == [
        ("default", "ok", 1)
    ] * 2
    assert all(row["samples"] <= 16 * 1024 for row in rows)
    assert json.loads(Path("out/launches/0001/order.json").read_text())["soak_ns"] == 10**8
    assert "either" in collscope("run", "--duration=1s", "--iterations=5", expect=2).stderr
