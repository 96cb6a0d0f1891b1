"""`collscope calibrate`, and the settings of a simulated machine, on real SimGrid."""

import json
from pathlib import Path
from statistics import median

import pytest

from programs import BUILD, ROOT, collscope, launches, shared_data

pytestmark = pytest.mark.skipif(
    not (BUILD / "bin/collscope-runner-simgrid").exists(), reason="this build has no SimGrid"
)

# Messages above 16 KiB have three times the latency, and twice the bandwidth.
HIDDEN = """<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <config>
    <prop id="smpi/lat-factor" value="0:1;16384:3"/>
    <prop id="smpi/bw-factor" value="0:1;16384:2"/>
    <prop id="smpi/async-small-thresh" value="16385"/>
    <prop id="smpi/os" value="0:4e-7:0"/>
    <prop id="smpi/ois" value="0:4e-7:0"/>
  </config>
  <cluster id="c" topology="FAT_TREE" topo_parameters="2;16,${leaves};1,4;1,1" prefix="n" suffix=""
           radical="${hosts}" speed="1Gf" bw="3GBps" lat="900ns" sharing_policy="SPLITDUPLEX">
    <prop id="reduce_gbs" value="2"/>
  </cluster>
</platform>
"""
SURVEY = ["--collectives=allreduce,allgather"]
SURVEY += ["--algorithms=ref/recursive_doubling,ref/rabenseifner,ref/ring"]
ONE_CALL = ["--algorithms=ref/recursive_doubling", "--sizes=1M"]


def simulated(out, *flags, **options):
    done = collscope("run", "--libraries=simgrid", "--json", f"--out={out}", *flags, **options)
    return done.stderr if done.returncode else [it["median_us"] for it in json.loads(done.stdout)]


def test_a_calibrated_platform_predicts_another_node_count():
    Path("hidden.xml").write_text(HIDDEN)
    simulated(
        "seen", *SURVEY, "--ranks=4,32", "--sizes=256:1M:x4", "--settings=platform=hidden.xml"
    )
    text = collscope("calibrate", "seen", "--out=fitted.xml").stdout
    assert "16 nodes and 4 uplinks" in text
    assert "With each node count left out" in text
    truth, fitted, shipped = (
        simulated(
            name[:6], *SURVEY, "--ranks=64", "--sizes=1K:256K:x16", f"--settings=platform={name}"
        )
        for name in ["hidden.xml", "fitted.xml", "fattree"]
    )

    def factors(times):
        return [max(a / b, b / a) for a, b in zip(times, truth, strict=True)]

    assert median(factors(fitted)) < 1.05
    assert max(factors(fitted)) < 1.3
    assert median(factors(shipped)) > 2
    collscope("calibrate", "seen", "--out=fitted.xml")
    assert (
        "never overwritten" in collscope("calibrate", "seen", "--out=hidden.xml", expect=2).stderr
    )


def test_an_imported_run_is_calibrated_with_its_sizes_left_out():
    collscope("import", shared_data("pico/leonardo/2025_03_19___20_04_47.tar.gz"), "--out=run")
    rows = json.loads(collscope("calibrate", "run", "--out=fitted.xml", "--json").stdout)
    assert median(it["held_out_factor"] for it in rows) < 1.5
    assert any(it["held_out_us"] != it["fitted_us"] for it in rows)


def test_runs_with_other_settings_are_not_pooled():
    for out, rate in [("slow", "1GB/s"), ("fast", "9GB/s")]:
        simulated(out, *SURVEY, "--ranks=4", "--sizes=256:64K:x4", f"--settings=bandwidth={rate}")
    alone = collscope("calibrate", "slow", "--out=fitted.xml", "--json")
    both = collscope("calibrate", "slow", "fast", "--out=fitted.xml", "--json")
    assert both.stdout == alone.stdout
    assert "not used: another library or other settings" in both.stderr


def test_imports_of_two_machines_are_not_pooled():
    for name in ["leonardo/2025_03_19___20_04_47", "lumi/2025_03_28___00_20_34"]:
        collscope("import", shared_data(f"pico/{name}.tar.gz"), f"--out={Path(name).parent}")
    alone = collscope("calibrate", "leonardo", "--out=fitted.xml", "--json")
    both = collscope("calibrate", "leonardo", "lumi", "--out=fitted.xml", "--json")
    assert both.stdout == alone.stdout
    assert "not used: another library or other settings" in both.stderr


def test_too_few_measurements_are_refused_with_what_to_measure():
    done = collscope("calibrate", ROOT / "tests/formats/v1/run", "--out=fitted.xml", expect=2)
    assert "too few measurements" in done.stderr
    assert "collscope run --nodes" in done.stderr
    assert not Path("fitted.xml").exists()


def test_bandwidth_and_latency_are_settings():
    flags = ["--collectives=bcast", "--algorithms=ref/linear", "--sizes=1000000", "--ranks=2"]
    settings = "--settings=platform=fattree;bandwidth=1GB/s,4 Gbit/s;latency=1us,11 us"
    assert simulated("out", *flags, settings) == pytest.approx([1002, 1022, 2002, 2022], abs=0.1)
    assert "12.5GB/s" in simulated("bad", *flags, "--settings=bandwidth=100G", expect=2)
    assert "simulations" in collscope("plan", "--settings=latency=1us", expect=2).stderr


def test_one_machine_serves_all_rank_counts():
    simulated("out", *ONE_CALL, "--ranks=4,40", "--settings=machine_nodes=256")
    assert len({it["platform"]["xml"] for it in launches()}) == 1
    assert "enlarge" in simulated("bad", "--ranks=64", "--settings=machine_nodes=8", expect=2)


def test_a_job_takes_a_scattered_placement_from_text_or_from_a_run():
    flags = [*ONE_CALL, "--ranks=8", "--settings=platform=fattree"]
    scattered = simulated("out", *flags, "--settings=placement=7x3 2x1 7x1 9x3")
    leaves = [it["switch_path"].split(".")[1] for it in launches()[0]["ranks"]]
    assert leaves == ["leaf0"] * 3 + ["leaf1", "leaf0"] + ["leaf2"] * 3
    assert scattered == simulated("again", *flags, "--settings=placement=out")
    assert scattered > simulated("packed", *flags)
    assert "has 2 nodes" in simulated("bad", *flags, "--settings=placement=1x2", expect=2)


def test_short_and_long_messages_between_two_ranks_do_not_deadlock():
    Path("eager.xml").write_text(HIDDEN.replace("16385", "4097"))
    flags = ["--collectives=allgather", "--algorithms=ref/bine_two_transmissions", "--sizes=64K"]
    assert simulated("out", *flags, "--ranks=32", "--settings=platform=eager.xml")[0] > 0
