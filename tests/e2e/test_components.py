"""Open MPI's other components, nonblocking algorithms, and what the order of a sum shows."""

import json
from pathlib import Path

import pytest

from cluster import on_cluster
from programs import COLLSCOPE, QUICK, collscope, launches, library, measure, summary, version_of
from tunings import application, case, launch, read_table, rule, under_tuning, write_table

CRAY = "MPI VERSION    : CRAY MPICH version 8.1.25.17 (ANL base 3.4a2)"


def observed(*flags, **options):
    rows = measure(*flags, **options)
    assert {row["status"] for row in rows} == {"ok"}
    return {row["algorithm"]: row["observed"] for row in rows}


def test_a_wildcard_takes_the_components_that_fit_the_nodes():
    seen = observed("--ranks=4", "--sizes=4K", "--collectives=reduce", "--algorithms=default,mpi/*")
    assert seen["mpi/sm"] == "mpi/sm"
    assert seen["mpi/adapt"].startswith("mpi/adapt")
    assert "mpi/han" not in seen
    assert "sm" not in seen["default"]


def test_a_component_that_cannot_run_says_why():
    (row,) = measure("--ranks=2", "--sizes=8", "--algorithms=mpi/han", expect=None)
    assert (row["status"], row["reason"][:22]) == ("skipped", "it needs several nodes")
    left_out = {"OMPI_MCA_coll": "^sm"}
    assert "mpi/sm" not in collscope("list", "--algorithms=mpi/*", env=left_out).stdout


@pytest.mark.one_core
@pytest.mark.parametrize(
    ("mpi", "names"),
    [
        ("openmpi", ["mpi/ring", "mpi/binomial", "mpi/recursive_doubling"]),
        ("mpich", ["mpi/sched_naive", "mpi/tsp_ring"]),
    ],
)
def test_nonblocking_algorithms_are_forced_by_name(mpi, names):
    flags = [f"--libraries={mpi}", "--ranks=4", "--sizes=4K", "--modes=nonblocking"]
    assert observed(*flags, f"--algorithms={','.join(names)}") == {it: it for it in names}


@pytest.mark.one_core
def test_a_nonblocking_fallback_is_seen():
    flags = ["--ranks=4", "--sizes=4", "--modes=nonblocking", "--algorithms=mpi/rabenseifner"]
    (row,) = measure(*flags)
    assert (row["observed"], row["fell_back"]) == ("mpi/ring", True)


@pytest.mark.one_core
def test_a_large_launch_tells_reductions_apart_without_monitoring():
    flags = ["--ranks=5", "--traffic-ranks=4", "--sizes=4,4K", "--algorithms=mpi/ring"]
    short, long = measure(*flags)
    assert (short["observed"], short["fell_back"]) == ("mpi/recursive_doubling", True)
    assert (long["observed"], long["fell_back"]) == ("mpi/ring", False)
    assert "OMPI_MCA_pml_monitoring_enable" not in launches()[-1]["environment"]


def as_cray(**more):
    Path("site.json").write_text('{"launcher": "mpirun"}')
    return {"LD_PRELOAD": library("vendor"), "VERSION_TEXT": CRAY} | more


@pytest.mark.one_core
def test_cray_s_variables_share_launches_and_are_seen_to_work():
    flags = ["--libraries=mpich", "--site=site.json", "--ranks=5", "--sizes=400"]
    flags += ["--collectives=allreduce,reduce,bcast"]
    names = "--algorithms=mpi/recursive_doubling,mpi/binomial,mpi/reduce_scatter_gather"
    rows = measure(*flags, names, env=as_cray())
    assert [row["observed"] for row in rows] == [
        "mpi/recursive_doubling|mpi/reduce_scatter_allgather",
        "mpi/binomial",
        "mpi/reduce_scatter_gather",
        "",
    ]
    assert sum(launch["round"] == 1 for launch in launches()) == 2


@pytest.mark.one_core
def test_a_library_that_ignores_its_variables_is_found_out():
    # MPICH reads this name after Cray's.
    deaf = as_cray(MPIR_CVAR_REDUCE_INTRA_ALGORITHM="binomial")
    flags = ["--libraries=mpich", "--site=site.json", "--ranks=5", "--sizes=400"]
    (row,) = measure(
        *flags, "--collectives=reduce", "--algorithms=mpi/reduce_scatter_gather", env=deaf
    )
    assert (row["observed"], row["fell_back"]) == ("mpi/binomial", True)


def test_the_preload_library_hands_calls_to_a_component():
    rules = [rule(it, 2, "mpi/sm", high=4096, layer="preload") for it in ["allreduce", "bcast"]]
    write_table(rules)
    collscope("tune", "--recheck=tuning")
    table = json.loads(Path("tuning/table.json").read_text())
    assert [(it["algorithm"], it["checked"]) for it in table["rules"]] == [("mpi/sm", True)] * 2
    # Only sm sends no message.
    flags = ["--ranks=2", "--sizes=1K,8K", "--algorithms=default", *QUICK, "--out=out"]
    collscope("exec", "--tuning=tuning", "--", COLLSCOPE, "run", *flags)
    assert [bool(row["observed"]) for row in summary()] == [False, True]


def test_programs_keep_their_messages_and_results_under_a_component():
    names = {"allreduce": "mpi/sm", "bcast": "mpi/sm", "barrier": "mpi/sm", "reduce": "mpi/adapt"}
    write_table([rule(it, 2, name, layer="preload") for it, name in names.items()])
    done = under_tuning(*launch("openmpi", 2), case("pending_receive", "openmpi"))
    assert "1 call by mpi/sm" in done.stderr
    for name in ["exit_handler", "finalize_callback", "free_callback"]:
        under_tuning(*launch("openmpi", 2), case(name, "openmpi"))
    under_tuning(*launch("openmpi", 2), application("openmpi"), "types", "ops", "inter")


def test_no_rule_is_sought_where_a_component_would_hide_it():
    flags = ["--ranks=2", "--collectives=allreduce,reduce_scatter", "--sizes=4K", "--no-preload"]
    flags += ["--algorithms=mpi/*", "--launches=3", "--time-per-case=1ms", "--out=out"]
    hiding = {"OMPI_MCA_coll_sm_priority": 100}
    collscope("tune", *flags[:-1], "--out=raced", env=hiding)
    assert "OMPI_MCA_coll_sm_priority=0" in {row["settings"] for row in summary("raced")}
    collscope("tune", *flags, "--settings=OMPI_MCA_coll_sm_priority=100", env=hiding)
    (note,) = (it for it in read_table()["notes"] if "sm takes these calls" in it)
    assert "for allreduce" in note
    assert "reduce_scatter" not in note
    timed = {(it["collective"], it["algorithm"]) for it in summary() if it["status"] == "ok"}
    assert {name for collective, name in timed if collective == "allreduce"} == {"default"}
    assert ("reduce_scatter", "mpi/butterfly") in timed


@pytest.mark.one_core
def test_han_runs_across_nodes():
    flags = f"--site slurm --nodes 2 --ranks-per-node 2 --sizes 4K {' '.join(QUICK)}"
    on_cluster(
        f"salloc -N2 --exclusive collscope run {flags} --algorithms 'default,mpi/*' --out out"
    )
    seen = {row["algorithm"]: row["observed"] for row in summary()}
    assert seen["mpi/han"].startswith("mpi/han")
    assert "mpi/sm" not in seen
    assert ("han" in seen["default"]) == (not version_of("openmpi").startswith("Open MPI 4"))
