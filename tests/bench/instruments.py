"""What the benchmarks share: the programs, and ways to time them."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager
from math import comb
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
COLLSCOPE = BUILD / "bin/collscope"
MPIRUN = ["mpirun", *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]
TWO_RANKS = [*MPIRUN, "-n", "2", "--bind-to", "core"]
SIZES = [8 * 8**i for i in range(8)]

Word = str | Path


@contextmanager
def scratch_directory() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        yield


def output_of(*command: Word) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def survey(algorithms: str, *flags: str) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as out:
        command: list[Word] = [COLLSCOPE, "run", "--ranks=2", "--sizes=8:16MiB:x8", "--json"]
        text = output_of(*command, "--algorithms", algorithms, "--out", out, *flags)
    return list(json.loads(text))


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def with_interval(values: Sequence[float]) -> str:
    """The median, and its 95% order-statistic interval."""
    ordered, n = sorted(values), len(values)
    k = sum(sum(comb(n, i) for i in range(j + 1)) <= 0.025 * 2**n for j in range(n))
    interval = f" ({ordered[k - 1]:.3f} - {ordered[-k]:.3f})" if k else ""
    return f"{median(values):.3f}{interval}"


class Usage(NamedTuple):
    seconds: float
    mib: int
    has_failed: bool

    def __str__(self) -> str:
        return f"{self.seconds:5.2f} s {self.mib:5} MiB{'  FAILED' if self.has_failed else ''}"


def usage_of(*command: Word) -> Usage:
    """Its time, and the peak memory of its largest process."""
    with tempfile.NamedTemporaryFile("r") as report:
        # A child of this process would count the interpreter's memory too.
        timed: list[Word] = ["time", "--format=%e %M", "--output", report.name, *command]
        done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        seconds, kib = report.read().split()[-2:]
    return Usage(max(float(seconds), 0.01), int(kib) // 1024, done.returncode != 0)
