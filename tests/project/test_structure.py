"""The rules of docs/architecture.md."""

import re

from programs import COLLSCOPE, ROOT, RUNNER, execute

USES = {
    "core": set(),
    "offload": {"core", "schedule", "cpu"},
    "agent_api": {"mpi"},
    "exchange": {"core", "schedule"},
    "traces": {"core", "host", "results", "experiment", "workload"},
    "replay": {"core", "stats", "host", "schedule", "exchange", "results", "experiment"}
    | {"rules", "workload"},
    "stats": set(),
    "host": {"core"},
    "schedule": {"core"},
    "measure": {"core", "stats"},
    "results": {"core", "stats"},
    "experiment": {"core", "stats", "host", "schedule", "results"},
    "importers": {"core", "stats", "host", "results"},
    "analysis": {"core", "stats", "results"},
    "topology": {"core", "schedule"},
    "cli": {"core", "stats", "host", "schedule", "results", "experiment", "topology"}
    | {"importers", "analysis", "rules", "tune", "workload", "preload"},
    "rules": {"core", "stats", "results"},
    "workload": {"core", "results"},
    "tune": {"core", "stats", "host", "schedule", "results", "experiment", "rules", "workload"},
    "preload": set(),
    "nccl_tuner": {"core"},
    "engine": {"core", "host", "schedule", "measure", "shm", "mpi", "rules", "workload", "preload"},
    "runner": {"core", "host", "results", "measure", "experiment", "cpu", "mpi"},
    "cpu": {"core"},
    "shm": {"core", "host", "measure", "cpu"},
    "mpi": {"core", "host", "schedule", "measure", "cpu", "shm"},
    "cuda": {"core", "measure"},
    "nccl": {"core", "schedule", "measure", "cuda"},
    "simgrid": {"core", "host", "cpu", "mpi"},
    "ucx_meter": set(),
}


# The rooms that load or write users' algorithm files, and those that replay.
for room in ["experiment", "cli", "rules", "tune", "mpi", "nccl"]:
    USES[room].add("exchange")
USES["mpi"].add("offload")
USES["cli"] |= {"traces", "replay"}
USES["runner"] |= {"rules", "workload", "replay"}


def sources(*directories):
    found = [path for name in directories for path in (ROOT / name).rglob("*.[ch]pp")]
    assert found
    return found


def test_arrows_point_one_way():
    for path in sources("src", "backends", "algorithms", "include"):
        top, room = path.relative_to(ROOT).parts[:2]
        allowed = USES[room] | {room} if top in ("src", "backends") else set()
        assert set(re.findall(r'#include "(\w+)/', path.read_text())) <= allowed, path


def test_mpi_and_cuda_stay_in_their_backends_and_out_of_the_front_end():
    outside = sources("src", "algorithms", "include")
    assert [p for p in outside if re.search(r"<(mpi|nccl|cuda\w*)\.h>", p.read_text())] == []
    assert "libmpi" not in execute("ldd", COLLSCOPE).stdout
    assert not re.search("libcuda|libnccl", execute("ldd", RUNNER).stdout)
