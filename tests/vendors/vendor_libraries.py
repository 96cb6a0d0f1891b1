"""Intel MPI, MVAPICH and MPICH 3.4 themselves. `scripts/test-vendor-mpi` installs and runs them."""

import json
import os
from pathlib import Path

import pytest

from cluster import on_cluster
from programs import (
    BUILD,
    EIGHT,
    QUICK,
    collscope,
    execute,
    launcher_of,
    launches,
    library,
    measure,
    summary,
)
from tunings import read_table, tune_all, under_tuning

INTEL = ["--libraries=intelmpi"]


def with_its_programs(mpi):
    return {"PATH": f"{Path(launcher_of(mpi)).parent}:{os.environ['PATH']}"}


@pytest.mark.parametrize("mpi", ["intelmpi", "mvapich"])
def test_every_algorithm_of_a_wildcard_is_right(mpi):
    flags = [f"--libraries={mpi}", "--ranks=2", "--sizes=1200", f"--collectives={EIGHT},barrier"]
    rows = measure(*flags, "--modes=blocking,nonblocking", "--algorithms=mpi/*", "--observe=false")
    assert {row["status"] for row in rows} <= {"ok", "skipped", "error"}
    assert sum(row["status"] == "ok" for row in rows) > 80
    assert 2 * len(launches()) < len(rows)


def test_the_order_of_intel_s_sums_shows_what_ran():
    names = "default,mpi/ring,mpi/binomial_gather_scatter,mpi/reduce_bcast"
    rows = measure(*INTEL, "--ranks=5", "--sizes=4,4K", f"--algorithms={names}")
    seen = {(row["bytes"], row["algorithm"]): (row["observed"], row["fell_back"]) for row in rows}
    assert seen[4, "mpi/ring"] == ("mpi/recursive_doubling|mpi/rabenseifner", True)
    assert seen[4096, "mpi/ring"] == ("mpi/ring|mpi/shumilin_ring", False)
    assert seen[4096, "mpi/binomial_gather_scatter"] == ("mpi/binomial_gather_scatter", False)
    assert seen[4096, "mpi/reduce_bcast"] == ("", None)


def test_intel_s_algorithms_add_as_their_models_say_at_any_rank_count_and_root():
    names = "mpi/recursive_doubling,mpi/rabenseifner,mpi/ring,mpi/shumilin_ring,mpi/binomial*"
    flags = ["--ranks=4,6,7,11", "--roots=0,3", "--collectives=allreduce,reduce", "--sizes=4K,256K"]
    rows = measure(*INTEL, *flags, f"--algorithms={names}")
    assert [row for row in rows if row["observed"].split("|")[0] != row["algorithm"]] == []


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("I_MPI_ADJUST_ALREDUCE=1", 'did you mean "I_MPI_ADJUST_ALLREDUCE"?'),
        ("I_MPI_ADJUST_ALLREDUCE=99", "Incorrect algorithm"),
        ("I_MPI_FABRICS=foo", "fabric is unknown"),
    ],
)
def test_a_setting_that_intel_would_ignore_is_refused(setting, message):
    assert message in collscope("run", *INTEL, f"--settings={setting}", expect=2).stderr


def test_intel_s_settings_are_read_back():
    measure(*INTEL, "--sizes=8", "--algorithms=default", "--settings=I_MPI_COLL_DIRECT=off")
    setting = launches()[0]["settings"]["I_MPI_COLL_DIRECT"]
    assert (setting["state"], setting["variables"]["I_MPI_COLL_DIRECT"]["read"]) == (
        "confirmed",
        "0",
    )


def test_intel_is_seen_to_follow_its_rules():
    slow = {"LD_PRELOAD": library("slow_calls"), "SLOW_REDUCE_US": 20_000}
    slow["FAST_WITH"] = "I_MPI_ADJUST_REDUCE"
    flags = ["--ranks=5", "--collectives=reduce", "--sizes=1K,8K", "--no-preload"]
    collscope("tune", *INTEL, *flags, "--algorithms=mpi/rabenseifner", "--out=out", env=slow)
    (rule,) = read_table()["rules"]
    assert (rule["obedience"], rule["checked"]) == ("obeyed", True)
    script = ". out/tuning/env.sh; printenv I_MPI_ADJUST_REDUCE"
    assert (
        execute("sh", "-c", script, env=with_its_programs("intelmpi")).stdout
        == "0:0-1023;5:1024-8192;0\n"
    )


def test_mvapich_is_seen_to_follow_its_file():
    slow = {"LD_PRELOAD": library("slow_calls"), "SLOW_ALLREDUCE_US": 20_000}
    flags = ["--libraries=mvapich", "--ranks=2", "--collectives=allreduce", "--sizes=1K,8K"]
    collscope("run", *flags, "--algorithms=default", "--out=out", env=slow)
    forced = [*flags, "--algorithms=mpi/reduce_scatter_allgather", "--out=forced"]
    collscope("run", *forced)
    # The default's slow times and the forced algorithm's make one run, in which that wins.
    manifest = json.loads(Path("out/manifest.json").read_text())
    manifest["cases"] += json.loads(Path("forced/manifest.json").read_text())["cases"]
    Path("out/manifest.json").write_text(json.dumps(manifest))
    collscope("resume", "out")
    collscope("tune", "--from=out", "--out=tuned")
    (rule,) = json.loads(next(Path("tuned").rglob("table.json")).read_text())["rules"]
    assert rule["obedience"] in ("obeyed", "consistent")
    variables = next(Path("tuned").rglob("env.sh"))
    script = f". {variables}; printenv MPIR_CVAR_COLL_SELECTION_TUNING_JSON_FILE"
    assert "mpich.json" in execute("sh", "-c", script, env=with_its_programs("mvapich")).stdout


@pytest.mark.parametrize("family", ["shm", "ref"])
@pytest.mark.parametrize("mpi", ["intelmpi", "mvapich"])
def test_a_program_runs_under_exec(mpi, family):
    tune_all(mpi, family)
    table = json.loads(Path("tuning/table.json").read_text())
    Path("tuning/table.json").write_text(
        json.dumps(table | {"family": mpi.replace("mvapich", "mpich")})
    )
    runner = [launcher_of(mpi), "-n", 2, BUILD / f"bin/collscope-runner-{mpi}", *QUICK]
    flags = [f"--collectives={EIGHT},barrier", "--sizes=64,1M", "--algorithms=default", "--out=out"]
    done = under_tuning(*runner, *flags, env=with_its_programs(mpi))
    assert {row["status"] for row in summary()} == {"ok"}
    assert done.stderr.count(f"calls by {family}/") == 9


def test_mpich_3_4_follows_the_variables_that_cray_s_library_gets():
    Path("site.json").write_text('{"launcher": "mpirun"}')
    cray = {"LD_PRELOAD": library("vendor"), "VERSION_TEXT": "CRAY MPICH version 8.1.25"}
    flags = ["--libraries=mpich34", "--site=site.json", "--ranks=5", "--sizes=400"]
    rows = measure(*flags, f"--collectives={EIGHT},allgatherv", "--algorithms=mpi/*", env=cray)
    assert {row["status"] for row in rows} == {"ok"}
    seen = {row["algorithm"]: row["observed"] for row in rows if row["collective"] == "reduce"}
    assert all(seen[name] == name for name in ["mpi/binomial", "mpi/reduce_scatter_gather"])


def test_intel_starts_as_one_job_under_srun():
    if not list(Path("/usr").glob("lib*/**/libpmi2.so.0")):
        pytest.skip("SLURM's libpmi2 is not installed")
    flags = f"--site slurm --libraries intelmpi --nodes 2 --sizes 64 {' '.join(QUICK)}"
    on_cluster(
        f"salloc -N2 collscope run {flags} --algorithms default --out out",
        I_MPI_FABRICS="shm:ofi",
        FI_PROVIDER="tcp",
    )
    assert (summary()[0]["status"], summary()[0]["nodes"]) == ("ok", "2")
