"""Predicted traffic against the byte counters of the link between the cluster's two switches."""

import json
from pathlib import Path

import pytest

from cluster import REMOTE_SHELL, hosts, on_cluster
from programs import collscope, launches

pytestmark = pytest.mark.one_core

SRUN = "srun --mpi=pmix --distribution=arbitrary -n 4"
CASES = {
    "ring": "--algorithms=ref/ring",
    "bine": "--algorithms=ref/bine_latency",
    "binomial": "--collectives=bcast --algorithms=ref/binomial_halving",
    "library": "--algorithms=mpi/rabenseifner",
}


def test_predictions_are_within_two_percent_of_the_counters():
    script = """
        crossed() { ip -s -j link show trunk0; }
        printf '%s\\n' n1 n2 n3 n4 > packed
        printf '%s\\n' n1 n3 n2 n4 > dealt"""
    runs = [(f"{order}-{name}", order, name) for order in ["packed", "dealt"] for name in CASES]
    for out, order, name in runs:
        launch = f"SLURM_HOSTFILE={order} {SRUN} collscope-runner {CASES[name]} --out={out}"
        # With cold caches there are no priming calls, whose number depends on the times.
        launch += " --sizes=4M --iterations=4 --cache=cold"
        script += f"\ncrossed > {out}.before; {launch}; crossed > {out}.after"
        script += f"\n{launch} --observe-only" if name == "library" else ""
    on_cluster(script)

    def counter(file):
        counts = json.loads(Path(file).read_text())[0]["stats64"]
        return counts["rx"]["bytes"] + counts["tx"]["bytes"]

    predictions = {}
    for out, _, _ in runs:
        samples = len(collscope("show", out, "--samples").stdout.splitlines()) - 1
        (row,) = json.loads(collscope("traffic", out, "--json").stdout)
        predictions[out] = row["global_bytes"]
        counted = (counter(f"{out}.after") - counter(f"{out}.before")) / (samples + 3)  # 3 checks
        print(f"{out}: counted / predicted = {counted / row['global_bytes']:.4f}")
        assert counted == pytest.approx(row["global_bytes"], rel=0.02), out
    assert predictions["dealt-ring"] == 2 * predictions["packed-ring"]


def test_every_launcher_accepts_the_suggested_order():
    flags = "--algorithms=ref/ring --sizes=64 --iterations=1"
    Path("on").write_text(REMOTE_SHELL)
    Path("on").chmod(0o755)
    on_cluster(f"""
        collscope traffic --topology slurm --hosts n4,n1,n3,n2 --algorithms ref/ring --reorder order
        SLURM_HOSTFILE=order {SRUN} collscope-runner {flags} --out=srun
        mpiexec.mpich -launcher rsh -launcher-exec ./on -f order -n 4 -prepend-rank hostname |
          sort | cut -d" " -f2 > mpich
        salloc -N4 bash -ec '
          mpirun.openmpi --allow-run-as-root --hostfile order --map-by seq -n 4 \\
            collscope-runner {flags} --out=openmpi
          collscope traffic --algorithms ref/ring --json > job.json'""")
    order = Path("order").read_text().split()
    assert order == ["n4", "n3", "n1", "n2"]
    for launcher in ["srun", "openmpi"]:
        assert hosts(launches(launcher)[0]).split() == order
    assert Path("mpich").read_text().split() == order
    assert json.loads(Path("job.json").read_text())[0]["global_bytes"] == 3 * 2**20
