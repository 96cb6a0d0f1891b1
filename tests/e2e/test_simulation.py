"""Real SimGrid. Simulated times are exact, so these tests can assert on them."""

import json
from pathlib import Path

import pytest

from programs import BUILD, EIGHT, ROOT, collscope, launches, library, measure

pytestmark = pytest.mark.skipif(
    not (BUILD / "bin/collscope-runner-simgrid").exists(), reason="this build has no SimGrid"
)

# A message takes two links: 2 us, and then 1 ns for each byte.
PLATFORM = """<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="c" prefix="h" radical="0-3" suffix="" speed="1Gf" bw="1GBps" lat="1us">
    <prop id="reduce_gbs" value="RATE"/>
    <prop id="copy_gbs" value="4"/>
  </cluster>
</platform>
"""


def simulate(*flags, out="out", **options):
    done = collscope("run", "--libraries=simgrid", "--json", f"--out={out}", *flags, **options)
    return json.loads(done.stdout)


def own_platform(reduce_gbs=2):
    Path("mine.xml").write_text(PLATFORM.replace("RATE", str(reduce_gbs)))
    return "--settings=platform=mine.xml"


def explain(*arguments):
    return json.loads(collscope("explain", "out", "--json", *arguments).stdout)


def test_every_algorithm_is_right_on_every_shipped_platform_and_labelled_simulated():
    flags = [f"--collectives={EIGHT}", "--ranks=22", "--sizes=2000", "--roots=3"]
    rows = simulate(*flags, "--settings=platform=dragonfly,fattree,torus")
    assert len(rows) >= 3 * 77
    assert {(row["status"], row["simulated"], row["nodes"]) for row in rows} == {("ok", True, 22)}
    assert "imulated" in collscope("show", "out").stdout
    assert "imulated" in collscope("explain", "out").stdout


def test_times_follow_the_user_s_platform_and_the_phases_add_up():
    flags = ["--ranks=2", "--sizes=1MB", "--algorithms=ref/recursive_doubling", "--phases"]
    (row,) = simulate(*flags, own_platform())
    assert row["median_us"] == pytest.approx(2 + 1000 + 500, abs=0.1)
    (it,) = explain()
    assert (it["communication_us"], it["reduction_us"]) == pytest.approx((1002, 500), abs=0.1)
    assert it["bound_us"] == pytest.approx(1002, rel=0.001)
    assert it["slow_ranks"] == ""


def test_reductions_are_charged_in_the_default_too_and_copies_in_schedules():
    flags = ["--ranks=2", "--sizes=1MB", "--algorithms=default"]
    slow, fast = (simulate(*flags, own_platform(rate), out=rate)[0] for rate in (1, 2))
    assert slow["median_us"] - fast["median_us"] >= 249
    (alone,) = simulate("--ranks=1", "--sizes=1MB", "--algorithms=ref/ring", own_platform())
    assert alone["median_us"] == pytest.approx(250)


def test_the_delayed_rank_is_the_only_one_named():
    flags = ["--nodes=16", "--ranks-per-node=4", "--sizes=64K", "--phases", "--skew=37:100us"]
    simulate(*flags, "--algorithms=default,ref/ring,ref/bine_bandwidth")
    assert [(row["slow_ranks"], row["slow_hosts"]) for row in explain()] == [("37", "n9")] * 3


def test_a_deadlock_is_an_error_and_the_other_cases_go_on():
    algorithms = f"--algorithms=ref/ring,{library('broken_algorithms')},-ref/too_few*"
    rows = simulate("--ranks=4", "--sizes=1M", algorithms, "--seed=1", expect=1)
    assert {row["algorithm"]: row["status"] for row in rows} == {
        "ref/ring": "ok",
        "ref/deadlocks": "error",
        "ref/forgets": "wrong",
    }
    assert "deadlock" in next(row["reason"] for row in rows if row["status"] == "error")


def test_a_run_is_not_resumed_on_another_platform():
    simulate("--ranks=2", "--sizes=8", "--algorithms=default", own_platform(2))
    collscope("resume", "out")
    own_platform(3)
    assert "mine.xml has changed" in collscope("resume", "out", expect=2).stderr


def test_real_and_simulated_cases_share_a_run():
    flags = ["--ranks=2", "--sizes=8", "--algorithms=ref/ring", "--settings=platform=default,torus"]
    rows = measure("--libraries=openmpi,simgrid", *flags)
    assert [row["simulated"] for row in rows if row["status"] == "ok"] == [False, True, True]


def test_a_thousand_ranks():
    rows = simulate("--ranks=1024", "--sizes=1K", "--algorithms=default,ref/bine_bandwidth")
    assert [(row["status"], row["nodes"]) for row in rows] == [("ok", 1024)] * 2


def test_traffic_knows_the_simulated_network():
    flags = ["--collectives=bcast", "--ranks=64", "--sizes=1000", "--settings=platform=fattree"]
    simulate(*flags, "--algorithms=ref/binomial_doubling,ref/binomial_halving")
    rows = json.loads(collscope("traffic", "out", "--json").stdout)
    assert [row["global_bytes"] for row in rows] == [48000, 3000]
    assert launches()[0]["ranks"][17]["switch_path"] == "top.leaf1.n17"


def test_distance_halving_beats_doubling_in_the_shipped_experiment():
    experiment = ROOT / "configs/experiments/bcast-distance.json"
    rows = simulate(experiment, "--sizes=1M", "--algorithms=ref/binomial_*ing")
    times = {(row["settings"], row["algorithm"]): row["median_us"] for row in rows}
    for platform in ["platform=dragonfly", "platform=fattree", "platform=torus"]:
        assert times[platform, "ref/binomial_halving"] < times[platform, "ref/binomial_doubling"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--settings=platform=dragonfli"], "dragonfly"),
        (["--settings=platform=broken.xml"], "broken.xml"),
        (["--settings=platform=mine.xml", "--ranks=5"], "has 4 hosts, and 5 ranks need 5"),
        (["--algorithms=mpi/ring"], "a simulation has no mpi/*"),
        (["--settings=platform=units.xml"], 'units.xml: reduce_gbs is "2GBps"'),
    ],
)
def test_bad_input_runs_nothing(flags, message):
    own_platform()
    Path("broken.xml").write_text(PLATFORM[:200])
    Path("units.xml").write_text(PLATFORM.replace("RATE", "2GBps"))
    assert message in collscope("run", "--libraries=simgrid", "--out=out", *flags, expect=2).stderr
    assert not Path("out").exists()
