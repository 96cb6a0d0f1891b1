"""Predictions for node counts that were left out, on PICO's results from two supercomputers."""

import argparse
import csv
import io
import json
import os
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from instruments import BUILD, COLLSCOPE, output_of, scratch_directory

Row = dict[str, str]
# SimGrid holds all ranks' buffers at once, and its time grows with the number of messages.
SIMULATED_NODES = [4, 8, 16, 32, 128, 200, 254]
SIMULATED_BYTES = 1 << 20
# Above 128 nodes, only these are simulated.
FEW_MESSAGES = ["recursive_doubling", "rabenseifner", "bine_latency", "bruck", "bine_permute"]


def by_scale(system: str) -> list[Row]:
    """The cases with one rank on each node."""
    path = Path(os.environ.get("COLLSCOPE_TEST_DATA", "/nonexistent"), "pico/by_scale.csv")
    with path.open(newline="") as file:
        rows = csv.DictReader(file)
        return [it for it in rows if it["system"] == system and it["nodes"] == it["ranks"]]


def import_rows(rows: Iterable[Row], out: str) -> str:
    """Writes the medians in PICO's layout, so that they take a user's way into collscope."""
    root = Path(f"{out}-files")
    tests: dict[tuple[str, str, str], int] = {}
    for row in rows:
        test = tests.setdefault((row["run"], row["nodes"], row["collective"]), len(tests))
        folder = root / "machine" / row["run"] / str(test)
        folder.mkdir(parents=True, exist_ok=True)
        name = f"{int(row['bytes']) // 4}_{row['algorithm']}_int32.csv"
        (folder / name).write_text(f"highest\n{round(1000 * float(row['median_us']))}\n")
    lines = ["timestamp,test_id,nnodes,tasks_per_node,collective_type,mpi_lib,mpi_lib_version"]
    lines += [f"{run},{it},{n},1,{name.upper()},OMPI,4.1" for (run, n, name), it in tests.items()]
    (root / "machine_metadata.csv").write_text("\n".join(lines) + "\n")
    output_of(COLLSCOPE, "import", root, "--pool", f"--out={out}")
    return out


def print_gains(title: str, cells: list[Row]) -> None:
    gains = [float(it["gain"] or 1) for it in cells]
    print(
        f"  {title:24} {len(cells):4} cells, gain {geometric_mean(gains):.3f}"
        f" (in hindsight {geometric_mean(float(it['best']) for it in cells):.3f}),"
        f" {sum(it < 1 / 1.1 for it in gains)} over 10% slower, worst {min(gains):.2f};"
        f" {sum(not it['gain'] for it in cells)} chose an algorithm without a time"
    )


def prediction(_options: argparse.Namespace) -> None:
    print("Rules for node counts left out. Target: a gain of 1.35, and 1% of cells 10% slower.")
    cells = {}
    with scratch_directory():
        for system in ("fugaku", "leonardo"):
            text = output_of(
                BUILD / "tests/prediction_replay", import_rows(by_scale(system), system)
            )
            cells[system] = list(csv.DictReader(io.StringIO(text)))
    cells["both"] = cells["fugaku"] + cells["leonardo"]
    for kind in ("interpolated", "extrapolated"):
        for system, rows in cells.items():
            print_gains(f"{system}, {kind}", [it for it in rows if it["kind"] == kind])


def simulated_factors(cases: list[dict[str, Any]], platform: str) -> list[float]:
    """How far SimGrid's time for each case's schedule is from the measured one."""
    factors = []
    for collective in ("allreduce", "allgather"):
        own = [it for it in cases if it["collective"] == collective]
        names = {str(it["algorithm"]).replace("mpi/", "ref/") for it in own}
        if not own:
            continue
        flags = [f"--collectives={collective}", f"--algorithms={','.join(names)}"]
        flags += [
            f"--ranks={own[0]['ranks']}",
            f"--sizes={','.join({str(it['bytes']) for it in own})}",
        ]
        flags += ["--libraries=simgrid", f"--settings=platform={platform}", "--datatypes=int32"]
        with scratch_directory():
            rows = json.loads(output_of(COLLSCOPE, "run", *flags, "--json"))
        for it in own:
            # A run rounds a size down to whole blocks.
            name = str(it["algorithm"]).replace("mpi/", "ref/")
            below = [
                row for row in rows if row["algorithm"] == name and row["bytes"] <= it["bytes"]
            ]
            ratio = max(below, key=lambda row: row["bytes"])["median_us"] / it["measured_us"]
            factors.append(max(ratio, 1 / ratio))
    return factors


def print_factors(title: str, calibrated: list[float], shipped: list[float]) -> None:
    medians = f"{median(calibrated):.2f}, uncalibrated {median(shipped):.2f}"
    print(f"  SimGrid, {title}, {len(shipped)} cases: {medians}", flush=True)


def calibration(_options: argparse.Namespace) -> None:
    print("Leonardo's allreduce and allgather at node counts left out. Target: a factor of 1.3.")
    rows = [it for it in by_scale("leonardo") if it["collective"] in ("allreduce", "allgather")]
    with scratch_directory():
        whole = import_rows(rows, "whole")
        cases = json.loads(output_of(COLLSCOPE, "calibrate", whole, "--out=whole.xml", "--json"))
        formula = median(it["held_out_factor"] for it in cases)
        print(f"  the fitted model, {len(cases)} cases: {formula:.3f}")
        calibrated: list[float] = []
        shipped: list[float] = []
        for nodes in SIMULATED_NODES:
            rest = import_rows((it for it in rows if int(it["nodes"]) != nodes), f"without{nodes}")
            platform = Path(f"{rest}.xml").absolute()
            output_of(COLLSCOPE, "calibrate", rest, f"--out={platform}")
            chosen = [it for it in cases if it["nodes"] == nodes and it["bytes"] <= SIMULATED_BYTES]
            if nodes > 128:
                chosen = [it for it in chosen if it["algorithm"][4:] in FEW_MESSAGES]
            ours, before = (simulated_factors(chosen, it) for it in (str(platform), "dragonfly"))
            print_factors(f"{nodes} nodes", ours, before)
            calibrated += ours
            shipped += before
        print_factors("all", calibrated, shipped)
