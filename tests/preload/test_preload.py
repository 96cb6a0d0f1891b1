"""Unmodified programs under `collscope exec` and `record`, on real Open MPI and MPICH."""

import json
import shutil
from pathlib import Path

import pytest

from programs import COLLSCOPE, collscope, execute, launcher_of, library, version_of
from tunings import NINE, application, launch, replaced, rule, run_tuned, tune_all, write_table

FORTRAN = """
program sums
  use {module}
  implicit none
  integer :: error
  double precision :: values(100) = 1.5d0
  call MPI_Init(error)
  call MPI_Allreduce(MPI_IN_PLACE, values, 100, MPI_DOUBLE_PRECISION, MPI_SUM, &
                     MPI_COMM_WORLD, error)
  if (any(values /= 3d0)) stop 1
  call MPI_Finalize(error)
end program
"""
both = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])


@pytest.mark.parametrize(("mpi", "ranks"), [("openmpi", 3), ("openmpi", 4), ("mpich", 2)])
@pytest.mark.parametrize("family", ["shm", "ref"])
def test_awkward_calls_stay_correct(mpi, ranks, family):
    tune_all(mpi, family, {2, ranks})
    report = run_tuned(mpi, ranks, "types", "ops", "inter", "messages", "bits", "sizes")
    assert set(replaced(report)) == set(NINE)
    assert "passed through" in report


@both
def test_threads_and_thousands_of_communicators(mpi):
    tune_all(mpi, "shm")
    assert replaced(run_tuned(mpi, 2, "threads"))["allreduce"] == 3 * 201
    # MPI_COMM_WORLD and 31 other communicators are tuned at a time.
    assert replaced(run_tuned(mpi, 2, "churn")) == {"allreduce": 1000 * 40 + 2000 * 2 + 31 * 40}
    assert not list(Path("/dev/shm").glob("collscope*"))


def test_bits_may_differ_between_ranks_only_on_request():
    write_table([rule("allreduce", 8, "ref/bine_latency")])
    assert replaced(run_tuned("openmpi", 8, "bits")) == {}
    command = [*launch("openmpi", 8), application("openmpi"), "any_bits"]
    done = collscope("exec", "--tuning=tuning", "--any-bits", "--", *command)
    assert "bits differ" in done.stderr


def test_a_program_that_could_pass_gpu_buffers_is_left_alone():
    write_table([rule("allreduce", 2, "shm/auto")])
    variables = {"LD_PRELOAD": library("pretend_cuda")}
    report = run_tuned("openmpi", 2, "bits", env=variables)
    assert (replaced(report), report.count("--host-buffers")) == ({}, 1)
    report = run_tuned("openmpi", 2, "bits", flags=["--host-buffers"], env=variables)
    assert replaced(report) == {"allreduce": 1}


@both
@pytest.mark.parametrize("module", ["mpi", "mpi_f08"])
def test_fortran_callers_are_covered(mpi, module):
    compiler = launcher_of(mpi).replace("mpirun", "mpif90")
    Path("sums.f90").write_text(FORTRAN.format(module=module))
    if not shutil.which(compiler) or execute(compiler, "--version", expect=None).returncode:
        pytest.skip("there is no Fortran compiler")
    execute(compiler, "sums.f90", "-o", "sums")
    write_table([rule("allreduce", 2, "shm/auto")], mpi)
    done = collscope("exec", "--tuning=tuning", "--report", "--", *launch(mpi, 2), "./sums")
    assert replaced(done.stderr) == {"allreduce": 1}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"library": "Open MPI 3.1.6"}, "was tuned for Open MPI 3.1.6"),
        ({"format": 99}, "upgrade"),
        ({"variables": {"LD_AUDIT": "x"}}, "no library's variable"),
        ({"file_variables": {"OMPI_MCA_f": "f"}, "checksums": {"f": "0"}}, "is missing"),
        ({"rules": [rule("allreduce", 2, "ref/nothing")]}, "ref/nothing"),
        ({"rules": [rule("allreduce", 2, "ref/ring")] * 2}, "overlap"),
        (None, "table.json"),
    ],
)
@pytest.mark.parametrize("inside", [False, True])
def test_an_unfit_table_gives_one_warning_and_the_defaults(change, cause, inside):
    write_table(**{"rules": [rule("allreduce", 2, "shm/auto")]} | (change or {}))
    if change is None:
        Path("tuning/table.json").write_text(Path("tuning/table.json").read_text()[:-20])
    ours = [COLLSCOPE, "exec", "--tuning=tuning", "--report", "--"]
    start = launch("openmpi", 2)
    done = execute(*(start + ours if inside else ours + start), application("openmpi"), "bits")
    assert (done.stdout, done.stderr.count("warning")) == ("bits passed\n", 1)
    assert cause in done.stderr
    assert replaced(done.stderr) == {}


def test_ranks_with_different_tables_keep_the_defaults():
    write_table([rule("allreduce", 2, "ref/ring")])
    Path("tuning").rename("other")
    write_table([rule("allreduce", 2, "shm/auto")])
    first, second = (
        [COLLSCOPE, "exec", f"--tuning={it}", "--", application("openmpi"), "bits"]
        for it in ["tuning", "other"]
    )
    done = execute(*launch("openmpi", 1), *first, ":", "-n", 1, *second)
    assert (done.stdout, done.stderr.count("different tables")) == ("bits passed\n", 1)


def test_a_table_of_one_library_does_not_steer_the_other():
    write_table([rule("allreduce", 2, "shm/auto")], "openmpi")
    assert run_tuned("mpich", 2, "bits").count(f"runs on {version_of('mpich')}") == 1


@pytest.mark.parametrize(("mpi", "ranks"), [("openmpi", 4), ("mpich", 2)])
def test_a_recording_holds_sizes_groups_times_and_gaps(mpi, ranks):
    command = ["--", *launch(mpi, ranks), application(mpi), "solver"]
    collscope("record", "--out=app.jsonl", *command)
    header, *lines, end = map(json.loads, Path("app.jsonl").read_text().splitlines())
    assert (header["ranks"], header["library"], end) == (ranks, version_of(mpi), {"end": True})
    assert [line["rank"] for line in lines if "rank" in line] == list(range(ranks))
    assert {line["members"] for line in lines if "members" in line} == (
        {"0:3", "0:1", "2:3"} if ranks == 4 else {"0:1"}
    )
    calls = [(it["call"], it["bytes"], it.get("blocking", True)) for it in lines if "call" in it]
    start = ("bcast", 800, False)
    assert calls == [start, ("allreduce", 8, True), start, ("allreduce", 4096, True)] * 5 * ranks
    waits = [line for line in lines if "wait" in line]
    assert [line["wait"] for line in waits] == list(range(0, 20, 2)) * ranks
    assert all(line["gap_ns"] > 0 and line["time_ns"] > 0 for line in waits)
    assert "exists" in collscope("record", "--out=app.jsonl", *command, expect=2).stderr


def test_recording_a_program_without_mpi_says_so():
    assert "nothing was recorded" in collscope("record", "--out=a", "--", "true", expect=3).stderr
    assert "cannot find" in collscope("record", "--out=a", "--", "./none", expect=2).stderr
