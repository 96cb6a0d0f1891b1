"""Real SLURM on many nodes, with a launcher that now and then fails to start its step."""

import json
from pathlib import Path

import pytest

from cluster import on_cluster
from programs import IS_THOROUGH, launches, summary
from tunings import read_table

pytestmark = pytest.mark.one_core
NODES = 32 if IS_THOROUGH else 8

# Some launches ask for a node that their job lacks. A tuning's first is one of them, since the
# measured times decide whether it has a second. The run's fifth waits, so that it cannot end before
# it is told to stop.
SRUN = """#!/bin/bash
case " $* " in
  *out/launches/000[24]" "* | *tuned/launches/0001" "*) exec srun --nodelist=absent "$@";;
  *out/launches/0005" "*) until [ -e "$(dirname "$0")/stopped" ]; do sleep 0.1; done;;
esac
exec srun "$@"
"""


def test_submit_resume_and_tune_on_many_nodes():
    Path("srun").write_text(SRUN)
    Path("srun").chmod(0o755)
    Path("site.json").write_text('{"inherits": "slurm", "launcher": "./srun"}')
    flags = f"--site site.json --nodes {NODES} --collectives allreduce --sizes 4K --iterations 2"
    text = on_cluster(
        f"""
        collscope submit {flags} --launches 2 --out out \
            --algorithms default,mpi/ring,ref/bine_latency
        await "test -d out/launches/0005"
        scancel --batch --signal=USR1 $(squeue -h -o %i)
        status collscope show out --follow
        touch stopped
        collscope resume out --submit
        status collscope show out --follow
        collscope tune --submit {flags} --algorithms mpi/rabenseifner --launches 3 --out tuned
        status collscope show tuned --follow""",
        NODES=NODES,
    )
    assert [it for it in text.splitlines() if it.startswith("exit")] == [
        "exit 3",
        "exit 0",
        "exit 0",
    ]
    assert {(row["status"], row["nodes"], row["launches"]) for row in summary()} == {
        ("ok", str(NODES), "2")
    }
    assert summary()[1]["observed"] == "mpi/ring"
    assert launches()[-1]["ranks"][-1]["switch_path"] == f"top.s1.n{NODES}"
    assert read_table("tuned")["standing"] == "confirmed"
    for run in ["out", "tuned"]:
        first = json.loads(Path(run, "jobs/submitted.jsonl").read_text().splitlines()[0])
        assert "did not start, and is tried again (2 of 6)" in Path(run, first["log"]).read_text()
