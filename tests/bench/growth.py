"""Below the limits, cost grows in step with the input."""

import argparse
import json
import tarfile
from collections.abc import Callable
from pathlib import Path

from instruments import COLLSCOPE, scratch_directory, usage_of
from replaying import nccl_line

Arguments = list[str]


def experiment_file(scale: int) -> Arguments:
    Path("e.json").write_text(json.dumps({"sizes": ["8 KiB"] * 20_000 * scale}))
    return ["plan", "e.json"]


def site_file(scale: int) -> Arguments:
    Path("s.json").write_text(json.dumps({"sbatch_flags": ["--comment=x"] * 20_000 * scale}))
    return ["plan", "--site=s.json"]


def cases(scale: int) -> Arguments:
    sizes = f"--sizes=8:{8 * 50_000 * scale}:+8"
    return ["plan", sizes, "--algorithms=default,ref/recursive_doubling", "--ranks=2"]


def ranks(scale: int) -> Arguments:
    network = [f"--ranks={100_000 * scale}", "--topology=fattree:16"]
    return ["traffic", "--collectives=bcast", "--algorithms=ref/binomial_halving", *network]


def msccl_program(scale: int) -> Arguments:
    """An allreduce on two ranks, a chunk at a time."""
    chunks = 5_000 * scale
    text = f'<algo name="p" nchunksperloop="{chunks}" ngpus="2" coll="allreduce" inplace="1">'
    for rank in (0, 1):
        text += f'<gpu id="{rank}" s_chunks="0">'
        text += f'<tb id="0" send="{1 - rank}" recv="{1 - rank}" chan="0">'
        text += "".join(
            f'<step s="{i}" type="{["s", "rrc"][i % 2]}" srcbuf="i" srcoff="{i // 2}" dstbuf="i" '
            f'dstoff="{i // 2}" cnt="1" depid="-1" deps="-1" hasdep="0"/>\n'
            for i in range(2 * chunks)
        )
        text += "</tb></gpu>"
    Path("p.xml").write_text(text + "</algo>")
    return ["verify", "--algorithms=p.xml"]


def trace(scale: int) -> Arguments:
    with open("nccl.log", "w") as file:
        file.writelines(map(nccl_line, range(100_000 * scale)))
    return ["replay", "nccl.log", "--summary"]


def archive(scale: int) -> Arguments:
    with tarfile.open("a.tar.gz", "w:gz") as packed:
        for i in range(100 * scale):
            rows = "".join(f"{4 << k} {i + k + 1}.25\n" for k in range(20))
            title = "# OSU MPI Allreduce Latency Test v7.4\n# Datatype: MPI_INT.\n"
            Path("log").write_text(f"{title}# Size       Avg Latency(us)\n{rows}")
            packed.add("log", f"{i}.log")
    return ["import", "a.tar.gz", "--ranks=4", "--out=out"]


def growth(_options: argparse.Namespace) -> None:
    print("Each input at a usual size and at ten times that. Target: about ten times the cost.")
    makers: list[Callable[[int], Arguments]]
    makers = [experiment_file, site_file, cases, ranks, msccl_program, trace, archive]
    for make in makers:
        costs = []
        for scale in (1, 10):
            with scratch_directory():
                costs.append(usage_of(COLLSCOPE, *make(scale)))
        small, large = costs
        ratios = f"{large.seconds / small.seconds:4.1f} and {large.mib / small.mib:4.1f} times"
        print(f"  {make.__name__:16} {small}; {large}; {ratios}")
