"""shm/* against the libraries and the machine's limits, the reduction kernels, and @overlap."""

import argparse
import json
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from instruments import BUILD, ROOT, SIZES, TWO_RANKS, output_of, survey

_COLLECTIVES = """allreduce allgather alltoall bcast gather reduce reduce_scatter scatter
    reduce_scatter_block scan exscan allgatherv alltoallv gatherv scatterv""".split()
_OURS = "shm/auto"

Rows = list[dict[str, Any]]


def _peers() -> Iterator[tuple[Path, str]]:
    """Each build that has a library to compare with, and that library's name."""
    yield BUILD, "openmpi"
    for script, names in [("newer", ["openmpi", "mpich"]), ("vendor", ["mvapich", "intelmpi"])]:
        build = ROOT / f"build-{script}-mpi"
        if not (build / "bin/collscope").exists():
            print(f"  (scripts/test-{script}-mpi adds {' and '.join(names)})")
            continue
        targets = ["collscope", *(f"collscope-runner-{name}" for name in names)]
        output_of("cmake", "--build", build, "--target", *targets)
        yield from ((build, name) for name in names)


def _timed_rows(build: Path, library: str, *flags: str) -> Rows:
    """Some of a library's own algorithms fail, and are then no rivals."""
    command = [str(build / "bin/collscope"), "run", f"--libraries={library}", "--ranks=2", *flags]
    command += ["--cache=written", "--observe=false", "--time-per-case=4ms", "--json"]
    intel = build / "intelmpi"
    variables = {"I_MPI_ROOT": intel, "I_MPI_FABRICS": "shm", "FI_PROVIDER_PATH": intel / "lib"}
    environment = os.environ | {k: str(v) for k, v in variables.items() if library == "intelmpi"}
    with tempfile.TemporaryDirectory() as out:
        done = subprocess.run([*command, "--out", out], capture_output=True, env=environment)
    rows = json.loads(done.stdout)
    if any(row["algorithm"] == _OURS and row["status"] != "ok" for row in rows):
        raise SystemExit(f"{_OURS} failed on {library}")
    return [row for row in rows if row["status"] == "ok"]


def _ranked(rows: Rows, collective: str, size: int) -> Rows:
    chosen = [row for row in rows if (row["collective"], row["bytes"]) == (collective, size)]
    return sorted(chosen, key=lambda row: row["median_us"])


def _gains_on(build: Path, library: str) -> dict[str, list[float]]:
    """One launch finds the library's two best at each size. They then take turns with ours."""

    def flags_for(collectives: list[str]) -> list[str]:
        patterns = ["--patterns=random"] if collectives[0].endswith("v") else []
        return [f"--collectives={','.join(collectives)}", "--sizes=8:16MiB:x8", *patterns]

    first: Rows = []
    for group in (_COLLECTIVES[:-4], _COLLECTIVES[-4:]):
        flags = [*flags_for(group), "--algorithms=default,mpi/*", "--launches=1"]
        first += _timed_rows(build, library, *flags)
    print(f"  {first[0]['library']}")
    gains = {}
    for collective in _COLLECTIVES:
        rivals = {row["algorithm"] for it in SIZES for row in _ranked(first, collective, it)[:2]}
        flags = [f"--algorithms={','.join({'default', _OURS, *rivals})}", "--launches=5"]
        # Some libraries leave a barrier far apart, which would count against both sides.
        flags.append("--sync=window")
        fresh = _timed_rows(build, library, *flags_for([collective]), *flags)
        gains[collective] = [
            next(row["speedup"] for row in rows if row["algorithm"] == _OURS)
            / max(row["speedup"] or 1 for row in rows if row["algorithm"] != _OURS)
            for rows in (_ranked(fresh, collective, size) for size in SIZES)
        ]
        _print_gains(collective, gains[collective])
    return gains


def _print_gains(collective: str, gains: list[float]) -> None:
    cells = (f"{gain:5.2f}" for gain in gains)
    print(f"    {collective:20}", *cells, f" mean {geometric_mean(gains):.2f}", flush=True)


def shared_memory(_options: argparse.Namespace) -> None:
    print(f"The library's best time over that of {_OURS}, at 8 B to 16 MiB with written inputs.")
    print("Targets: a geometric mean of 1.6, or 1.9 for allreduce, and 0.97 at every size.")
    by_library = [_gains_on(build, library) for build, library in _peers()]
    print("  The best library at each size")
    for collective in _COLLECTIVES:
        columns = zip(*(gains[collective] for gains in by_library), strict=True)
        _print_gains(collective, [min(column) for column in columns])


def split_calls(_options: argparse.Namespace) -> None:
    print("Nonblocking and persistent calls as tune times them, at 8 B to 32 KiB: the speed-up.")
    for library in ("openmpi", "mpich"):
        for mode in ("nonblocking", "persistent"):
            flags = [f"--modes={mode}", f"--algorithms=default,{_OURS}", "--sizes=8:32KiB:x8"]
            os.environ["COLLSCOPE_VOTING"] = "1"
            rows = _timed_rows(BUILD, library, "--collectives=allreduce,alltoall,bcast", *flags)
            del os.environ["COLLSCOPE_VOTING"]
            print(f"  {rows[0]['library']}, {mode}")
            for collective in ("allreduce", "alltoall", "bcast"):
                ours = [row for row in rows if row["algorithm"] == _OURS]
                _print_gains(
                    collective, [r["speedup"] for r in ours if r["collective"] == collective]
                )


def limits(_options: argparse.Namespace) -> None:
    print(f"{_OURS} over a core that reads the other's input where it lies, at 512 B to 16 MiB.")
    print("Target: 1.2.")
    command = [",".join(_COLLECTIVES), ",".join(map(str, SIZES[2:])), _OURS]
    ratios: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(7):
        for line in output_of(*TWO_RANKS, BUILD / "tests/true_limits", *command).splitlines():
            collective, size, limit_ns, ours_ns = line.split()
            ratios[collective][size].append(float(ours_ns) / float(limit_ns))
    for collective, by_size in ratios.items():
        _print_gains(collective, [median(it) for it in by_size.values()])


def kernels(_options: argparse.Namespace) -> None:
    print("The bytes a second that each reduction kernel moves, over memcpy's, on both cores.")
    for size in ("1MiB", "32MiB"):
        by_set = defaultdict(list)
        for line in output_of(*TWO_RANKS, BUILD / "tests/kernel_speed", size).splitlines():
            instructions, datatype, op, share = line.split()
            by_set[instructions].append((float(share), f"{datatype} {op}"))
        for instructions, shares in by_set.items():
            slowest = ", ".join(f"{name} {share:.2f}" for share, name in sorted(shares)[:5])
            print(
                f"  {size:6} {instructions:9} median {median(s for s, _ in shares):.2f}; {slowest}"
            )


def overlap(_options: argparse.Namespace) -> None:
    print("Lockstep's time over that of @overlap, at 32 KiB, 256 KiB, 2 MiB and 16 MiB.")
    subjects = [
        ("allreduce", "ring", ""),
        ("allreduce", "ring", ":segment=64KiB"),
        ("allreduce", "bine_segmented", ""),
        ("reduce", "chain", ""),
    ]
    for transport in ("shm", "tcp"):
        for collective, name, parameters in subjects:
            pair = [f"ref/{name}{parameters}", f"ref/{name}@overlap{parameters}"]
            flags = [f"--collectives={collective}", f"--settings=transport={transport}"]
            rows = [
                row for row in survey(",".join(pair), *flags, "--launches=9") if row["bytes"] > 4096
            ]
            old, new = ([row["median_us"] for row in rows if row["algorithm"] == it] for it in pair)
            ratios = (f"{a / b:5.2f}" for a, b in zip(old, new, strict=True))
            print(f"  {transport} {collective:9} {pair[0]:24}", *ratios)
