"""Benchmarks of `replay` and `export`."""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from instruments import COLLSCOPE, Word, output_of, scratch_directory, usage_of


def step_of(*arguments: Word) -> dict[str, Any]:
    return dict(json.loads(output_of(COLLSCOPE, "replay", *arguments, "--json"))[0])


def kineto_events(i: int) -> str:
    def event(category: str, name: str, **args: object) -> str:
        place = {"pid": 1, "tid": 7, "ts": 1e9 + 20.5 * i, "dur": 11.25}
        return json.dumps({"ph": "X", "cat": category, "name": name, **place, "args": args}) + ",\n"

    call = {
        "Collective name": "allreduce",
        "In msg nelems": 4096,
        "dtype": "Float",
        "Group size": 8,
    }
    return (
        event("cpu_op", "aten::mm", Input_Dims=[[4096, 4096]] * 2, Input_type=["float"] * 2)
        + event("cuda_runtime", "cudaLaunchKernel", correlation=i, cbid=211)
        + (
            event("kernel", "gemm", correlation=i, grid=[8, 1, 1])
            if i % 50
            else event("kernel", "nccl", **call)
        )
    )


def nccl_line(i: int) -> str:
    return (
        f"node0:4242:4242 [0] NCCL INFO AllGather: opCount {i:x} sendbuff 0x7f7a78400000 recvbuff "
        "0x7f8429000000 count 4096 datatype 9 op 0 root 0 comm 0x55556b100660 [nranks=8] "
        "stream 0x5555630c58b0\n"
    )


def large_traces(_options: argparse.Namespace) -> None:
    print("Reading traces of 1 GiB. Targets: 60 s and 500 MiB.")
    kinds = [
        ("PyTorch", '{"traceEvents": [', kineto_events, "{}]}"),
        ("NCCL log", "", nccl_line, ""),
    ]
    for name, opening, lines, closing in kinds:
        with scratch_directory():
            block = "".join(map(lines, range(20_000)))
            with open("trace", "w") as file:
                file.writelines([opening, *[block] * (2**30 // len(block) + 1), closing])
            print(f"  {name:10} {usage_of(COLLSCOPE, 'replay', 'trace', '--summary')}")


def estimate(_options: argparse.Namespace) -> None:
    print("The estimate over a live replay, at two ranks. Target: within 15%.")
    for change in ["sharded=true", "sharded=false,bucket=256KiB", "sharded=false,tensor=2"]:
        with scratch_directory():
            model = (
                f"--set=layers=8,hidden=256,ffn=704,vocabulary=2048,sequence=256,tflops=4,{change}"
            )
            output_of(COLLSCOPE, "replay", "llama-7b", model, "--ranks=2", "--save=work")
            output_of(COLLSCOPE, "tune", "--workload=work", "--algorithms=shm/*", "--out=tuned")
            live = step_of("work", "--tuning=tuned")
            guess = step_of("work", "--tuning=tuned", "--from=tuned")
            ratios = [
                f"{it} {guess[f'{it}_us'] / live[f'{it}_us']:.2f}" for it in ["default", "tuned"]
            ]
            share = live["default_exposed_us"] / live["default_us"]
            measured = f"{share:.0%} exposed, gain {live['speedup']:.2f}"
            print(f"  {change:30} {', '.join(ratios)}; live: {measured}")


def training(_options: argparse.Namespace) -> None:
    print("A generated 7B step on 64 simulated ranks, by default and tuned.")
    for platform, collectives, model in [
        ("fattree", "allgather,reduce_scatter", "--scale=1/16"),
        ("fattree", "allreduce", "--set=sharded=false"),
        ("dragonfly", "allreduce", "--set=sharded=false"),
    ]:
        machine = ["--libraries=simgrid", f"--settings=platform={platform}", "--ranks=64"]
        sizes = "--sizes=1M,25M"
        flags = [f"--collectives={collectives}", sizes, "--algorithms=ref/ring,ref/bine_b*"]
        with scratch_directory():
            output_of(COLLSCOPE, "tune", *machine, *flags, "--out=tuned")
            print(
                platform,
                output_of(COLLSCOPE, "replay", "llama-7b", model, *machine, "--tuning=tuned"),
            )


def goal(options: argparse.Namespace) -> None:
    print("GOAL in LogGOPSim.")
    if not options.loggopsim:
        print("  skipped; give --loggopsim the directory of txt2bin and LogGOPSim")
        return

    def simulate(*arguments: Word) -> int:
        output_of(COLLSCOPE, "export", "--format=goal", "--out=x.goal", *arguments)
        output_of(options.loggopsim / "txt2bin", "-i", "x.goal", "-o", "x.bin")
        network = ["-L", "1000", "-o", "100", "-g", "10", "-G", "1", "-O", "0", "-S", "99999999"]
        text = output_of(options.loggopsim / "LogGOPSim", "-f", "x.bin", "-b", *network)
        return int(re.findall(r"Maximum finishing time at host \d+: (\d+)", text)[0])

    with scratch_directory():
        # Each of 20 steps takes 2o + L, and G for each byte but one.
        formula = sum(2 * (1200 + 2**20 // 2**step - 1) for step in range(1, 11))
        time = simulate("--algorithms=ref/rabenseifner", "--ranks=1024", "--sizes=1MiB")
        print(f"  Rabenseifner, 1 MiB on 1024 ranks: {time} ns; by LogGP's formula {formula}")
        for model in ["llama-7b", "llama-70b", "moe-8x7b"]:
            time = simulate(
                model, "--ranks=32" if model != "llama-70b" else "--ranks=64", "--scale=1/1000"
            )
            size = Path("x.goal").stat().st_size
            print(f"  {model}, scaled by 1/1000: {time} ns, from {size} bytes")
