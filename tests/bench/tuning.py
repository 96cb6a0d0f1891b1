"""Benchmarks of `tune` and `exec`."""

import argparse
import os
import re
import shutil
import subprocess
from pathlib import Path
from statistics import geometric_mean, median

from instruments import (
    BUILD,
    COLLSCOPE,
    MPIRUN,
    ROOT,
    SIZES,
    TWO_RANKS,
    Word,
    output_of,
    scratch_directory,
    seconds_of,
    with_interval,
)

EIGHT = "allreduce,allgather,alltoall,bcast,gather,reduce,reduce_scatter,scatter"
EXEC: list[Word] = [COLLSCOPE, "exec", "--tuning=tuned", "--"]
MELT = ["lmp", "-log", "none", "-in", "/usr/share/lammps/examples/melt/in.melt"]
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


def melt_is_right(output: str) -> bool:
    """The last line of thermodynamics, against that of one rank without collscope."""
    ours, serial = (
        re.findall(r"^ +250 (.*)", it, re.MULTILINE)[0].split() for it in (output, output_of(*MELT))
    )
    return all(abs(float(a) - float(b)) < 1e-5 for a, b in zip(ours, serial, strict=True))


def hpcc_is_right(_output: str) -> bool:
    text = Path("hpccoutf.txt").read_text()
    Path("hpccoutf.txt").unlink()
    return "Success=1" in text and "FAILED" not in text and "MPIRandomAccess_Errors=0" in text


def applications(_options: argparse.Namespace) -> None:
    print("Debian's LAMMPS and HPC Challenge, recorded, tuned, and run under `exec`.")
    if not (shutil.which("lmp") and shutil.which("hpcc")):
        print("  skipped; install lammps, lammps-examples and hpcc")
        return
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    for program, is_right in [(MELT, melt_is_right), (["hpcc"], hpcc_is_right)]:
        for ranks in (2, 3, 4):
            crowded = ["--oversubscribe", "--mca", "mpi_yield_when_idle", "1"] if ranks > 2 else []
            command = [*MPIRUN, *crowded, "-n", str(ranks), *program]
            with scratch_directory():
                grid = re.sub(r"\d+( +Ps)\n\d+", rf"1\1\n{ranks}", example)
                Path("hpccinf.txt").write_text(grid)
                is_right(output_of(COLLSCOPE, "record", "--out=app", "--", *command))
                output_of(
                    COLLSCOPE, "tune", "--workload=app", "--algorithms=shm/auto", "--out=tuned"
                )
                done = subprocess.run(
                    [*EXEC[:-1], "--report", "--", *command],
                    check=True,
                    capture_output=True,
                    text=True,
                )
                verdict = "passes" if is_right(done.stdout) else "FAILS"
                calls = sum(map(int, re.findall(r"(\d+) calls? by", done.stderr)))
                gain = gain_of(command) if ranks == 2 else "not timed"
                print(
                    f"  {program[0]}, {ranks} ranks: {verdict}; {calls} calls replaced; gain {gain}"
                )


def gain_of(command: list[str]) -> str:
    def seconds(*prefix: Word) -> float:
        return seconds_of(lambda: output_of(*prefix, *command))

    return with_interval([seconds() / seconds(*EXEC) for _ in range(9)])
