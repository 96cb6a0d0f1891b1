"""Small programs that use MPI in rare ways, or wrongly, behave under a tuning as without."""

import json
from pathlib import Path

import pytest

from programs import BUILD, collscope, execute, library, version_of
from tunings import case, launch, replaced, rule, tune_all, under_tuning, write_table

both = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
families = pytest.mark.parametrize("family", ["shm", "ref"])


@both
@families
@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("bottom", {"bcast": 1}),
        ("exit_handler", {"reduce": 2}),
        ("finalize_callback", {"barrier": 40}),
        ("free_callback", {"barrier": 1, "bcast": 40}),
        ("optional_large_counts", {"bcast": 1}),
        ("reduce_scatter_tail", {"reduce_scatter": 1}),
        ("truncation_unreported", {}),
    ],
)
def test_a_program_gives_its_right_result(mpi, family, name, calls):
    tune_all(mpi, family)
    assert replaced(under_tuning(*launch(mpi, 2), case(name, mpi)).stderr) == calls


@families
@pytest.mark.parametrize(
    ("name", "collectives"),
    [
        ("argument_checks", []),
        ("large_count_mix", ["bcast"]),
        ("session_after_finalize", ["allreduce"]),
    ],
)
def test_a_program_for_mpich_gives_its_right_result(family, name, collectives):
    tune_all("mpich", family)
    report = under_tuning(*launch("mpich", 2), case(name, "mpich")).stderr
    assert list(replaced(report)) == collectives


@both
@families
def test_sums_have_the_same_bits_from_the_first_call(mpi, family):
    tune_all(mpi, family, [3])
    report = under_tuning(*launch(mpi, 3), case("same_bits", mpi)).stderr
    assert replaced(report) == {"allreduce": 40}


@both
@families
def test_erroneous_calls_get_the_librarys_errors(mpi, family):
    if version_of(mpi).startswith("MPICH 5"):
        pytest.skip("MPICH 5.0 itself hangs in these calls")
    command = [*launch(mpi, 2), case("erroneous_calls", mpi)]
    expected = execute(*command).stdout
    assert sum(": 0 and 0," not in line for line in expected.splitlines()) >= 26
    tune_all(mpi, family, high=256)
    tuned = under_tuning(*command)
    assert tuned.stdout == expected
    assert "arguments differ" in tuned.stderr


@families
def test_sizes_that_disagree_across_nodes_get_the_librarys_errors(family):
    command = [*launch("openmpi", 2), case("erroneous_calls", "openmpi")]
    tune_all("openmpi", family)
    tuned = under_tuning(*command, env={"LD_PRELOAD": library("two_nodes")})
    assert tuned.stdout == execute(*command).stdout
    assert "arguments differ" in tuned.stderr


@both
def test_large_count_calls_are_recorded(mpi):
    collscope("record", "--out=app", "--", *launch(mpi, 2), case("optional_large_counts", mpi))
    lines = map(json.loads, Path("app").read_text().splitlines())
    calls = [(line["call"], line["bytes"]) for line in lines if "call" in line]
    assert calls == [("bcast", 4), ("gatherv", 8), *[("alltoallv", 8)] * 3] * 2


@both
@pytest.mark.parametrize(("name", "count"), [("finalize_callback", 40), ("free_callback", 42)])
def test_calls_from_callbacks_are_recorded(mpi, name, count):
    collscope("record", "--out=app", "--", *launch(mpi, 2), case(name, mpi))
    assert Path("app").read_text().count('"call"') == 2 * count


@pytest.mark.parametrize(
    ("mpi", "name", "cause"),
    [
        ("mpich", "sessions_only", "uses MPI sessions"),
        ("mpich", "dlopen_handle", "dlopen handle"),
        ("openmpi", "dlopen_handle", "dlopen handle"),
    ],
)
def test_a_program_that_starts_mpi_otherwise_is_told_why_it_is_untuned(mpi, name, cause):
    tune_all(mpi, "shm")
    done = collscope("exec", "--tuning=tuning", "--", *launch(mpi, 2), case(name, mpi))
    assert done.stderr.count(cause) == 1


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ([rule("allreduce", 3, "shm/auto")], "no rule is for 4 ranks"),
        ([rule("allreduce", 4, "shm/auto", nodes=1)], "for 2 nodes"),
        ([rule("allreduce", 4, "shm/auto", 1024)], "no rule covers the size, such as 512 B"),
        ([rule("gather", 4, "shm/auto")], "its rules are for gather"),
    ],
)
def test_when_nothing_is_replaced_the_user_is_told_why(rules, cause):
    write_table(rules)
    command = [*launch("openmpi", 4), case("same_bits", "openmpi")]
    variables = {"LD_PRELOAD": library("two_nodes")}
    done = collscope("exec", "--tuning=tuning", "--", *command, env=variables)
    assert done.stderr.count(cause) == 1
    if "gather" not in cause:
        assert "allreduce: 40 calls passed through" in under_tuning(*command, env=variables).stderr


def test_a_tuning_that_works_is_silent():
    tune_all("openmpi", "shm")
    command = [*launch("openmpi", 2), case("same_bits", "openmpi")]
    assert "collscope" not in collscope("exec", "--tuning=tuning", "--", *command).stderr


@both
def test_the_engine_has_no_destructors_and_calls_only_pmpi(mpi):
    engine = BUILD / f"lib/libcollscope-preload-{mpi}.so"
    imports = [line.split()[-1] for line in execute("nm", "-Du", engine).stdout.splitlines()]
    assert "PMPI_Sendrecv" in imports
    assert [it for it in imports if it.startswith("MPI_") or "atexit" in it] == []
