"""Algorithms for many ranks: circulant graphs in simulation, and lanes on the test cluster."""

import argparse
import json

from instruments import COLLSCOPE, ROOT, output_of, scratch_directory

_RIVALS = {
    "allreduce": ["bine_bandwidth", "rabenseifner", "ring"],
    "reduce_scatter": ["bine_packed", "recursive_halving", "ring"],
    "allgather": ["bine_packed", "recursive_doubling", "ring"],
    "bcast": ["bine_bandwidth", "scatter_allgather", "chain"],
    "reduce": ["bine_bandwidth", "binomial_halving", "chain"],
}


def circulant(_options: argparse.Namespace) -> None:
    print("Each algorithm's simulated time over ref/circulant's, at 16 KiB, 256 KiB and 4 MiB.")
    for ranks in (96, 200, 1000):
        for collective, rivals in _RIVALS.items():
            names = ",".join(f"ref/{name}" for name in ["circulant", *rivals])
            flags = [f"--ranks={ranks}", f"--collectives={collective}", f"--algorithms={names}"]
            flags += ["--libraries=simgrid", "--sizes=16K,256K,4M", "--json", "--out=out"]
            with scratch_directory():
                rows = json.loads(output_of(COLLSCOPE, "run", *flags))
            ours, *others = (
                [row["median_us"] for row in rows if row["algorithm"] == name]
                for name in names.split(",")
            )
            cells = (
                f"{name:>19} " + " ".join(f"{a / b:5.2f}" for a, b in zip(times, ours, strict=True))
                for name, times in zip(rivals, others, strict=True)
            )
            print(f"  {ranks:4} {collective:14}", *cells, flush=True)


# Each rank gets an address of its own on its node, and what that address sends is limited.
_LANES = r"""
cat > limit <<'END'
tc qdisc add dev eth0 root handle 1: htb
for lane in 0 1 2 3; do
  address=10.99.$lane.$((SLURM_NODEID + 1))
  ip address add $address/16 dev eth0 label eth0:$lane
  tc class add dev eth0 parent 1: classid 1:1$lane htb rate 100mbit burst 32kb quantum 60000
  tc filter add dev eth0 parent 1: protocol ip u32 match ip src $address/32 flowid 1:1$lane
done
END
srun -N4 bash -e limit
srun --mpi=pmix -O -N4 --ntasks-per-node=4 bash -c '
  OMPI_MCA_btl_tcp_if_include=eth0:$SLURM_LOCALID exec "$0" "$@"' "$@" >&2
"""


def lanes(_options: argparse.Namespace) -> None:
    print("Four nodes of four ranks, with 100 Mbit/s for each rank, at 4 KiB, 64 KiB and 1 MiB.")
    print("The time with one leader, and that of Open MPI's default, over the time with lanes.")
    collectives = ["allreduce", "reduce", "bcast", "allgather", "reduce_scatter", "alltoall"]
    flags = [f"--collectives={','.join(collectives)}", "--algorithms=default,shm/auto,shm/lanes"]
    flags += ["--sizes=4K,64K,1M", "--iterations=5", "--out=out"]
    with scratch_directory():
        runner = COLLSCOPE.with_name("collscope-runner-openmpi")
        output_of(ROOT / "scripts/cluster", "bash", "-ec", _LANES, "bash", runner, *flags)
        rows = json.loads(output_of(COLLSCOPE, "show", "out", "--json"))
    for collective in collectives:
        ours, *others = (
            [r["median_us"] for r in rows if (r["collective"], r["algorithm"]) == (collective, it)]
            for it in ("shm/lanes", "shm/auto", "default")
        )
        cells = (" ".join(f"{a / b:5.2f}" for a, b in zip(it, ours, strict=True)) for it in others)
        print(f"  {collective:14}", "   ".join(cells))
