"""shm/* against the libraries and the machine's limits, the reduction kernels, and @overlap."""

import argparse
import json
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from instruments import BUILD, ROOT, SIZES, TWO_RANKS, output_of, survey

_COLLECTIVES = "allreduce allgather alltoall bcast gather reduce reduce_scatter scatter".split()
_NEWER = ROOT / "build-newer-mpi"
_LIMITS = BUILD / "tests/node_limits"

Rows = list[dict[str, Any]]


def _timed_rows(build: Path, library: str, collective: str, algorithms: str, launches: int) -> Rows:
    """Some of a library's own algorithms fail, and are then no rivals."""
    flags = [f"--libraries={library}", f"--collectives={collective}", f"--launches={launches}"]
    flags += [f"--algorithms={algorithms}", "--ranks=2", "--sizes=8:16MiB:x8", "--observe=false"]
    with tempfile.TemporaryDirectory() as out:
        command = [str(build / "bin/collscope"), "run", *flags, "--json", "--out", out]
        rows = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    if any(_is_ours(row) and row["status"] not in ("ok", "skipped") for row in rows):
        raise SystemExit(f"shm/* failed in {collective}")
    return [row for row in rows if row["status"] == "ok"]


def _is_ours(row: dict[str, Any]) -> bool:
    return bool(row["algorithm"].startswith("shm/"))


def _ranked(rows: Rows, size: int, ours: bool) -> Rows:
    side = [row for row in rows if row["bytes"] == size and _is_ours(row) == ours]
    return sorted(side, key=lambda row: row["median_us"])


def shared_memory(_options: argparse.Namespace) -> None:
    print("The library's best time over that of the best shm/*, at 8 B to 16 MiB.")
    print("Targets: a geometric mean of 2.3 and 1.5 everywhere for allreduce; else 1.4 and 0.97.")
    libraries = [(BUILD, "openmpi")]
    if (_NEWER / "bin/collscope").exists():
        subprocess.run(["cmake", "--build", _NEWER], check=True, stdout=subprocess.DEVNULL)
        libraries += [(_NEWER, "openmpi"), (_NEWER, "mpich")]
    else:
        print("  (scripts/test-newer-mpi adds Open MPI 5.0 and MPICH 5.0)")
    for build, library in libraries:
        for collective in _COLLECTIVES:
            # Ours is picked in one run and timed in another. The library's is the best of the
            # second run, among the two that led at any size in the first.
            first = _timed_rows(build, library, collective, "default,mpi/*,shm/*", 3)
            picks = {size: _ranked(first, size, True)[0]["algorithm"] for size in SIZES}
            rivals = {row["algorithm"] for size in SIZES for row in _ranked(first, size, False)[:2]}
            names = ",".join({"default", "shm/auto", *rivals, *picks.values()})
            fresh = _timed_rows(build, library, collective, names, 9)
            times = {(row["bytes"], row["algorithm"]): row["median_us"] for row in fresh}
            theirs = [_ranked(fresh, size, False)[0]["median_us"] for size in SIZES]
            gains = [us / times[size, picks[size]] for size, us in zip(SIZES, theirs, strict=True)]
            auto = [us / times[size, "shm/auto"] for size, us in zip(SIZES, theirs, strict=True)]
            print(
                f"  {fresh[0]['library']:15} {collective:14}",
                *(f"{gain:5.2f}" for gain in gains),
                f" mean {geometric_mean(gains):.2f}, shm/auto {geometric_mean(auto):.2f}",
                flush=True,
            )


def limits(_options: argparse.Namespace) -> None:
    print("shm/auto against one cache-line transfer or, if longer, a memcpy on each core.")
    columns: dict[str, list[list[float]]] = defaultdict(list)
    for _ in range(15):
        line, *copies = map(float, output_of(*TWO_RANKS, _LIMITS, *map(str, SIZES)).split())
        columns["limit"].append([max(line, copy) / 1e3 for copy in copies])
        rows = survey("shm/auto", "--launches=1", "--collectives=allreduce,allgather,bcast")
        for collective in ("allreduce", "allgather", "bcast"):
            columns[collective].append(
                [r["median_us"] for r in rows if r["collective"] == collective]
            )
    medians = {
        name: [median(size) for size in zip(*runs, strict=True)] for name, runs in columns.items()
    }
    for name, times in medians.items():
        print(f"  {name:10} us   ", *(f"{us:8.3g}" for us in times))
        ratios = (us / limit for us, limit in zip(times, medians["limit"], strict=True))
        if name != "limit":
            print("    over the limit", *(f"{ratio:8.1f}" for ratio in ratios))


def kernels(_options: argparse.Namespace) -> None:
    print("The bytes a second that each reduction kernel moves, over memcpy's, on both cores.")
    for size in ("1MiB", "32MiB"):
        by_set = defaultdict(list)
        for line in output_of(*TWO_RANKS, _LIMITS, "kernels", size).splitlines():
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
