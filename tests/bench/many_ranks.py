"""Algorithms for many ranks: circulant graphs in simulation, and lanes on the test cluster."""

import argparse
import json

from instruments import COLLSCOPE, ROOT, output_of, scratch_directory

# Where the ranks are no power of two, bine_bandwidth has so many messages in flight that SimGrid
# needs over five minutes for one case at 200 ranks.
_RIVALS = [
    ("allreduce", [96], ["bine_bandwidth", "bine_latency", "rabenseifner", "ring"]),
    ("allreduce", [200, 1000], ["bine_latency", "rabenseifner", "ring"]),
    ("reduce_scatter", [96, 200, 1000], ["bine_packed", "recursive_halving"]),
    ("bcast", [96, 200], ["bine_latency", "binomial_halving", "chain"]),
]


def _simulated_us(collective: str, ranks: int, name: str) -> list[float]:
    flags = [f"--ranks={ranks}", f"--collectives={collective}", f"--algorithms=ref/{name}"]
    flags += ["--libraries=simgrid", "--sizes=16K,1M", "--timeout=60min", "--json", "--out=out"]
    with scratch_directory():
        return [row["median_us"] for row in json.loads(output_of(COLLSCOPE, "run", *flags))]


def circulant(_options: argparse.Namespace) -> None:
    print("Simulated microseconds on the Dragonfly, at 16 KiB and 1 MiB.")
    for collective, rank_counts, rivals in _RIVALS:
        for ranks in rank_counts:
            for name in ["circulant", *rivals]:
                times = (f"{us:8.1f}" for us in _simulated_us(collective, ranks, name))
                print(f"  {collective:14} {ranks:4} {name:17}", *times, flush=True)


# Each rank gets an address of its own on its node, and what that address sends is limited. Open MPI
# chooses by interface, so each address has one, although all packets leave through eth0.
_LANES = r"""
cat > limit <<'END'
ip route add 10.99.0.0/16 dev eth0
tc qdisc add dev eth0 root handle 1: htb
for lane in 0 1 2 3; do
  address=10.99.$lane.$((SLURM_NODEID + 1))
  ip link add lane$lane up type veth peer name idle$lane
  ip link set idle$lane up
  ip address add $address/16 dev lane$lane noprefixroute
  tc class add dev eth0 parent 1: classid 1:1$lane htb rate 100mbit burst 32kb quantum 60000
  tc filter add dev eth0 parent 1: protocol ip u32 match ip src $address/32 flowid 1:1$lane
done
END
srun -N4 bash -e limit
srun --mpi=pmix -O -N4 --ntasks-per-node=4 bash -c '
  OMPI_MCA_btl_tcp_if_include=lane$SLURM_LOCALID exec "$0" "$@"' "$@" >&2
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
