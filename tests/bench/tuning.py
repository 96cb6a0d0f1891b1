"""Benchmarks of `tune` and `exec`."""

import argparse
import os
import re
import shutil
from pathlib import Path
from statistics import geometric_mean, median

from instruments import (
    BUILD,
    COLLSCOPE,
    ROOT,
    SIZES,
    TWO_RANKS,
    Word,
    output_of,
    scratch_directory,
    with_interval,
)

EIGHT = "allreduce,allgather,alltoall,bcast,gather,reduce,reduce_scatter,scatter"
EXEC: list[Word] = [COLLSCOPE, "exec", "--tuning=tuned", "--"]
BARE_LOOP = BUILD / "tests/bare_loop"


def loop_times(text: str) -> list[float]:
    return [float(line.split()[1]) for line in text.splitlines() if re.match(r"\d+ \d", line)]


def search(_options: argparse.Namespace) -> None:
    print("The search on noisy replays. Targets: a regret of 1.03, and a time share of 0.2.")
    data = Path(os.environ.get("COLLSCOPE_TEST_DATA", "/nonexistent"))
    with scratch_directory():
        flags = [f"--collectives={EIGHT}", "--algorithms=default,mpi/*,ref/*,shm/*", "--ranks=2"]
        output_of(COLLSCOPE, "run", *flags, "--out=here")
        for number, archive in enumerate(sorted(data.glob("pico/*/*.tar.gz"))):
            output_of(COLLSCOPE, "import", archive, f"--out={archive.parent.name}{number}")
        print(output_of(BUILD / "tests/search_replay", "100", *sorted(Path().iterdir())), end="")


def preload(_options: argparse.Namespace) -> None:
    print("A plain allreduce loop under `exec`. Targets: 2 times; 30 ns for passing through.")
    loop: list[Word] = [*TWO_RANKS, BARE_LOOP]
    loop += [f"{size}:{max(20, min(3000, 80_000_000 // size))}" for size in SIZES]
    with scratch_directory():
        output_of(COLLSCOPE, "tune", "--collectives=allreduce", "--ranks=2", "--out=tuned")
        pairs = [
            (loop_times(output_of(*loop)), loop_times(output_of(*EXEC, *loop))) for _ in range(15)
        ]
        gains = [[plain[i] / tuned[i] for plain, tuned in pairs] for i in range(len(SIZES))]
        for size, values in zip(SIZES, gains, strict=True):
            print(f"{size:10}  {with_interval(values)}")
        print(f"  geometric mean {geometric_mean(map(median, gains)):.2f}")
        shutil.rmtree("tuned")
        flags = ["--collectives=allreduce", "--algorithms=shm/*", "--sizes=4K:1M:x4", "--ranks=2"]
        output_of(COLLSCOPE, "tune", *flags, "--out=tuned")
        runs = [output_of(*EXEC, *TWO_RANKS, BUILD / "tests/passing_through") for _ in range(9)]
        for lines in zip(*(run.splitlines() for run in runs), strict=True):
            extra_ns = [float(line.split(":")[1]) for line in lines]
            print(f"  {lines[0].split(':')[0]}: {with_interval(extra_ns)} ns more")


def slow_link(_options: argparse.Namespace) -> None:
    print("Rules for four interleaved nodes with a link of 200 Mbit/s, in a plain program.")
    script = f"""
        for link in trunk0 trunk1; do
          tc qdisc add dev $link root tbf rate 200mbit burst 128kb latency 100ms
        done
        printf '%s\\n' n1 n3 n2 n4 > hosts
        export SLURM_HOSTFILE=$PWD/hosts
        echo '{{"inherits": "slurm",
          "libraries": {{"openmpi":
          {{"launcher_flags": ["--distribution=arbitrary"]}}}}}}' > site.json
        salloc -N4 bash -ec '
          "$0" tune --site site.json --ranks 4 --collectives bcast --sizes 256K,1M \\
            --no-preload --all --out tuned
          loop="srun --mpi=pmix -n 4 --distribution=arbitrary $1 262144:20:bcast 1048576:10:bcast"
          for pair in 1 2 3 4 5 6; do
            $loop >> plain
            (. tuned/tuning/env.sh; $loop) >> ruled
          done' {COLLSCOPE} {BARE_LOOP}"""
    with scratch_directory():
        print(output_of(ROOT / "scripts/cluster", "bash", "-ec", script))
        plain, ruled = (loop_times(Path(name).read_text()) for name in ["plain", "ruled"])
        for i, size in enumerate(["256 KiB", "1 MiB"]):
            gains = [a / b for a, b in zip(plain[i::2], ruled[i::2], strict=True)]
            print(f"  {size} in the plain program: {with_interval(gains)}")


def site_module(_options: argparse.Namespace) -> None:
    print("Rules from 4, 8 and 16 ranks of the test cluster, as a module, in jobs of 6 and 12.")
    # The ranks share two cores, so times vary by half between launches, and it takes many.
    script = f"""
        salloc -N4 -n16 {COLLSCOPE} tune --ranks 4,8,16 --collectives allreduce \\
          --launches 10 --sizes 8,2K,8K,32K --algorithms 'mpi/*,shm/auto' --out tuned
        {COLLSCOPE} deploy tuned --modulefiles modules
        {COLLSCOPE} rules tuned
        . /usr/share/modules/init/bash
        module use modules
        loop="{BARE_LOOP} 8:300 2048:200 8192:100 32768:100"
        for pair in $(seq 17); do
          for name in plain tuned; do (
            [ $name = plain ] || module load collscope-tuning
            srun --mpi=pmix -n 6 $loop >> $name-6
            salloc -n 12 mpirun --allow-run-as-root $loop >> $name-12
          ) done
        done"""
    with scratch_directory():
        print(output_of(ROOT / "scripts/cluster", "bash", "-ec", script))
        for ranks in (6, 12):
            plain, tuned = (
                loop_times(Path(f"{it}-{ranks}").read_text()) for it in ["plain", "tuned"]
            )
            for i, size in enumerate(["8 B", "2 KiB", "8 KiB", "32 KiB"]):
                gains = [a / b for a, b in zip(plain[i::4], tuned[i::4], strict=True)]
                print(f"  {ranks} ranks, {size}: {with_interval(gains)}")
