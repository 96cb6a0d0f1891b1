"""A recording's profile, `collscope trial`, and `collscope tune -- COMMAND`."""

import csv
import json
from pathlib import Path

import pytest

from programs import BUILD, COLLSCOPE, ROOT, collscope, execute, library
from seeded import BRIEF
from tunings import application, launch, read_table, rule, write_table
from workloads import call, write_workload

pytestmark = pytest.mark.one_core

SLOWED = {"LD_PRELOAD": library("faulty_rule"), "SLOW_ALLREDUCE": 1}
# It notes each run, with whether it was tuned and what it read.
PROBE = 'echo "${COLLSCOPE_TUNING:+tuned} $(cat)" >> runs'


def write_recording(events):
    path = Path(write_workload(events))
    path.write_text(path.read_text().replace('"written"', '"record"'))
    return path


def test_a_profile_says_first_that_there_is_little_to_gain():
    path = write_recording([call("allreduce", 8, gap_us=96, time_ns=4000)] * 10)
    assert collscope("explain", path).stdout.startswith("Tuning can gain little")
    profile = json.loads(collscope("explain", path, "--json").stdout)
    assert profile["run_s"] == pytest.approx(1e-3)
    assert profile["collective_share"] == pytest.approx(0.04)
    assert profile["best_speedup"] == pytest.approx(1 / 0.96)
    assert profile["point_to_point_share"] is None


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_a_recording_has_the_time_of_point_to_point_calls(mpi):
    collscope("record", "--out=app", "--", *launch(mpi, 2), application(mpi), "messages")
    profile = json.loads(collscope("explain", "app", "--json").stdout)
    parts = [profile[f"{it}_share"] for it in ["collective", "point_to_point", "rest"]]
    assert min(parts) > 0
    assert sum(parts) == pytest.approx(1)


def test_only_a_recording_has_a_profile():
    assert "collscope record" in collscope("explain", write_workload([]), expect=2).stderr


def test_a_version_1_recording_has_a_profile():
    old = ROOT / "tests/formats/v1/workload.jsonl"
    assert "the rest, with point-to-point calls" in collscope("explain", old).stdout


def test_a_workloads_tuning_times_only_the_sizes_that_matter():
    events = [call("allreduce", size, datatype="float64", time_ns=10**6) for size in [8, 40000]]
    path = write_recording(
        [*events, call("allreduce", 900, time_ns=9), call("bcast", 8, time_ns=9)]
    )
    collscope(
        "tune", f"--workload={path}", "--algorithms=shm/flat", *BRIEF, "--out=out", env=SLOWED
    )
    cases = json.loads(Path("out/manifest.json").read_text())["cases"]
    assert [it["algorithm"] for it in cases if it["collective"] == "bcast"] == ["default"]
    assert "estimated" in collscope("replay", path, "--tuning=out", "--from=out").stdout
    cases = [it for it in cases if it["collective"] != "bcast"]
    assert {(it["collective"], it["count"]) for it in cases} == {
        ("allreduce", 1),
        ("allreduce", 5000),
    }
    spans = [(it["from_bytes"], it["to_bytes"]) for it in read_table()["rules"]]
    assert spans == [(0, 8), (40000, 40000)]


def trial(*arguments, **options):
    write_table([rule("allreduce", 2, "shm/auto")])
    return collscope("trial", "--tuning=tuning", *arguments, **options)


def test_a_trial_alternates_and_gives_every_run_its_input():
    write_table([])
    Path("input").write_text("data")
    command = f"{COLLSCOPE} trial --tuning=tuning --pairs=2 --csv --out=kept -- sh -c '{PROBE}'"
    done = execute("sh", "-c", f"{command} < input", expect=4)
    assert Path("runs").read_text().split("\n") == [
        f"{it} data" for it in ["", "tuned", "", "", "tuned"]
    ] + [""]
    (row,) = csv.DictReader(done.stdout.splitlines())
    assert (row["verdict"], row["speedup_low"], row["pairs"]) == ("inconclusive", "", "2")
    assert len(list(Path("kept").glob("*.log"))) == 5


@pytest.mark.parametrize(
    ("script", "code", "when"),
    [
        ("echo no mesh; exit 7", 2, "without any"),
        ('echo no mesh; [ -z "$COLLSCOPE_TUNING" ]', 1, "under the"),
    ],
)
def test_a_failing_command_ends_a_trial_with_its_own_output(script, code, when):
    done = trial("--", "sh", "-c", script, expect=code)
    assert f"failed {when} tuning" in done.stderr
    assert done.stderr.endswith("no mesh\n")
    assert not done.stdout


def test_a_trial_refuses_a_tuning_that_does_not_reach_the_program():
    done = trial("--", *launch("mpich", 2), application("mpich"), "bits", expect=2)
    assert "does not reach this program" in done.stderr


def test_a_trial_sees_that_warning_before_any_amount_of_output():
    job = [*launch("mpich", 2), application("mpich"), "bits"]
    done = trial("--pairs=1", "--", "sh", "-c", '"$@"; seq 100000', "sh", *job, expect=2)
    assert "does not reach this program" in done.stderr


def test_a_program_is_recorded_tuned_for_its_own_library_and_tried():
    command = [*launch("mpich", 2), application("mpich"), "bits"]
    flags = ["--algorithms=shm/flat", *BRIEF, "--margin=0", "--pairs=1", "--json", "--out=out"]
    done = collscope("tune", *flags, "--", *command, expect=None)
    assert json.loads(done.stdout)[0]["verdict"] in ["inconclusive", "no_rules"], done.stderr
    assert read_table()["family"] == "mpich"
    assert json.loads(collscope("explain", "out/recording.jsonl", "--json").stdout)["calls"]
    assert [it.name for it in Path().iterdir()] == ["out"]


def test_a_program_on_another_library_is_not_tuned_for():
    command = [*launch("mpich", 2), application("mpich"), "bits"]
    flags = ["--libraries=openmpi", "--margin=0", "--out=out"]
    assert "would not reach it" in collscope("tune", *flags, "--", *command, expect=2).stderr
    assert sorted(it.name for it in Path("out").iterdir()) == ["recording.jsonl", "recording.log"]


def test_a_program_with_little_to_gain_is_only_recorded():
    command = [*launch("openmpi", 2), BUILD / "tests/bare_loop"]  # It only starts and ends MPI.
    done = collscope("tune", "--out=out", "--", *command)
    assert "Nothing is tuned" in done.stdout
    assert sorted(it.name for it in Path("out").iterdir()) == ["recording.jsonl", "recording.log"]


def test_a_command_that_fails_leaves_no_tuning_behind():
    done = collscope("tune", "--out=out", "--", "sh", "-c", "echo no mesh; exit 7", expect=2)
    assert "no mesh" in done.stderr
    assert not list(Path().iterdir())
