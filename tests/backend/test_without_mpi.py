"""The runner and the portable back ends need no MPI, and neither does the build."""

import json
import re
from pathlib import Path

from programs import BUILD, ROOT, execute, summary

THREADS = BUILD / "tests/collscope-runner-threads"


def test_a_runner_without_mpi_runs_schedules_and_shared_memory():
    assert "libmpi" not in execute("ldd", THREADS).stdout
    flags = ["--collectives=allreduce", "--sizes=12,3KiB", "--iterations=2", "--out=out"]
    names = ["ref/ring", "ref/ring@overlap", "ref/bine_latency", "shm/flat"]
    modes = "--modes=blocking,nonblocking"
    execute(THREADS, *flags, modes, "--algorithms=" + ",".join(names), env={"THREAD_RANKS": "3"})
    done = {(row["algorithm"], row["mode"]) for row in summary("out") if row["status"] == "ok"}
    assert done == {(name, "blocking") for name in names} | {
        ("ref/ring", "nonblocking"),
        ("ref/bine_latency", "nonblocking"),
        ("shm/flat", "nonblocking"),
    }
    assert {row["ranks"] for row in summary("out")} == {"3"}


def test_the_project_configures_where_no_mpi_is_found():
    options = ["-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON", "-DCOLLSCOPE_GPU=OFF", "-DCOLLSCOPE_TESTS=ON"]
    done = execute("cmake", "-S", ROOT, "-B", "bare", "-G", "Ninja", *options)
    assert "Building without MPI" in done.stderr
    units = json.loads(Path("bare/compile_commands.json").read_text())
    commands = "\n".join(unit["command"] for unit in units)
    assert "runner.dir" in commands
    assert not re.search("openmpi|mpich", commands + Path("bare/build.ninja").read_text())
