"""Decision tables made to order, and programs run under them."""

import json
import re
from pathlib import Path

from programs import BUILD, EIGHT, MPIRUN, collscope, launcher_of, version_of

NINE = [*EIGHT.split(","), "barrier"]
PRIVATE_COUNTS = ["alltoallv", "gatherv", "scatterv"]
SPLIT = [*NINE, "scan", "exscan", "reduce_scatter_block"]
SPLIT.remove("reduce_scatter")
REFERENCE = {
    "allreduce": "ref/bine_bandwidth",
    "allgather": "ref/bruck",
    "alltoall": "ref/bine",
    "bcast": "ref/bine_bandwidth",
    "gather": "ref/bine",
    "reduce": "ref/bine_bandwidth",
    "reduce_scatter": "ref/ring",
    "scatter": "ref/binomial",
    "barrier": "ref/dissemination",
}


def rule(collective, ranks, algorithm, low=0, high=None, **more):
    layer = "library" if algorithm.startswith(("mpi/", "nccl/")) else "preload"
    series = {"collective": collective, "ranks": ranks, "nodes": 0, "memory": "host"}
    sizes = {"from_bytes": low, "to_bytes": high}
    return series | sizes | {"algorithm": algorithm, "layer": layer} | more


def write_table(rules, mpi="openmpi", **more):
    table = {"format": 1, "library": version_of(mpi), "family": mpi, "standing": "confirmed"}
    Path("tuning").mkdir(exist_ok=True)
    Path("tuning/table.json").write_text(json.dumps(table | {"rules": rules} | more))


def tune_all(mpi, family, ranks=(2,), high=None):
    """A table that replaces all nine collectives by `shm` or `ref` algorithms."""
    names = REFERENCE if family == "ref" else dict.fromkeys(NINE, "shm/auto")
    write_table([rule(it, count, names[it], high=high) for it in NINE for count in ranks], mpi)


def read_table(run="out"):
    return json.loads(Path(run, "tuning/table.json").read_text())


def launch(mpi, ranks):
    return [*(MPIRUN if mpi == "openmpi" else [launcher_of(mpi)]), "-n", ranks]


def application(mpi):
    return BUILD / f"tests/application-{mpi}"


def case(name, mpi):
    """A program of tests/preload/cases."""
    return BUILD / f"tests/{name}-{mpi}"


def under_tuning(*command, **options):
    return collscope("exec", "--tuning=tuning", "--report", "--", *command, **options)


def replaced(report):
    found = re.findall(r"^  (\w+), .*: (\d+) calls? by", report, re.MULTILINE)
    return {collective: int(calls) for collective, calls in found if int(calls) > 0}


def run_tuned(mpi, ranks, *parts, flags=(), **options):
    """The parts of tests/preload/application.cpp under ./tuning; all must pass."""
    command = [*launch(mpi, ranks), application(mpi), *parts]
    done = collscope("exec", "--tuning=tuning", "--report", *flags, "--", *command, **options)
    assert [line for line in done.stdout.splitlines() if "passed" in line] == [
        f"{part} passed" for part in parts
    ]
    return done.stderr


def invent_times(time_of, run="out"):
    """Replaces each measured median by `time_of(case)`: nanoseconds, or a status."""
    cases = json.loads(Path(run, "manifest.json").read_text())["cases"]
    for index in Path(run).glob("launches/*/index.jsonl"):
        lines = [json.loads(line) for line in index.read_text().splitlines()]
        for line in lines:
            if "median_ns" in line:
                value = time_of(cases[line["case"]])
                line["status" if isinstance(value, str) else "median_ns"] = value
        index.write_text("".join(json.dumps(line) + "\n" for line in lines))
