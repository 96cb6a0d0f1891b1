"""Rules for unmeasured rank counts, `collscope rules` and `collscope deploy`."""

import json
import os
import shutil
from pathlib import Path

import pytest

from cluster import on_cluster
from programs import BUILD, ROOT, by_hand, collscope, execute, library
from seeded import BRIEF, measure
from skips import expected
from tunings import application, invent_times, launch, read_table, replaced, rule, write_table

pytestmark = pytest.mark.one_core

LOOP = BUILD / "tests/bare_loop"
FIVE_TO_SEVEN = {"prediction": {"most_ranks": 7, "most_nodes": 0}}


def answers(*flags, tuning="out"):
    rows = json.loads(collscope("rules", tuning, "--json", *flags).stdout)
    return [(it["ranks"], it["algorithm"], it["basis"]) for it in rows]


def tune_from_invented(algorithm, ranks="2,4", mpi="openmpi"):
    flags = [f"--libraries={mpi}", f"--ranks={ranks}", "--sizes=64,4K", "--collectives=allreduce"]
    measure(*flags, f"--algorithms=default,{algorithm}", "--cache=written")
    invent_times(lambda case: 1000 if case["algorithm"] == "default" else 200)
    return collscope("tune", "--from=out").stdout


def test_a_job_between_the_measured_ones_is_served_as_rules_says():
    assert "Predicted for other jobs of 3 ranks" in tune_from_invented("shm/auto")
    assert answers("--ranks=2:5", "--nodes=1", "--sizes=1K", "--collectives=allreduce") == [
        (2, "shm/auto", "measured"),
        (3, "shm/auto", "predicted"),
        (4, "shm/auto", "measured"),
        (5, "default", None),
    ]
    assert all(it["checked"] for it in read_table()["rules"])
    for ranks in (3, 5):
        command = [*launch("openmpi", ranks), LOOP, "1024:5"]
        report = collscope("exec", "--tuning=out", "--report", "--", *command).stderr
        assert bool(replaced(report)) == (ranks == 3)
    assert "      3      1  a a a a" in collscope("rules", "out").stdout
    collscope("rules", "out", "--plot=maps")
    assert "predicted" in Path("maps/rules-allreduce.csv").read_text()


@pytest.mark.parametrize(
    ("mpi", "algorithm"), [("openmpi", "mpi/basic_linear"), ("mpich", "mpi/recursive_doubling")]
)
def test_the_real_library_follows_a_predicted_rule(mpi, algorithm):
    tune_from_invented(algorithm, mpi=mpi)
    (predicted,) = (it for it in read_table()["rules"] if "prediction" in it)
    assert (predicted["ranks"], predicted["checked"]) == (3, True)
    assert predicted["obedience"] != "unverified"


def test_one_rank_count_is_too_few_to_predict_from():
    assert "measure at least two" in tune_from_invented("shm/auto", ranks="2")
    assert answers("--ranks=3", "--sizes=1K") == [(3, "default", None)]


def test_a_spot_check_sets_aside_a_prediction_that_does_not_hold():
    flags = [
        "--ranks=2,4,8",
        "--collectives=allreduce",
        "--sizes=4K",
        "--datatypes=float64",
        "--algorithms=ref/recursive_doubling",
    ]
    slowed = {"LD_PRELOAD": library("faulty_rule"), "SLOW_ALLREDUCE": 1, "SLOW_MESSAGES_AT": 3}
    collscope("tune", *flags, *BRIEF, "--out=out", env=slowed)
    table = read_table()
    assert [
        it["prediction"]["spot_checked_ranks"] for it in table["rules"] if "prediction" in it
    ] == [5]
    assert ["spot check of 3 ranks" in it["objection"] for it in table["rejected"]] == [True]


def test_a_wrong_result_in_a_spot_check_rules_the_algorithm_out_everywhere():
    flags = ["--ranks=2,4", "--collectives=allreduce", "--sizes=4K", "--datatypes=float64"]
    faulty = {"LD_PRELOAD": library("faulty_rule"), "SLOW_ALLREDUCE": 1, "WRONG_MESSAGES_AT": 3}
    collscope("tune", *flags, "--algorithms=ref/ring", *BRIEF, "--out=out", env=faulty)
    table = read_table()
    assert table["rules"] == []
    assert any("ruled out for allreduce, by a spot check of 3 ranks" in it for it in table["notes"])


def test_a_version_1_table_keeps_its_exact_rank_counts():
    old = ROOT / "tests/formats/v1/tuning"
    first = json.loads((old / "table.json").read_text())["rules"][0]
    ranks = first["ranks"]
    flags = [f"--collectives={first['collective']}", f"--sizes={first['from_bytes']}"]
    found = answers(f"--ranks={ranks},{ranks + 1}", *flags, tuning=old)
    assert [it[2] for it in found] == ["measured", None]


def test_rules_refuses_a_job_that_cannot_exist():
    write_table([rule("allreduce", 2, "shm/auto")])
    assert "more nodes" in collscope("rules", "tuning", "--ranks=2", "--nodes=3", expect=2).stderr


@pytest.fixture(params=["tcl", "lua"])
def in_shell(request):
    """Runs a script in which `module` is Environment Modules, or Lmod."""
    program = shutil.which("modulecmd") if request.param == "tcl" else os.environ.get("LMOD_CMD")
    if not program:
        # Debian's two packages exclude each other.
        pytest.skip(expected("that module system is not installed", when=request.param == "lua"))
    define = f'module() {{ eval "$({program} bash "$@")"; }}; export MODULEPATH=$PWD/modules; '
    return lambda script, **options: execute("bash", "-c", define + script, **options)


def deploy_shm(**more):
    write_table([rule("allreduce", 5, "shm/auto", checked=True, **FIVE_TO_SEVEN)], format=2, **more)
    return collscope("deploy", "tuning", "--modulefiles=modules").stdout


def test_a_module_serves_a_plain_job_until_it_is_unloaded_or_undone(in_shell):
    hostile = 'a "b" $(touch c) [exit] {\\'
    assert "module load collscope-tuning/openmpi-" in deploy_shm(variables={"NCCL_X": hostile})
    shutil.rmtree("tuning")
    job = " ".join(map(str, [*launch("openmpi", 6), application("openmpi"), "bits"]))
    load = "module load collscope-tuning; "
    done = in_shell(f'{load} echo "$NCCL_X"; COLLSCOPE_REPORT=1 {job}')
    assert done.stdout.splitlines()[0] == hostile
    assert replaced(done.stderr)
    assert "collscope" not in in_shell(load + job.replace("-n 6", "-n 2")).stderr
    assert "module unload" in in_shell(f"{load} {BUILD}/bin/collscope run", expect=2).stderr
    unloaded = in_shell(f"{load} module unload collscope-tuning; env").stdout
    assert "collscope-tunings" not in unloaded
    assert "libcollscope-preload" not in unloaded
    collscope("deploy", "--undo", "--modulefiles=modules")
    assert "COLLSCOPE_TUNING" not in in_shell(f"{load} env").stdout
    assert "no deployed" in collscope("deploy", "--undo", "--modulefiles=modules", expect=2).stderr


def test_a_launch_by_hand_refuses_to_measure_under_a_module():
    done = by_hand(2, "--sizes=8", "--out=out", env={"COLLSCOPE_MODULE": "fast"}, expect=2)
    assert "module unload fast" in done.stderr


def test_a_module_does_not_load_beside_another_version(in_shell):
    deploy_shm()
    Path("ompi_info").write_text("#!/bin/sh\necho 'Open MPI v9.9'\n")
    Path("ompi_info").chmod(0o755)
    done = in_shell("PATH=$PWD:$PATH; module load collscope-tuning; env")
    assert "load that library first" in " ".join(done.stderr.split())
    assert "COLLSCOPE_TUNING" not in done.stdout


def test_deploy_leaves_out_predictions_that_were_never_launched():
    rules = [rule("allreduce", 4, "shm/auto", checked=True)]
    write_table([*rules, rule("allreduce", 5, "shm/auto", **FIVE_TO_SEVEN)], format=2)
    assert "1 predicted rule" in collscope("deploy", "tuning", "--modulefiles=modules").stderr
    (copy,) = Path("modules/collscope-tuning/.collscope-tunings").iterdir()
    found = answers("--ranks=4,6", "--sizes=1K", tuning=copy)
    assert [it[1] for it in found] == ["shm/auto", "default"]


def test_deploy_refuses_what_is_unchecked_foreign_or_in_the_way():
    def refusal(*flags):
        return collscope("deploy", "tuning", *flags, expect=2).stderr

    write_table([rule("allreduce", 2, "shm/auto")])
    assert "--recheck" in refusal("--modulefiles=modules")
    write_table([rule("allreduce", 2, "shm/auto", checked=True)], library="Open MPI 1.0")
    assert "not loaded here" in refusal("--modulefiles=modules")
    deploy_shm()
    assert "without the preload library" in refusal("--library-config=params.conf")
    assert "only letters" in refusal("--modulefiles=my modules")
    theirs = next(Path("modules/collscope-tuning").glob("*.lua"))
    theirs.write_text("-- theirs\n")
    assert "not collscope's" in refusal("--modulefiles=modules")
    collscope("deploy", "--undo", "--modulefiles=modules")
    assert theirs.read_text() == "-- theirs\n"


@pytest.mark.parametrize("own", [b"", b"btl = ^openib\n", b"# caf\xe9\r\nbtl = ^openib"])
def test_open_mpis_own_file_gets_the_rules_and_is_restored(own):
    write_table([rule("allreduce", 2, "mpi/basic_linear", high=99, checked=True)])
    file = Path("params.conf").absolute()
    file.write_bytes(own)
    file.chmod(0o664)
    for _ in range(2):
        collscope("deploy", "tuning", f"--library-config={file}")
    assert file.read_bytes().count(b"BEGIN") == 1
    asked = ["ompi_info", "--param", "coll", "tuned", "--level", "9", "--parsable"]
    lines = execute(*asked, env={"OMPI_MCA_mca_base_param_files": file}).stdout
    assert "coll_tuned_use_dynamic_rules:value:true" in lines
    rules = lines.split("coll_tuned_dynamic_rules_filename:value:")[1].splitlines()[0]
    assert "basic_linear" in Path(rules).read_text()
    collscope("deploy", "--undo", f"--library-config={file}")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (own, 0o664)


def test_a_module_reaches_the_other_nodes_under_srun_and_mpirun():
    deploy_shm()
    text = on_cluster(f"""
        eval "$(MODULEPATH=$PWD/modules modulecmd bash load collscope-tuning)"
        export COLLSCOPE_REPORT=1
        srun --mpi=pmix -N3 -n 6 {application("openmpi")} bits types
        salloc -n 7 mpirun --allow-run-as-root {application("openmpi")} bits""")
    assert text.count("allreduce, 5-7 ranks") == 2
    assert text.count("bits passed") == 2
