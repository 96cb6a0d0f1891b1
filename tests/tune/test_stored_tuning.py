"""A tuning after it is written: an unsafe one from 0.1.0, `tune --recheck`, and env.sh."""

import json
import os
import shutil
from pathlib import Path

import pytest

from cluster import REMOTE_SHELL, on_cluster
from programs import (
    BUILD,
    MPIRUN,
    PRIVATE_NETWORK,
    collscope,
    execute,
    require_namespaces,
    version_of,
)
from tunings import read_table
from workloads import call, write_workload

PROGRAM = BUILD / "tests/mixed_bcast-openmpi"
LEFT_OUT = "mpi/split_binary_tree for bcast on 2 ranks (4 KiB to <32 KiB) is left out"


def copy_old_tuning(directory="old/tuning", keeps=lambda rule: True):
    shutil.copytree(Path(__file__).with_name("unsafe_tuning"), directory)
    file = Path(directory, "table.json")
    table = json.loads(file.read_text()) | {"library": version_of("openmpi")}
    file.write_text(json.dumps(table | {"rules": list(filter(keeps, table["rules"]))}))


def contents(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


def is_small(rule):
    return rule["to_bytes"] < 2**16


@pytest.fixture
def _rechecked():
    copy_old_tuning(keeps=is_small)
    collscope("tune", "--recheck", "old")


def sourced(*command, script="old/tuning/env.sh", prefix=(), **options):
    shell = ["sh", "-euc", '. "$0"; . "$0"; exec "$@"', Path(script).absolute()]
    return execute(*prefix, *shell, *command, **options)


@pytest.mark.parametrize("derived_rank", [0, 1])
def test_exec_leaves_an_old_table_s_unsafe_rule_out_and_says_so(derived_rank):
    copy_old_tuning()
    before = contents("old")
    done = collscope("exec", "--tuning=old", "--", *MPIRUN, "-n", 2, PROGRAM, derived_rank)
    assert done.stderr.count(LEFT_OUT) == 1
    assert "4096 7 0 0  # rabenseifner" in done.stdout
    assert "bcast" not in done.stdout
    assert contents("old") == before


def test_a_replay_leaves_it_out_too():
    copy_old_tuning()
    workload = write_workload([call("bcast", 8192)])
    assert LEFT_OUT in collscope("replay", workload, "--tuning=old", "--launches=1").stderr


def test_a_recheck_mends_the_table_and_its_script_without_measuring():
    copy_old_tuning(keeps=is_small)
    assert LEFT_OUT in collscope("tune", "--recheck", "old", "--timeout=5min").stdout
    table = read_table("old")
    assert [(it["algorithm"], it["checked"]) for it in table["rules"]] == [
        ("mpi/rabenseifner", True),
        ("shm/flat", True),
    ]
    assert [path.name for path in Path("old/tuning/proof").iterdir()] == ["conformance-1"]
    # mpirun looks for a program in the working directory too, and so must our agent.
    Path("program").symlink_to(PROGRAM)
    agent = {"OMPI_MCA_orte_fork_agent": "env A=1", "PRTE_MCA_odls_base_exec_agent": "env A=1"}
    assert "rabenseifner" in sourced(*MPIRUN, "-n", 2, "program", 0).stdout
    assert sourced(*MPIRUN, "-n", 1, "printenv", "A", env=agent).stdout == "1\n"
    done = collscope("exec", "--tuning=old", "--", *MPIRUN, "-n", 2, PROGRAM, 1)
    assert "warning" not in done.stderr


def test_a_recheck_into_another_directory_keeps_its_path_as_text():
    copy_old_tuning(keeps=is_small)
    before = contents("old")
    for out, is_plain in [("a'b;touch>x", True), ("a $(touch x)", False)]:
        collscope("tune", "--recheck=old", "--out", out)
        done = sourced(*MPIRUN, "-n", 2, PROGRAM, 0, script=f"{out}/tuning/env.sh")
        assert ("rabenseifner" in done.stdout) == is_plain
        assert ("keeps its defaults" in done.stderr) != is_plain
    assert not Path("x").exists()
    assert contents("old") == before
    assert "exists" in collscope("tune", "--recheck=old", "--out=old", expect=2).stderr


@pytest.mark.usefixtures("_rechecked")
def test_env_sh_sets_nothing_for_another_version_or_a_changed_file():
    Path("ompi_info").write_text(f"#!/bin/sh\necho Open MPI v{version_of('openmpi')[9:]}1\n")
    Path("ompi_info").chmod(0o755)
    other = sourced("env", env={"PATH": f"{Path.cwd()}:{os.environ['PATH']}"})
    assert f"this tuning is for {version_of('openmpi')}" in other.stderr
    assert "coll_tuned" in sourced("env").stdout
    with open("old/tuning/openmpi.rules", "a") as rules:
        rules.write("\n")
    changed = sourced("env")
    assert "missing or changed" in changed.stderr
    assert "coll_tuned" not in other.stdout + changed.stdout


@pytest.mark.usefixtures("_rechecked")
def test_mpirun_stops_if_a_host_does_not_see_the_rules():
    require_namespaces()
    hide = f"mount --bind /dev/null {Path.cwd()}/old/tuning/openmpi.rules; hostname"
    Path("on").write_text(REMOTE_SHELL.replace("--uts", "--uts --mount").replace("hostname", hide))
    Path("on").chmod(0o755)
    variables = {"OMPI_MCA_plm_rsh_agent": Path("on").absolute()}
    command = [*MPIRUN, "--host", "localhost,n2", "-n", 2, PROGRAM]
    done = sourced(*command, prefix=PRIVATE_NETWORK, env=variables, expect=2)
    assert "n2 does not see the rules" in done.stderr


@pytest.mark.usefixtures("_rechecked")
def test_a_job_keeps_its_defaults_if_a_node_does_not_see_the_rules():
    text = on_cluster(f"""
        job() {{ salloc -N2 sh -ec '. old/tuning/env.sh; srun --mpi=pmix -n2 {PROGRAM} 0'; }}
        job > shared 2>&1
        nsenter -m -t "$(cat "$COLLSCOPE_CLUSTER/n2.pid")" mount -t tmpfs tmpfs "$PWD/old"
        job
    """)
    assert "rabenseifner" in Path("shared").read_text()
    assert "not every node of this job sees" in text
    assert "rabenseifner" not in text
