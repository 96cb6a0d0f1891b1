"""Benchmarks of overlap, the agent and background traffic."""

import argparse
import json
from typing import Any

from instruments import BUILD, COLLSCOPE, ROOT, TWO_RANKS, output_of, scratch_directory


def rows_of(*flags: str) -> list[dict[str, Any]]:
    with scratch_directory():
        return list(json.loads(output_of(COLLSCOPE, "run", "--observe=false", "--json", *flags)))


def print_overlaps(*flags: str) -> None:
    for row in rows_of("--sizes=4M", *flags):
        case = f"{row['collective']} {row['algorithm']}, {row['ranks']} ranks, {row['mode']}"
        print(
            f"  {case}, {row['progress_calls']} tests: {row['median_us']:.0f} us, overlap "
            f"{row['overlap']:.2f} ({row['overlap_low']:.2f} - {row['overlap_high']:.2f}), "
            f"computing slowed {row['compute_slowdown']:.2f}"
        )


def hiding(_options: argparse.Namespace) -> None:
    print("Overlap at 4 MiB. Targets: near 0 and 1 on known cases, and 0.9 for the agent.")
    print(output_of(*TWO_RANKS, BUILD / "tests/known_overlaps"), end="")
    modes = ["--modes=blocking,nonblocking,persistent", "--overlap", "--progress-calls=0,16"]
    print_overlaps("--ranks=2", "--algorithms=default", *modes)
    one_sided = ["--collectives=put,get", "--modes=nonblocking"]
    print_overlaps("--ranks=1", "--algorithms=default,offload/agent", *one_sided)
    print_overlaps("--ranks=2", "--algorithms=default", *one_sided)
    flags = ["--collectives=spmm", "--ranks=1", "--sizes=4M,64M", "--launches=9"]
    for row in rows_of(*flags, "--algorithms=default,offload/agent"):
        if row["verdict"]:
            gain = f"{row['speedup']:.2f} ({row['speedup_low']:.2f} - {row['speedup_high']:.2f})"
            print(f"  spmm, {row['bytes'] >> 20} MiB: the agent gains {gain} on MPI_Get")


def congestion(_options: argparse.Namespace) -> None:
    print("Bcast of 16 KiB on interleaved nodes, with background traffic on a link of 200 Mbit/s.")
    names = "ref/binomial_doubling,ref/binomial_halving,ref/chain"
    script = f"""
        for link in trunk0 trunk1; do
          tc qdisc add dev $link root tbf rate 200mbit burst 128kb latency 100ms
        done
        printf '%s\n' n1 n3 n2 n4 n1 n3 n2 n4 > hosts
        for launch in 1 2 3 4 5 6; do
          SLURM_HOSTFILE=hosts OMPI_MCA_mpi_yield_when_idle=1 srun --mpi=pmix -n 8 \
            --distribution=arbitrary {COLLSCOPE}-runner --collectives bcast --sizes 16K \
            --algorithms {names} --background alltoall --iterations 30 --out run >&2
        done"""
    with scratch_directory():
        output_of(ROOT / "scripts/cluster", "bash", "-ec", script)
        traffic = json.loads(output_of(COLLSCOPE, "traffic", "run", "--json"))
        crossing = {row["algorithm"]: row["global_bytes"] >> 10 for row in traffic}
        for row in json.loads(output_of(COLLSCOPE, "show", "run", "--json")):
            name, busy_ms = row["algorithm"], row["median_us"] / 1e3
            if row["slowdown"]:
                print(
                    f"  {name:22} {crossing[name]} KiB cross; {busy_ms / row['slowdown']:.2f} ms "
                    f"quiet, {busy_ms:.1f} ms busy: {row['slowdown']:.1f}x, "
                    f"p99 {row['tail_slowdown']:.1f}x"
                )
