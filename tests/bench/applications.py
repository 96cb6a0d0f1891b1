"""Debian's scientific programs on their own examples: recorded, tuned and tried."""

import argparse
import gzip
import json
import math
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from instruments import COLLSCOPE, MPIRUN, ROOT, output_of, scratch_directory

PACKAGES = (
    "quantum-espresso quantum-espresso-data cp2k openfoam openfoam-examples lammps lammps-examples "
    "libpetsc-real-dev libpetsc3.18-dev-examples libopenblas0-serial"
)
DOCS = Path("/usr/share/doc")
VARIABLES = {"OMP_NUM_THREADS": "1", "WM_PROJECT_DIR": "/usr/share/openfoam"}
DECOMPOSITION = """
FoamFile { version 2.0; format ascii; class dictionary; object decomposeParDict; }
numberOfSubdomains %d; method simple; coeffs { n (%d 1 1); }
"""


class Example(NamedTuple):
    command: list[str]
    #: Judges a tuned run's output, given that of a run without the tuning.
    is_right: Callable[[str, str], bool]


def last_number(pattern: str, text: str) -> float:
    return float(re.findall(pattern + r"\s*(\S+)", text)[-1].rstrip(","))


def agrees(pattern: str, text: str, reference: str, tolerance: float) -> bool:
    values = (last_number(pattern, it) for it in (text, reference))
    return math.isclose(*values, rel_tol=tolerance)


def unpacked(path: Path) -> str:
    return gzip.decompress(path.read_bytes()).decode()


def espresso(example: str, name: str) -> Example:
    """The final energy must be that of the reference output which comes with the example."""
    folder = DOCS / "quantum-espresso/examples/PW" / example
    script = unpacked(folder / "run_example.gz").replace("$diago", "david")
    text = script.split(f"cat > {name}.in << EOF\n")[1].split("EOF")[0]
    text = text.replace("$PSEUDO_DIR", "/usr/share/espresso/pseudo").replace("$TMP_DIR", ".")
    Path("input").write_text(text)
    reference = unpacked(folder / f"reference/{name}.out.gz")
    return Example(
        ["pw.x", "-in", "input"], lambda out, _: agrees("! +total energy +=", out, reference, 1e-6)
    )


def cp2k(name: str) -> Example:
    path = next(DOCS.glob(f"cp2k/examples/{name}.inp*"))
    Path("input").write_text(unpacked(path) if path.suffix == ".gz" else path.read_text())
    return Example(
        ["cp2k.psmp", "-i", "input"],
        lambda out, plain: "PROGRAM ENDED" in out
        and agrees(r"ENERGY\| Total.*:", out, plain, 1e-7),
    )


def openfoam(ranks: int) -> Example:
    shutil.copytree(DOCS / "openfoam-examples/examples/incompressible/pisoFoam/RAS/cavity", "case")
    Path("case/system/decomposeParDict").write_text(DECOMPOSITION % (ranks, ranks))
    for tool in ("blockMesh", "decomposePar"):
        output_of(tool, "-case", "case")
    return Example(
        ["pisoFoam", "-case", "case", "-parallel"],
        lambda out, plain: last_number("sum local =", out) < 1e-7
        and agrees("Courant Number mean:", out, plain, 1e-4),
    )


def petsc(unknowns: int) -> Example:
    """The tutorial's tridiagonal system, by GMRES with one dot product at a time."""
    source = next(
        Path("/usr/share/petsc").glob("*/share/petsc/examples/src/ksp/ksp/tutorials/ex23.c")
    )
    flags = output_of("pkg-config", "--cflags", "--libs", "PETSc").split()
    output_of("mpicc", "-O2", source, "-o", "ex23", *flags)
    options = (
        f"-n {unknowns} -ksp_gmres_modifiedgramschmidt -ksp_max_it 1000000 -ksp_converged_reason"
    )
    return Example(
        ["./ex23", *options.split()],
        lambda out, plain: "CONVERGED_RTOL" in out and agrees("Norm of error", out, plain, 0.01),
    )


def lammps() -> Example:
    folder = Path("/usr/share/lammps/examples/melt")
    return Example(
        ["lmp", "-log", "none", "-in", str(folder / "in.melt")],
        lambda out, plain: agrees(r"(?m)^ +250 ", out, plain, 1e-6),
    )


def try_example(
    name: str, example: Example, launcher: list[str], pairs: int, wrap: list[str]
) -> None:
    """`wrap` runs a shell script on the machine to be tried."""
    command = shlex.join([*launcher, *example.command])
    script = f"""
        {COLLSCOPE} record --out app -- {command} > /dev/null
        {COLLSCOPE} explain app --json > profile.json
        grep -q '"is_worth_tuning": true' profile.json || [ {pairs} -gt 0 ] || exit 0
        {COLLSCOPE} tune --workload app --out tuned > rules.txt
        {COLLSCOPE} trial --tuning tuned --pairs {max(pairs, 1)} --out trial --json \\
          -- {command} > trial.json || test -s trial.json"""
    done = subprocess.run([*wrap, script], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(f"  {name}: FAILED\n{done.stderr[-2000:]}")
        return
    profile = json.loads(Path("profile.json").read_text())
    shares = [
        f"{it} {profile[it + '_share']:.1%}" for it in ("transfer", "waiting", "point_to_point")
    ]
    ceiling = f"ceiling {profile['best_speedup']:.3f}"
    print(f"  {name}: {profile['run_s']:.2f} s, {', '.join(shares)}, {ceiling}")
    if not Path("trial.json").exists():
        print("    too little to gain, so not tuned", flush=True)
        return
    trial = json.loads(Path("trial.json").read_text())[0]
    plain = Path("trial/default-1.log").read_text()
    checks = [example.is_right(it.read_text(), plain) for it in Path("trial").glob("tuned-*.log")]
    print(Path("rules.txt").read_text().split("\nNot timed")[0])
    print(f"    {sum(checks)} of {len(checks)} tuned runs pass; {trial['default_s']:.2f} s untuned")
    interval = f"({trial['speedup_low']:.3f} - {trial['speedup_high']:.3f})"
    print(f"    {trial['verdict']}, {trial['speedup']:.3f} {interval}", flush=True)


def has_programs() -> bool:
    os.environ.update(VARIABLES)
    if all(map(shutil.which, ["pw.x", "cp2k.psmp", "pisoFoam", "lmp"])):
        return True
    print(f"  skipped; install {PACKAGES}")
    return False


def applications(_options: argparse.Namespace) -> None:
    print("Real programs at two ranks. Targets: one is 5% faster, and none is slower.")
    # A program with 0 pairs is tuned only if its profile says that it is worth it.
    examples: list[tuple[str, Callable[[], Example], int]] = [
        ("PETSc ex23", lambda: petsc(1000), 40),
        ("OpenFOAM cavity", lambda: openfoam(2), 16),
        ("Quantum ESPRESSO si.md8", lambda: espresso("example03", "si.md8"), 12),
        ("CP2K H2O", lambda: cp2k("H2O"), 24),
        ("LAMMPS melt", lammps, 0),
    ]
    for name, prepare, pairs in examples if has_programs() else []:
        with scratch_directory():
            try_example(name, prepare(), [*MPIRUN, "-n", "2"], pairs, ["bash", "-ec"])


def cluster_applications(_options: argparse.Namespace) -> None:
    print("Real programs on two nodes with a link of 200 Mbit/s. Target: one is 20% faster.")
    slow_link = """
        for link in trunk0 trunk1; do
          tc qdisc add dev $link root tbf rate 200mbit burst 128kb latency 100ms
        done
        salloc -N2 -w n2,n3 --ntasks-per-node=4 bash -ec "$0"
    """
    wrap = [str(ROOT / "scripts/cluster"), "bash", "-ec", slow_link]
    examples: list[tuple[str, Callable[[], Example]]] = [
        ("PETSc ex23", lambda: petsc(200)),
        ("CP2K argon", lambda: cp2k("argon")),
    ]
    for name, prepare in examples if has_programs() else []:
        with scratch_directory():
            try_example(name, prepare(), MPIRUN, 6, wrap)
