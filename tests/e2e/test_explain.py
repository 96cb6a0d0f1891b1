"""Phases, start modes and `collscope explain`, on real MPI."""

import csv
import json
from pathlib import Path

import pytest

from programs import (
    EIGHT,
    MPIRUN,
    QUICK,
    REST,
    RUNNER,
    collscope,
    execute,
    lacks_privilege,
    library,
    measure,
    summary,
)
from skips import expected

pytestmark = pytest.mark.one_core

TWO = ["--ranks=2", "--observe=false"]


def explain(*arguments):
    return json.loads(collscope("explain", "out", "--json", *arguments).stdout)


def phases():
    with open("out/phases.csv", newline="") as file:
        return list(csv.DictReader(file))


def plugin(symbol):
    return f"--algorithms={library('functions')}:symbol={symbol}"


@pytest.mark.parametrize("name", ["openmpi", "mpich"])
def test_every_rank_is_timed_by_phase_activity_and_step(name):
    flags = ["--ranks=4", "--sizes=64K", "--algorithms=default,ref/rabenseifner", "--observe=false"]
    measure(*flags, f"--libraries={name}", "--phases")
    rows = [row for row in phases() if row["algorithm"] == "ref/rabenseifner"]
    assert [(row["rank"], row["phase"], row["activity"]) for row in rows] == [
        (rank, *stage)
        for rank in "0123"
        for stage in [
            ("reduce-scatter", "communication"),
            ("reduce-scatter", "reduction"),
            ("allgather", "communication"),
        ]
    ]
    assert all(float(row["median_us"]) > 0 and row["overhead"] for row in rows)
    steps = explain("--steps", "--algorithms=ref/*")
    sent = [r["step_bytes"] for r in steps if (r["rank"], r["activity"]) == (3, "communication")]
    assert sent == [32768, 16384, 16384, 32768]
    assert {row["bound_us"] > 0 for row in explain()} == {True}
    text = collscope("explain", "out", "--algorithms=ref/*").stdout
    assert all(word in text for word in ["reduce-scatter", "tracing cost", "The bound takes"])


def test_every_schedule_is_still_right_after_being_traced():
    flags = [f"--collectives={EIGHT},{REST}", "--algorithms=ref/*", "--in-place=false,true"]
    rows = measure(*flags, "--ranks=6", "--sizes=1000", "--phases")
    traced = {(row["collective"], row["algorithm"]) for row in phases()}
    assert traced == {(row["collective"], row["algorithm"]) for row in rows}
    assert len(traced) >= 105


def test_the_timeline_nests_each_rank_s_steps_in_phases_in_calls():
    measure(*TWO, "--sizes=8,64K", "--algorithms=ref/ring", "--phases")
    collscope("explain", "out")
    events = json.loads(Path("out/timeline.json").read_text())["traceEvents"]
    tracks = {e["args"]["name"]: e["tid"] for e in events if e["name"] == "thread_name"}
    assert list(tracks) == ["rank 0", "rank 1"]
    for track in tracks.values():
        calls, named, steps = (
            [
                (round(e["ts"] * 1e3), round((e["ts"] + e["dur"]) * 1e3))
                for e in events
                if (e["tid"], e.get("cat")) == (track, category)
            ]
            for category in ["call", "phase", "activity"]
        )
        assert len(calls) == 2
        assert calls[0][1] < calls[1][0]
        for inner, outer in [(steps, named), (named, calls)]:
            assert inner
            assert all(any(a <= c and d <= b for a, b in outer) for c, d in inner)


def test_a_plug_in_s_regions_are_timed_and_its_sleeping_rank_is_named():
    measure(*TWO, "--sizes=64", plugin("naps"), "--phases")
    marked = {(row["rank"], row["phase"], row["activity"]) for row in phases()}
    assert marked >= {
        (rank, *region) for rank in "01" for region in [("pack", "copy"), ("sum", "communication")]
    }
    assert explain()[0]["slow_ranks"].split()[0] == "1"


@pytest.mark.parametrize("sync", ["barrier", "window"])
def test_a_rank_delayed_on_purpose_is_named_with_its_host(sync):
    flags = ["--ranks=4", "--sizes=4K", "--algorithms=default,ref/ring", "--observe=false"]
    measure(*flags, "--phases", "--skew=2:50ms", f"--sync={sync}")
    assert [row["slow_ranks"].split()[0] for row in explain()] == ["2", "2"]
    host = execute("hostname").stdout.strip()
    assert f"rank 2 on {host} arrives" in collscope("explain", "out").stdout


def test_window_sync_corrects_a_clock_that_is_a_day_ahead():
    ahead = ["unshare", "--time", "--fork", "--monotonic=86400"]
    if lacks_privilege("--time"):
        pytest.skip(expected("making a time namespace needs root and Linux 5.6"))
    runner = [RUNNER, *QUICK, "--sync=window", "--cache=cold", "--sizes=4K", "--out=out"]
    execute(*MPIRUN, "-n", 1, *runner, ":", "-n", 1, *ahead, *runner)
    for row in summary():
        # Against the day, and not against the machine's speed.
        assert 0 < float(row["median_us"]) < 3600e6
        assert 0 < float(row["clock_error_us"]) < 3600e6
        assert int(row["late_starts"]) <= int(row["samples"])


def test_without_phases_there_is_no_pass_and_explain_says_so():
    measure(*TWO, "--sizes=64", "--algorithms=ref/ring")
    assert not Path("out/phases.csv").exists()
    assert "repeat it with --phases" in collscope("explain", "out").stdout
    assert "no phases" in collscope("explain", "out", "--steps", expect=2).stderr


def test_damaged_details_lose_only_the_phases():
    measure(*TWO, "--sizes=64", "--algorithms=ref/ring", "--phases")
    Path("out/launches/0001/details.jsonl").write_text('{"ranks": 1')
    assert "details.jsonl is damaged" in collscope("explain", "out").stdout
    assert explain()[0]["median_us"] > 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--skew=5:1ms"], "rank 5"),
        (["--cache=cold", "--sync=batch"], "would be cold"),
        (["--skew=1ms", "--sync=batch"], "would be skewed"),
        (["--settings=platform=torus"], "a setting of simulations"),
    ],
)
def test_contradictions_are_refused(flags, message):
    assert message in collscope("plan", *TWO, *flags, expect=2).stderr


def test_the_timeline_has_its_steps_whichever_launch_is_the_typical_one():
    names = "--algorithms=ref/ring,ref/rabenseifner,ref/bine_latency"
    flags = ["--ranks=2", "--sizes=64,4K", "--phases", "--launches=3", "--iterations=3"]
    collscope("run", *flags, names, "--out=out")
    collscope("explain", "out")
    events = json.loads(Path("out/timeline.json").read_text())["traceEvents"]
    kinds = "".join(event["cat"][0] for event in events if "cat" in event)
    assert kinds.count("cpa") == 12
