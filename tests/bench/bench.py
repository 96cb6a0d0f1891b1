"""Measures collscope against its peers at two ranks. Run it through scripts/bench."""

import argparse
import json
import random
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from applications import applications, cluster_applications
from explaining import a_a, phases, rank_order, simulation, traffic
from growth import growth
from health import fabric_cluster, fabric_model, history, messages, soak
from instruments import (
    BUILD,
    COLLSCOPE,
    SIZES,
    TWO_RANKS,
    Word,
    output_of,
    seconds_of,
    survey,
    usage_of,
    with_interval,
)
from many_ranks import circulant, lanes
from node_speed import kernels, limits, overlap, shared_memory, split_calls
from offloading import congestion, hiding
from predicting import calibration, prediction
from pytorch_speed import pytorch_allreduce, pytorch_hosts, pytorch_steps
from reading import large_run
from replaying import estimate, goal, large_traces, training
from scale import scale
from tuning import preload, search, site_module, slow_link


def harness(options: argparse.Namespace) -> None:
    print("The harness against a bare MPI loop. Target: within 3% or 30 ns.")
    iterations = [max(12, min(3000, 40_000_000 // size)) for size in SIZES]

    def ours() -> list[float]:
        return [row["median_us"] for row in survey("default", "--launches=1", "--observe=false")]

    def bare() -> list[float]:
        requests = [f"{size}:{count}" for size, count in zip(SIZES, iterations, strict=True)]
        lines = output_of(*TWO_RANKS, BUILD / "tests/bare_loop", *requests).splitlines()
        return [float(line.split()[1]) / 1e3 for line in lines]

    def osu() -> list[float]:
        flags = ["-T", "mpi_float", "-m", "8:16777216", "-i", "100", "-x", "10"]
        lines = output_of(*TWO_RANKS, options.osu, *flags).splitlines()
        table = dict(line.split()[:2] for line in lines if line[:1].isdigit())
        return [float(table[str(size)]) for size in SIZES]

    times: dict[Callable[[], list[float]], list[list[float]]] = {ours: [], bare: [], osu: []}
    order = random.Random(1)
    for pair in range(options.pairs):
        for tool in order.sample([ours, bare], 2):
            times[tool].append(tool())
        if options.osu and pair % 10 == 0:
            times[osu].append(osu())

    titles = ("bytes", "ours us", "bare us", "OMB us", "extra ns")
    print(*(f"{title:>10}" for title in titles), " ours / bare, paired")
    for i, size in enumerate(SIZES):
        a, b, c = ([launch[i] for launch in times[tool]] for tool in (ours, bare, osu))
        ratios = with_interval([x / y for x, y in zip(a, b, strict=True)])
        extra_ns = 1e3 * median(x - y for x, y in zip(a, b, strict=True))
        omb = f"{median(c):10.2f}" if c else f"{'-':>10}"
        print(f"{size:10} {median(a):10.3f} {median(b):10.3f} {omb} {extra_ns:10.0f}  {ratios}")


def checking(_options: argparse.Namespace) -> None:
    print("Checked calls against unchecked ones, without and with priming calls.")
    sizes = [str(size) for size in SIZES[3:7]]
    for collective in ("allreduce", "allgather", "bcast"):
        command: list[Word] = [*TWO_RANKS, BUILD / "tests/check_effect", collective, *sizes]
        launches = [output_of(*command).splitlines() for _ in range(5)]
        for i, size in enumerate(sizes):
            without, primed = (median(float(it[i].split()[k]) for it in launches) for k in (0, 1))
            print(f"  {collective:10} {size:>8}  {without:.3f}  {primed:.3f}")


def executor(_options: argparse.Namespace) -> None:
    print("The executor against hand-written MPI. Target: within 5%.")
    launches = [output_of(*TWO_RANKS, BUILD / "tests/executor_overhead") for _ in range(15)]
    for lines in zip(*(it.splitlines() for it in launches), strict=True):
        collective, size, *_ = lines[0].split()
        by_hand, ours = ([float(line.split()[i]) for line in lines] for i in (2, 3))
        ratios = with_interval([a / b for a, b in zip(ours, by_hand, strict=True)])
        print(f"  {collective:10} {size:>6} B  by hand {median(by_hand):6.0f} ns, ratio {ratios}")


def survey_time(_options: argparse.Namespace) -> None:
    print("A survey against one mpirun per case with PICO's iteration counts. Target: 6x faster.")
    planned = output_of(COLLSCOPE, "plan", "--ranks=2", "--sizes=8", "--algorithms=mpi/*", "--json")
    names = [row["algorithm"] for row in json.loads(planned)]
    # The first are tuned's, in the order of their numbers.
    tuned = [
        "--mca",
        "coll_tuned_use_dynamic_rules",
        "1",
        "--mca",
        "coll_tuned_allreduce_algorithm",
    ]
    forcings = [[*tuned, str(number)] for number, _ in enumerate(["default", *names])]
    if "mpi/sm" in names:
        forcings[1 + names.index("mpi/sm")] = ["--mca", "coll_sm_priority", "100"]

    def one_launch_per_case() -> None:
        for forcing in forcings:
            for size in SIZES:
                count = 20000 if size // 4 <= 512 else 2000 if size // 4 <= 2**20 else 200
                output_of(*TWO_RANKS, *forcing, BUILD / "tests/bare_loop", f"{size}:{count}")

    peer = seconds_of(one_launch_per_case)
    ours = median(seconds_of(lambda: survey("default,mpi/*")) for _ in range(3))
    print(f"  one launch per case {peer:.1f} s, collscope {ours:.1f} s, {peer / ours:.1f}x faster")


def reference(_options: argparse.Namespace) -> None:
    print("The best ref/ allreduce against the default. Target: a geometric mean of 1.15.")
    first = survey("default,ref/*")

    def speedups(rows: list[dict[str, Any]], algorithm: str) -> list[float]:
        return [row["speedup"] for row in rows if row["algorithm"] == algorithm]

    names = sorted({row["algorithm"] for row in first} - {"default"})
    overall = max(names, key=lambda name: geometric_mean(speedups(first, name)))
    winners = [max(names, key=lambda name: speedups(first, name)[i]) for i in range(len(SIZES))]
    # The best of many is flattered by chance, so the figures come from fresh launches.
    fresh = survey(",".join(["default", overall, *winners]), "--launches=10")
    confirmed = [speedups(fresh, name)[i] for i, name in enumerate(winners)]
    for size, name, speedup in zip(SIZES, winners, confirmed, strict=True):
        print(f"{size:10}  {speedup:.2f}  {name}")
    print(f"  the best at each size: {geometric_mean(confirmed):.2f}")
    print(f"  {overall} at every size: {geometric_mean(speedups(fresh, overall)):.2f}")


def verifier(_options: argparse.Namespace) -> None:
    print("The verifier. Targets: 30 s for the first; 10 s and 1 GiB for Bine at 4096 ranks.")
    bine = ["latency", "bandwidth", "segmented", "hierarchical", "torus"]
    requests = [["--algorithms=ref/*", "--ranks=1:32"]]
    requests += [[f"--algorithms=ref/bine_{name}", "--ranks=4096"] for name in bine]
    for flags in requests:
        only = ["--collectives=allreduce"] if "--ranks=4096" in flags else []
        print(f"  {' '.join(flags):50} {usage_of(COLLSCOPE, 'verify', *flags, *only)}")


def compare_rates(_options: argparse.Namespace) -> None:
    print(output_of(BUILD / "tests/compare_rates"), end="")


def main() -> None:
    every = [harness, checking, executor, survey_time, reference, verifier]
    every += [phases, a_a, traffic, rank_order, simulation, large_run, scale]
    every += [shared_memory, split_calls, limits, kernels, overlap, circulant, lanes]
    every += [search, preload, slow_link, site_module, applications, cluster_applications]
    every += [large_traces, estimate, training, goal]
    every += [hiding, congestion, growth, compare_rates, prediction, calibration]
    every += [messages, fabric_cluster, fabric_model, soak, history]
    every += [pytorch_allreduce, pytorch_hosts, pytorch_steps]
    benchmarks = {benchmark.__name__: benchmark for benchmark in every}
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(benchmarks)} (default: all)")
    parser.add_argument("--osu", type=Path, help="an osu_allreduce built with the same MPI")
    parser.add_argument("--osu-pt2pt", type=Path, help="the directory of osu_latency and osu_bw")
    parser.add_argument("--loggopsim", type=Path, help="the directory of a built LogGOPSim")
    parser.add_argument("--pairs", type=int, default=100, help="launch pairs against a peer")
    options = parser.parse_args()
    for name in options.names:
        if name not in benchmarks:
            parser.error(f"unknown benchmark {name}; choose from {', '.join(benchmarks)}")
    for name in options.names or benchmarks:
        benchmarks[name](options)
        print(flush=True)


if __name__ == "__main__":
    main()
