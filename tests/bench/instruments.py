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
from typing import Any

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


def cost_of(*command: Word) -> str:
    """Its time, and the peak memory of its largest process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    cost = f"{time.perf_counter() - start:5.1f} s {usage.ru_maxrss // 1024:5} MiB"
    return cost if status == 0 else f"{cost}  FAILED"
