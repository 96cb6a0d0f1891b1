"""Files of each released format must open, whole, in every later release.

Never change a sample. A new version gets a folder of its own.
"""

import csv
import json
import re
import shutil
from pathlib import Path

import pytest

import collscope as package
from collscope.errors import InputError
from programs import collscope, version_of
from tunings import run_tuned
from workloads import call, write_workload


@pytest.fixture(autouse=True)
def _samples(_in_a_scratch_directory):
    shutil.copytree(Path(__file__).with_name("v1"), ".", dirs_exist_ok=True)


def rows_of(file):
    with open(file, newline="") as text:
        return list(csv.DictReader(text))


def test_a_run_gives_the_figures_that_it_gave():
    collscope("show", "run")
    for name in ["summary.csv", "phases.csv"]:
        stored = rows_of(name)
        assert [{key: row[key] for key in stored[0]} for row in rows_of(f"run/{name}")] == stored
    results = package.load("run")
    samples = results.samples()
    assert (samples["flag"] != "warm_up").sum() == results.summary["samples"].sum() == 48
    assert set(results.metadata["host"]) == {"node0"}
    assert "ref/ring" in collscope("explain", "run").stdout


def test_an_experiment_gives_the_cases_that_it_gave():
    planned = json.loads(collscope("plan", "experiment.json", "--json").stdout)
    assert [(it["algorithm"], str(it["bytes"]), it["settings"]) for it in planned] == [
        (it["algorithm"], it["bytes"], it["settings"]) for it in rows_of("summary.csv")
    ]


def test_a_site_gives_its_queue_and_its_limits():
    flags = ["submit", "--site=site.json", "--dry-run"]
    script = collscope(*flags, "--nodes=2").stdout
    for line in ["--account=physics", "--partition=compute", "--constraint=ib"]:
        assert f"#SBATCH {line}\n" in script
    assert "16" in collscope(*flags, "--nodes=17", expect=2).stderr


@pytest.mark.parametrize(
    ("file", "count", "size"), [("workload.jsonl", 6, 21504), ("model.json", 16, 164620)]
)
def test_a_workload_gives_its_calls(file, count, size):
    rows = json.loads(collscope("replay", file, "--summary", "--json").stdout)
    assert (sum(it["calls"] for it in rows), sum(it["bytes"] for it in rows)) == (count, size)


def test_a_decision_table_steers_a_program():
    table = Path("tuning/table.json")
    table.write_text(table.read_text().replace("Open MPI 4.1.4", version_of("openmpi")))
    assert "by shm/flat" in run_tuned("openmpi", 2, "types")
    flags = ["--tuning=tuning", "--launches=1"]
    assert "shm/flat" in collscope("replay", write_workload([call("allreduce", 8)]), *flags).stdout


@pytest.mark.parametrize(
    ("file", "key", "command"),
    [
        ("run/manifest.json", "format", "show run"),
        ("experiment.json", "version", "plan experiment.json"),
        ("site.json", "version", "plan --site=site.json"),
        ("workload.jsonl", "workload_format", "replay workload.jsonl --summary"),
        ("model.json", "version", "replay model.json --summary"),
        ("tuning/table.json", "format", "replay model.json --tuning=tuning"),
    ],
)
def test_a_newer_version_is_refused_before_its_new_keys(file, key, command):
    text = Path(file).read_text()
    Path(file).write_text(re.sub(rf'"{key}": ?1', f'"new": 0, "{key}": 99', text, count=1))
    message = collscope(*command.split(), expect=2).stderr
    assert re.search(f"{file}.*version 99, and this collscope reads up to [12]; upgrade", message)


def test_python_refuses_a_newer_run_too():
    collscope("show", "run")
    manifest = Path("run/manifest.json")
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(InputError, match="version 99"):
        package.load("run")


def test_a_version_2_table_keeps_its_predictions():
    tuning = Path(__file__).with_name("v2") / "tuning"
    flags = ["--ranks=3,4", "--nodes=1", "--sizes=8,320,384", "--json"]
    rows = json.loads(collscope("rules", tuning, *flags).stdout)
    assert [it["basis"] for it in rows] == ["predicted", None, None, None, "predicted", "measured"]


def test_a_test_of_the_fabric_gives_the_faults_that_it_gave():
    (fault,) = json.loads(collscope("show", "fabric", "--json", expect=1).stdout)
    assert (fault["kind"], fault["where"], round(fault["slowdown"])) == ("node", "all", 40)
    collscope("history", "fabric", expect=4)
