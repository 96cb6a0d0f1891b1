"""The rules of docs/architecture.md."""

import re

from programs import COLLSCOPE, ROOT, RUNNER, execute

BASE = {"core", "stats", "host", "schedule", "exchange", "results"}
USES = {
    "core": set(),
    "stats": set(),
    "host": {"core"},
    "schedule": {"core"},
    "exchange": {"core", "schedule"},
    "topology": {"core", "schedule"},
    "measure": {"core", "stats"},
    "results": {"core", "stats"},
    "archives": {"core"},
    "importers": {"core", "stats", "host", "results", "archives"},
    "analysis": {"core", "stats", "schedule", "results"},
    "experiment": BASE,
    "rules": {"core", "stats", "exchange"},
    "workload": {"core"},
    "traces": {"core", "host", "experiment", "workload", "archives"},
    "replay": BASE | {"experiment", "rules", "workload"},
    "tune": BASE | {"experiment", "rules", "workload"},
    "cli": BASE
    | {"experiment", "topology", "importers", "analysis", "rules", "tune", "workload"}
    | {"traces", "replay", "preload"},
    "runner": {"core", "host", "results", "measure", "experiment", "cpu", "mpi"}
    | {"rules", "workload", "replay", "conformance"},
    "preload": set(),
    "nccl_tuner": {"core"},
    "cpu": {"core"},
    "shm": {"core", "host", "measure", "cpu"},
    "offload": {"core", "schedule", "cpu"},
    "mpi": {"core", "host", "schedule", "exchange", "measure", "cpu", "shm", "offload"},
    "agent_api": {"core", "mpi"},
    "engine": {"core", "host", "schedule", "measure", "shm", "mpi", "rules", "workload", "preload"},
    "cuda": {"core", "measure"},
    "nccl": {"core", "schedule", "exchange", "measure", "cuda"},
    "simgrid": {"core", "host", "cpu", "mpi", "conformance"},
    "conformance": {"core", "rules"},
    "ucx_meter": set(),
}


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


def test_no_two_headers_define_a_type_of_the_same_name():
    """The linker would merge their functions without a word."""
    homes = {}
    for path in sources("src", "backends", "algorithms", "include"):
        text = path.read_text() if path.suffix == ".hpp" else ""
        space = re.findall(r"^namespace (\S+) {", text, re.MULTILINE)[:1]
        for name in re.findall(r"^(?:struct|class|enum class) (\w+)[^;<\n]*{", text, re.MULTILINE):
            assert homes.setdefault((*space, name), path) == path, name
    assert len(homes) > 300


def test_every_abort_first_lets_the_launcher_read_the_message():
    lines_before = {
        (path, line.strip())
        for path in sources("src", "backends")
        for line in re.findall(r"(.*)\n.*MPI_Abort\(", path.read_text())
    }
    assert {line for _, line in lines_before} == {"drain(stderr);"}, lines_before
