"""The tests of a machine's health: point-to-point cases, `fabric`, the soak test and `history`."""

import argparse
import json
import os
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median

from instruments import (
    BUILD,
    COLLSCOPE,
    ROOT,
    TWO_RANKS,
    Word,
    output_of,
    scratch_directory,
    usage_of,
    with_interval,
)

RATES = BUILD / "tests/health_rates"


def messages(options: argparse.Namespace) -> None:
    print("pingpong and stream against osu_latency and osu_bw. Target: within 3%.")
    if not options.osu_pt2pt:
        print("  skipped: give --osu-pt2pt")
        return
    sizes = [8, 4096, 65536, 1048576]

    def ours(case: str, size: int) -> float:
        flags = [f"--collectives={case}", f"--sizes={size}", "--datatypes=int8", "--json"]
        with scratch_directory():
            runner = BUILD / "bin/collscope-runner"
            (row,) = json.loads(output_of(*TWO_RANKS, runner, *flags, "--out=out"))
        return float(row["median_us"])

    def osu(case: str, size: int) -> float:
        program = options.osu_pt2pt / ("osu_latency" if case == "pingpong" else "osu_bw")
        figure = float(output_of(*TWO_RANKS, program, "-m", f"{size}:{size}").split()[-1])
        return figure if case == "pingpong" else size / figure

    order = random.Random(1)
    for case in ("pingpong", "stream"):
        every: list[list[float]] = []
        for size in sizes:
            times: dict[Callable[[str, int], float], list[float]] = {ours: [], osu: []}
            for _ in range(options.pairs):
                for tool in order.sample([ours, osu], 2):
                    times[tool].append(tool(case, size))
            every.append([a / b for a, b in zip(times[ours], times[osu], strict=True)])
            ratios = with_interval(every[-1])
            figures = f"{median(times[ours]):9.3f} us, OMB {median(times[osu]):9.3f} us"
            print(f"  {case:8} {size:8} B {figures}, ratio {ratios}", flush=True)
        print(f"  {case:8} all sizes: {with_interval([it for own in every for it in own])}")


def fabric_cluster(_options: argparse.Namespace) -> None:
    print("Links at half their rate on SLURM. Targets: 95% named, and 5% false alarms.")
    flags = ["--site=slurm", "--size=256KiB", "--iterations=3"]
    trials: list[Word] = [sys.executable, Path(__file__).with_name("fabric_trials.py"), "0", "140"]
    done = subprocess.run(
        [ROOT / "scripts/cluster", "salloc", "--nodes=8", *trials, *flags],
        env=os.environ | {"NODES": "8", "OMPI_MCA_pml": "ob1"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    results = [json.loads(line) for line in done.stdout.splitlines()]
    for kind in dict.fromkeys(it["kind"] for it in results):
        own = [it for it in results if it["kind"] == kind]
        right, alarms, exact = (
            sum(bool(it[key]) for it in own) for key in ("right", "bad_pairs", "exact")
        )
        pairs = median(it["bad_pairs"] for it in own)
        print(f"  {kind:10} right in {right} of {len(own)}; the 93% rule raises {alarms} alarms,")
        print(f"  {'':10} with a median of {pairs} pairs of 56, and has the right ones in {exact}")


def fabric_model(_options: argparse.Namespace) -> None:
    print("A model of 1024 nodes. Targets: 95% named, 5% false alarms, and 15 rounds if quick.")
    for mode, uplinks, noise in [
        ("quick", 16, 0.05),
        ("quick", 8, 0.05),
        ("quick", 4, 0.1),
        ("all", 8, 0.05),
    ]:
        rates = output_of(RATES, mode, "1024", str(uplinks), str(noise), "100")
        print(f"  {mode:5} {uplinks:2} uplinks, noise {noise:3.0%}: {rates}", end="", flush=True)
    print("All pairs of 4096 nodes, with the files. Targets: 30 s and 2 GiB.")
    with scratch_directory():
        whole = usage_of("sh", "-c", 'exec "$0" large 4096 out > report', RATES)
        print(f"  {whole}: {Path('report').read_text()}", end="")


def soak(_options: argparse.Namespace) -> None:
    print("A soak test's memory and files do not grow with its samples.")
    for duration in ("5s", "80s"):
        with scratch_directory():
            flags = ["--ranks=2", "--sizes=8", "--observe=false", "--out=out"]
            runner: list[Word] = [*TWO_RANKS, BUILD / "bin/collscope-runner"]
            usage = usage_of(*runner, f"--duration={duration}", *flags)
            kib = sum(it.stat().st_size for it in Path("out").rglob("*")) // 1024
            dips = len(json.loads(output_of(COLLSCOPE, "show", "out", "--dips", "--json")))
            print(f"  {duration:>4}: {usage}, {kib} KiB of files, {dips} dips")


def history(_options: argparse.Namespace) -> None:
    print("A step of 20% among 50 runs, dated within one run. Target: 90%.")
    for noise in ("0.03", "0.05", "0.07", "0.1"):
        dated, quiet = (output_of(RATES, "history", it, noise).strip() for it in ("1.2", "1"))
        print(
            f"  noise {float(noise):3.0%}: dated in {dated}; without a step, none found in {quiet}"
        )
