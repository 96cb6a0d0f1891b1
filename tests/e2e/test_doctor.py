"""`doctor`, and runners under the wrong launcher."""

import json
from pathlib import Path

import pytest

from programs import BUILD, MPIRUN, QUICK, collscope, execute, launcher_of, version_of

pytestmark = pytest.mark.stock


def findings(*flags, **options):
    return json.loads(collscope("doctor", "--json", *flags, **options).stdout)


def test_a_sound_machine_has_no_problem_and_each_warning_a_remedy():
    rows = findings()
    subjects = {row["subject"] for row in rows}
    assert subjects >= {"openmpi launcher", "mpich launcher", "mpich binding", "timer", "noise"}
    assert version_of("mpich") in "".join(row["finding"] for row in rows)
    assert all(bool(row["remedy"]) == (row["level"] == "warning") for row in rows)


def test_faults_of_the_set_up_are_found():
    Path("site.json").write_text(
        json.dumps({"launcher": launcher_of("openmpi"), "binding": "none"})
    )
    variables = {"OMPI_MCA_coll_tuned_prioriti": 1, "UCX_TLS": "tcp", "UCX_AUTH_KEY": "hunter2"}
    variables["OMPI_MCA_spml"] = "ucx"  # of OpenSHMEM

    rows = findings("--site=site.json", env=variables, expect=3)
    problems, warnings = (
        " ".join(row["finding"] for row in rows if row["level"] == level)
        for level in ["problem", "warning"]
    )
    assert "is Open MPI's launcher, and collscope-runner-mpich is built with MPICH" in problems
    assert 'did you mean "OMPI_MCA_coll_tuned_priority"?' in problems
    assert "UCX_TLS=tcp changes" in warnings
    assert "OMPI_MCA_spml=ucx changes" in warnings
    assert "can meet on one core" in warnings
    assert "hunter2" not in warnings


def test_run_refuses_another_library_s_launcher():
    variables = {"COLLSCOPE_MPIRUN": launcher_of("openmpi")}
    done = collscope("run", "--libraries=mpich", "--out=out", env=variables, expect=2)
    assert "is Open MPI's launcher" in done.stderr
    assert not Path("out").exists()


def test_by_hand_an_mpich_runner_under_open_mpi_s_launcher_is_named():
    runner = BUILD / "bin/collscope-runner-mpich"
    done = execute(*MPIRUN, "-n", 2, runner, *QUICK, "--sizes=8", "--out=out", expect=None)
    assert f"built with {version_of('mpich')}, and Open MPI's launcher started it" in done.stderr
    # A later MPICH aborts while it starts.
    if version_of("mpich").startswith("MPICH 4.0"):
        assert done.returncode == 2
        assert "as 2 separate jobs of one rank" in done.stderr
    assert not Path("out").exists()
