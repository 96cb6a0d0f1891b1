"""Benchmarks of phases, verdicts, traffic and simulation."""

import argparse
import json
import os
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

from instruments import BUILD, COLLSCOPE, ROOT, output_of, survey, usage_of


def phases(_options: argparse.Namespace) -> None:
    print("The sum of the phases over the untraced time. Target: within 10% from 64 KiB.")
    names = "ref/rabenseifner,ref/ring,ref/recursive_doubling,ref/bine_segmented"
    flags = ["--ranks=2", "--sizes=1K:16M:x4", "--phases", "--algorithms", names]
    rows = []
    for _ in range(10):
        with tempfile.TemporaryDirectory() as out:
            output_of(COLLSCOPE, "run", *flags, "--out", out)
            rows += json.loads(output_of(COLLSCOPE, "explain", out, "--json"))
    activities = ["communication_us", "reduction_us", "copy_us", "other_us"]
    print(f"{'bytes':>10}  median  least   most  within 10%  least time over bound")
    for size in sorted({row["bytes"] for row in rows}):
        own = [row for row in rows if row["bytes"] == size]
        ratios = [sum(row[activity] for activity in activities) / row["median_us"] for row in own]
        spread = f"{median(ratios):6.3f} {min(ratios):6.3f} {max(ratios):6.3f}"
        within = f"{sum(abs(ratio - 1) <= 0.1 for ratio in ratios)} of {len(ratios)}"
        least = min(row["median_us"] / row["bound_us"] for row in own)
        print(f"{size:10}  {spread} {within:>11} {least:6.1f}")


def a_a(_options: argparse.Namespace) -> None:
    print("MPI_Allreduce under two names, in 40 runs. Target: at most 5% faster or slower.")
    twin = f"{BUILD}/tests/libfunctions.so:symbol=good"
    rows = [row for _ in range(40) for row in survey(f"default,{twin}", "--observe=false")]
    verdicts = Counter(row["verdict"] for row in rows if row["algorithm"] != "default")
    for verdict, count in verdicts.most_common():
        print(f"  {verdict}: {count} of {verdicts.total()}, {count / verdicts.total():.1%}")


def traffic(_options: argparse.Namespace) -> None:
    print("Counting traffic. Targets: 10 s for the allocations; 5 s and 200 MiB at 16,384 ranks.")
    if data := os.environ.get("COLLSCOPE_TEST_DATA"):
        jobs = Path(data) / "allocations/allocations.csv"
        rivals = "--algorithms=ref/rabenseifner,ref/bine_bandwidth"
        print(f"  {'published allocations':24} {usage_of(COLLSCOPE, 'traffic', jobs, rivals)}")
    for name in ["latency", "bandwidth", "segmented", "hierarchical", "torus"]:
        flags = ["--ranks=16384", "--sizes=16M", "--topology=dragonfly:16x8"]
        cost = usage_of(COLLSCOPE, "traffic", *flags, f"--algorithms=ref/bine_{name}")
        print(f"  ref/bine_{name:15} {cost}")


def rank_order(_options: argparse.Namespace) -> None:
    print("The suggested order against n1,n3,n2,n4, with 200 Mbit/s between the two switches.")
    script = """
        cd "$1"; PATH=$2:$PATH
        for end in 0 1; do
          tc qdisc add dev trunk$end root tbf rate 200mbit burst 128kb latency 100ms
        done
        printf '%s\\n' n1 n3 n2 n4 > given.hosts
        collscope traffic --topology slurm --hosts given.hosts "$3" --reorder suggested.hosts
        for _ in 1 2 3 4 5 6; do for order in given suggested; do
          SLURM_HOSTFILE=$order.hosts srun --mpi=pmix --distribution=arbitrary -n 4 \\
            collscope-runner "$3" --sizes 1M --out $order
        done; done"""
    for name in ["ref/ring", "ref/rabenseifner"]:
        with tempfile.TemporaryDirectory() as out:
            arguments = [out, str(BUILD / "bin"), f"--algorithms={name}"]
            output_of(ROOT / "scripts/cluster", "bash", "-ec", script, "bash", *arguments)
            for order in ["given", "suggested"]:
                (row,) = json.loads(output_of(COLLSCOPE, "show", Path(out) / order, "--json"))
                times = [row[column] / 1e3 for column in ["median_us", "ci_low_us", "ci_high_us"]]
                print("  {:17} {:10} {:.1f} ms ({:.1f} - {:.1f})".format(name, order, *times))


def simulation(_options: argparse.Namespace) -> None:
    print("One allreduce case at 1024 simulated ranks. Target: 60 s.")
    for name in ["default", "ref/bine_bandwidth"]:
        for size in ["1KiB", "1MiB"]:
            with tempfile.TemporaryDirectory() as out:
                flags = ["--libraries=simgrid", "--ranks=1024", "--sizes", size, "--out", out]
                cost = usage_of(COLLSCOPE, "run", *flags, "--algorithms", name)
            print(f"  {name:20} {size} {cost}")
