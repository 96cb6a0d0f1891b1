"""Runs the built programs as a user would."""

import csv
import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

import sanitizers
from skips import expected

# Importing this module already starts a runner.
sanitizers.start_collecting()

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("COLLSCOPE_BUILD", ROOT / "build"))
COLLSCOPE = BUILD / "bin/collscope"
RUNNER = BUILD / "bin/collscope-runner"
IS_SANITIZED = "COLLSCOPE_SANITIZERS:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
# Hosts and loopback of our own, with no way out.
_NETWORK = """
ip link set lo up && ip link add v0 type veth peer name v1 && ip addr add 10.77.0.1/24 dev v0 &&
ip link set v0 up && ip link set v1 up && exec "$@"
"""
PRIVATE_NETWORK = ["unshare", "--net", "sh", "-c", _NETWORK, "sh"]
EIGHT = "allreduce,allgather,alltoall,bcast,gather,reduce,reduce_scatter,scatter"
REST = "barrier,scan,exscan,reduce_scatter_block,allgatherv,alltoallv,gatherv,scatterv"
# Whether to add the rank counts that cost minutes.
IS_THOROUGH = bool(os.environ.get("COLLSCOPE_THOROUGH"))
# For tests of results and not of times.
QUICK = ["--launches=1", "--iterations=1", "--time-per-case=1ns"]


def library(name):
    return BUILD / f"tests/lib{name}.so"


def shared_data(name):
    """Other people's files, which are not part of the project."""
    data = Path(os.environ.get("COLLSCOPE_TEST_DATA", "/nonexistent"))
    if not data.is_dir():
        pytest.skip(expected("COLLSCOPE_TEST_DATA does not name the data"))
    if not (data / name).exists():
        pytest.skip(f"{data} has no {name}")
    return data / name


def gpu_double():
    """The variables that put the double of CUDA and NCCL in the real libraries' place."""
    directory = BUILD / "tests/gpu/double"
    if not (directory / "libcollscope-gpu.so").exists():
        # scripts/setup does not install the toolkit.
        pytest.skip(expected("this build has no CUDA and NCCL", when=not shutil.which("nvcc")))
    return {"LD_LIBRARY_PATH": directory, "DOUBLE_FOR_TESTS_ONLY": "yes"}


def environment(extra=None):
    extra = {name: str(value) for name, value in (extra or {}).items()}
    if "LD_PRELOAD" in extra and "LD_PRELOAD" in os.environ:
        extra["LD_PRELOAD"] += ":" + os.environ["LD_PRELOAD"]
    return {
        **os.environ,
        # Yielding keeps a busy machine from slowing the tests; naming the pml halves start-up.
        "OMPI_MCA_mpi_yield_when_idle": "1",
        "OMPI_MCA_pml": "ob1",
        # OpenSHMEM's usual address lies in the sanitizer's own memory.
        **({"OMPI_MCA_sshmem_base_start_address": str(2**45)} if IS_SANITIZED else {}),
        **extra,
    }


def execute(*command, env=None, expect=0):
    done = subprocess.run(
        [str(word) for word in command],
        env=environment(env),
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert expect in (None, done.returncode), done.stdout[-4000:] + done.stderr[-4000:]
    return done


def collscope(*arguments, **options):
    return execute(COLLSCOPE, *arguments, **options)


@cache
def catalogue_of(name):
    return json.loads(execute(BUILD / f"bin/collscope-runner-{name}", "--catalogue").stdout)


def version_of(name):
    return catalogue_of(name)["library"]


def launcher_of(name):
    return catalogue_of(name)["launcher"]


MPIRUN = [launcher_of("openmpi"), "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]


def lacks_privilege(*namespaces):
    return execute("unshare", *namespaces, "true", expect=None).returncode != 0


def require_namespaces():
    if lacks_privilege("--net", "--mount"):
        pytest.skip(expected("making a namespace needs root"))
    done = execute(*PRIVATE_NETWORK, "true", expect=None)
    if done.returncode != 0:
        pytest.skip(f"a private network cannot be set up: {done.stderr}")


def by_hand(ranks, *arguments, **options):
    return execute(*MPIRUN, "-n", ranks, RUNNER, *arguments, **options)


def measure(*arguments, **options):
    """The rows of a quick run, which goes into out/."""
    rows = json.loads(collscope("run", *QUICK, "--json", "--out=out", *arguments, **options).stdout)
    assert rows, "a check of every row would pass on none"
    return rows


def launches(directory="out"):
    """The metadata of each launch that started, with its round; that of an untimed pass is 0."""
    return [
        json.loads(path.with_name("order.json").read_text()) | json.loads(path.read_text())
        for path in sorted(Path(directory).glob("launches/*/metadata.json"))
    ]


def summary(directory="out"):
    with open(Path(directory) / "summary.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows, "a check of every row would pass on none"
    return rows
