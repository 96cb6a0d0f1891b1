"""What a real allocation does to a run: slow algorithms, failed starts and network file systems."""

import json
import re
import subprocess
import time
from pathlib import Path

import pytest

from collscope import load
from programs import (
    COLLSCOPE,
    IS_SANITIZED,
    QUICK,
    collscope,
    environment,
    lacks_privilege,
    launcher_of,
    library,
    measure,
    summary,
)
from skips import expected

SMALL = ["--ranks=2", "--sizes=64", "--algorithms=default", "--observe=false"]


def failing_launcher(starts):
    """Variables for a launcher whose starts with those numbers fail, as a busy srun's do."""
    Path("mpirun").write_text(f"""#!/bin/bash
[ "$1" = --version ] || echo >> starts
case $(wc -l < starts) in {starts}) echo "Unable to create step" >&2; exit 1;; esac
exec {launcher_of("openmpi")} "$@"
""")
    Path("mpirun").chmod(0o755)
    Path("starts").touch()
    return {"COLLSCOPE_MPIRUN": Path("mpirun").absolute()}


def test_a_start_that_fails_twice_costs_no_case():
    flags = [*SMALL, "--launches=2", "--iterations=1", "--out=out"]
    done = collscope("run", *flags, env=failing_launcher("2|3"))
    assert "tried again (3 of 3)" in done.stderr
    assert (summary()[0]["status"], summary()[0]["launches"]) == ("ok", "2")


def test_a_start_that_always_fails_stops_the_run_and_blames_no_case():
    done = collscope("run", *SMALL, "--out=out", env=failing_launcher("[1-9]"), expect=3)
    assert "Unable to create step" in done.stderr
    assert (len(Path("starts").read_text()), summary()[0]["status"]) == (3, "pending")


@pytest.mark.parametrize("is_named", [False, True])
def test_an_algorithm_that_is_hopeless_at_one_size_is_skipped_at_the_next(is_named):
    slow = {"LD_PRELOAD": library("slow_calls"), "SLOW_BCAST_US": 300_000}
    flags = ["--ranks=2", "--collectives=bcast", "--sizes=64KiB,1MiB", "--observe=false"]
    names = f"ref/linear,{'mpi/binomial' if is_named else 'mpi/binomia?'}"
    # The delay is far above what a busy machine adds to the least of three samples.
    flags += [f"--algorithms={names}", "--launches=1", "--iterations=3", "--out=out"]
    *others, last = json.loads(collscope("run", *flags, "--json", env=slow).stdout)
    assert {row["status"] for row in others} == {"ok"}
    assert last["status"] == ("ok" if is_named else "skipped")
    if is_named:
        return
    least_ns = load("out").samples(algorithm="mpi/binomial", bytes=64 << 10)["time_ns"].min()
    number, unit = re.search(
        r"hopeless: a call is forecast at (\S+) (m?s)", last["reason"]
    ).groups()
    forecast_ns = float(number) * {"ms": 1e6, "s": 1e9}[unit]
    # The model's latency keeps the growth just below that of the bytes.
    assert 15 < forecast_ns / least_ns < 16


def test_later_launches_know_what_the_first_measured():
    slow = {"LD_PRELOAD": library("slow_calls"), "SLOW_ALLREDUCE_US": 20_000}
    collscope("run", *SMALL, "--launches=2", "--iterations=1", "--out=out", env=slow)
    first, second = (
        json.loads(path.read_text())["advice"][0][0]
        for path in sorted(Path("out").glob("launches/*/order.json"))
    )
    assert first < 1e4 < 2e7 <= second


def test_a_file_system_that_remembers_missing_files_and_has_no_locks():
    (row,) = measure(*SMALL, env={"LD_PRELOAD": library("network_file_system")})
    assert row["status"] == "ok"
    assert len(list(Path("out/launches").iterdir())) == 1


@pytest.mark.parametrize("locks", ["refused", "local"])
def test_two_jobs_keep_apart_without_the_kernel_s_locks(locks):
    variables = {"LD_PRELOAD": library("network_file_system"), "NO_LOCKS": locks}
    flags = [*SMALL, "--launches=1000", "--out=out"]
    # The first job gives its node another name.
    elsewhere = ["unshare", "--uts", "sh", "-c", 'hostname elsewhere && exec "$@"', "sh"]
    if locks == "local" and lacks_privilege("--uts"):
        pytest.skip(expected("naming a host needs root"))
    command = [*(elsewhere if locks == "local" else []), COLLSCOPE, "run", *flags]
    with subprocess.Popen(command, env=environment(variables), stderr=subprocess.DEVNULL) as first:
        try:
            while first.poll() is None and not Path("out/launches/0001").exists():
                time.sleep(0.05)
            refusal = collscope("resume", "out", env=variables, expect=3).stderr
        finally:
            first.terminate()
    assert f"process {first.pid} on " in refusal
    assert Path("out/locks/2x0").read_text() == ""


def test_the_lock_of_a_job_that_died_on_another_node_is_taken_over():
    collscope("run", *SMALL, *QUICK, "--out=out")
    Path("out/locks/2x0").write_text("1 on elsewhere, job 5\n12\n")
    collscope("resume", "out", "--launches=2")
    assert summary()[0]["launches"] == "2"


@pytest.mark.skipif(IS_SANITIZED, reason=expected("the sanitizer reserves more than the limit"))
def test_a_simulation_beyond_the_address_limit_names_it():
    command = f"ulimit -v 4000000; exec {COLLSCOPE} run --libraries simgrid --ranks 512 --out out"
    done = subprocess.run(["sh", "-c", command + " --sizes 8"], capture_output=True, text=True)
    assert "`ulimit -v` limits each process to 3.81 GiB" in done.stderr


def test_a_rehearsal_tries_each_library_setting_and_family():
    flags = ["--libraries=openmpi,mpich", "--ranks=4096", "--settings=single_copy=default,off"]
    flags += ["--collectives=allreduce,bcast", "--roots=100", "--json", "--out=out"]
    findings = json.loads(collscope("doctor", "--rehearse", *flags).stdout)
    sound = {it["subject"]: it["finding"] for it in findings if it["level"] == "ok"}
    assert len(sound) == 4
    assert all("default, mpi/*" in it and "ref/*, shm/*" in it for it in sound.values())
    assert "mpi/sm" in sound["openmpi single_copy=off"]


def test_a_rehearsal_finds_a_broken_function():
    flags = [f"--algorithms=default,{library('functions')}:symbol=crashes", "--out=out"]
    text = collscope("doctor", "--rehearse", *flags, expect=3).stdout
    assert "problem  openmpi: plugin/crashes" in text
    assert "add --rehearse" in collscope("doctor", "--sizes=8", expect=2).stderr


def test_a_launcher_that_is_down_is_not_taken_for_a_bad_setting():
    flags = [*SMALL, "--settings=binding=none", "--out=out"]
    collscope("run", *flags, env=failing_launcher("[1-9]"), expect=3)
    assert summary()[0]["status"] == "pending"
