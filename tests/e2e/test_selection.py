"""What really runs, on real Open MPI and MPICH."""

import json
from pathlib import Path

import pytest

from programs import QUICK, by_hand, collscope, launches, library, measure, summary, version_of

pytestmark = pytest.mark.one_core


def observed(rows):
    assert {row["status"] for row in rows} <= {"ok", "skipped"}
    return {(r["collective"], r["algorithm"], r["count"]): r["observed"] for r in rows}


def test_open_mpi_fallbacks_of_reductions_and_bcast_are_named():
    flags = ["--collectives=allreduce,reduce,bcast", "--ranks=4", "--sizes=12,16,4K"]
    rows = measure(*flags, "--algorithms=default,mpi/*,mpi/segmented_ring:segment=256,2K")
    seen = observed(rows)
    assert seen["allreduce", "default", 1024] == "mpi/recursive_doubling"
    fallbacks = {
        ("allreduce", "mpi/ring", 3): "mpi/recursive_doubling",
        ("allreduce", "mpi/segmented_ring", 3): "mpi/recursive_doubling",
        ("allreduce", "mpi/segmented_ring", 4): "mpi/ring",
        ("allreduce", "mpi/segmented_ring", 1024): "mpi/ring",
        ("allreduce", "mpi/segmented_ring:segment=256B", 3): "mpi/recursive_doubling",
        ("allreduce", "mpi/segmented_ring:segment=256B", 4): "mpi/ring",
        ("allreduce", "mpi/segmented_ring:segment=2KiB", 3): "mpi/recursive_doubling",
        ("allreduce", "mpi/segmented_ring:segment=2KiB", 4): "mpi/ring",
        ("allreduce", "mpi/segmented_ring:segment=2KiB", 1024): "mpi/ring",
        ("allreduce", "mpi/rabenseifner", 3): "mpi/basic_linear",
        ("reduce", "mpi/rabenseifner", 3): "mpi/linear",
        ("bcast", "mpi/scatter_allgather", 3): "mpi/basic_linear",
        ("bcast", "mpi/scatter_allgather_ring", 3): "mpi/basic_linear",
    }
    assert observed([row for row in rows if row["fell_back"]]) == fallbacks
    for key, name in seen.items():
        assert name
        if key not in fallbacks and key[1] != "default":
            assert name.split("|")[0] == key[1]
    assert seen["allreduce", "mpi/ring", 4] == "mpi/ring"
    assert seen["bcast", "mpi/binomial", 1024] == "mpi/binomial|mpi/binary_tree"
    # UCC, where it is installed, is switched on for launches of its own.
    assert [launch["round"] for launch in launches()] == (
        [1, 1, 0, 0] if any(row["algorithm"] == "mpi/ucc" for row in rows) else [1, 0]
    )
    table = collscope("show", "out", "--all").stdout
    assert "mpi/ring (ran recursive_doubling)" in table
    assert "the library ran mpi/linear" in table


def test_open_mpi_fallbacks_by_rank_count_and_in_place_are_named():
    flags = ["--collectives=allgather,allgatherv,alltoall", "--ranks=5", "--sizes=400"]
    rows = measure(*flags, "--algorithms=mpi/*", "--in-place=false,true")
    for row in rows:
        name = row["algorithm"]
        if name == "mpi/two_proc":
            assert "exactly two ranks" in row["reason"]
        elif name == "mpi/ucc":
            assert row["observed"].startswith(name)
        elif row["collective"] == "alltoall":
            assert (row["observed"] == "mpi/basic_inplace") == row["in_place"] == row["fell_back"]
        else:
            substitute = {"mpi/recursive_doubling": "mpi/bruck", "mpi/neighbor": "mpi/ring"}
            assert row["observed"].split("|")[0] == substitute.get(name, name)
            assert row["fell_back"] == (name in substitute)
    # The library lets only the environment force allgatherv, yet one launch serves them all.
    assert observed(rows)["allgatherv", "mpi/bruck", 100] != "mpi/ring"
    assert len(launches()) == (4 if any(row["algorithm"] == "mpi/ucc" for row in rows) else 2)


def test_the_default_is_named_at_four_and_eight_ranks():
    rows = measure("--ranks=4,8", "--sizes=4K,16K", "--algorithms=default")
    seen = {(row["ranks"], row["bytes"]): row["observed"] for row in rows}
    assert seen[4, 4096] == "mpi/recursive_doubling"
    assert seen[8, 16384] == "mpi/rabenseifner"
    assert all(seen.values())


def test_parameters_come_from_the_library_and_change_its_traffic():
    listed = json.loads(collscope("list", "--collectives=bcast", "--json").stdout)
    assert {"segment=0 fanout=4", "segment=0 radix=4"} <= {row["parameters"] for row in listed}
    names = "mpi/chain:fanout=1,3,mpi/knomial:radix=2,mpi/pipeline:segment=1K"
    seen = observed(
        measure("--collectives=bcast", "--ranks=4", "--sizes=4K", "--algorithms", names)
    )
    alike = {name: set(names.split("|")) for (_, name, _), names in seen.items()}
    assert "mpi/pipeline" in alike["mpi/chain:fanout=1"]
    assert "mpi/basic_linear" in alike["mpi/chain:fanout=3"]
    assert "mpi/basic_linear" not in alike["mpi/knomial:radix=2"]
    assert alike["mpi/pipeline:segment=1KiB"] == {"mpi/pipeline:segment=1KiB"}


def test_what_cannot_be_proved_is_shown_as_unverified():
    flags = ["--ranks=2", "--sizes=64", "--algorithms=default,mpi/ring"]
    assert {row["observed"] for row in measure(*flags, "--observe=false")} == {""}
    assert len(launches()) == 1
    assert "mpi/ring (unverified)" in collscope("show", "out", "--all").stdout


def test_mpich_reports_its_fallbacks():
    flags = [
        "--libraries=mpich",
        "--ranks=3",
        "--collectives=allreduce,allgather",
        "--sizes=4,1200",
    ]
    names = "default,mpi/recursive_doubling,mpi/reduce_scatter_allgather"
    rows = measure(*flags, "--algorithms", names)
    assert set(observed([row for row in rows if row["fell_back"]])) == {
        ("allreduce", "mpi/reduce_scatter_allgather", 1),
        ("allgather", "mpi/recursive_doubling", 3),
        ("allgather", "mpi/recursive_doubling", 300),
    }
    for row in rows:
        if row["algorithm"] != "default":
            assert (row["observed"] == row["algorithm"]) != row["fell_back"]


def test_mpich_is_fingerprinted_where_its_traffic_goes_through_ucx():
    flags = ["--libraries=mpich", "--ranks=4", "--sizes=8,64K", "--settings=transport=tcp"]
    seen = observed(measure(*flags, "--algorithms=default,mpi/reduce_scatter_allgather"))
    assert "mpi/recursive_doubling" in seen["allreduce", "default", 2]
    assert "mpi/reduce_scatter_allgather" in seen["allreduce", "default", 16384]
    assert "mpi/recursive_doubling" in seen["allreduce", "mpi/reduce_scatter_allgather", 2]


@pytest.mark.stock("LD_PRELOAD")
def test_the_ucx_meter_arrives_where_nothing_else_is_preloaded():
    flags = ["--libraries=mpich", "--ranks=2", "--sizes=8", "--settings=transport=tcp"]
    (row,) = measure(*flags, "--algorithms=default")
    assert "mpi/recursive_doubling" in row["observed"]


def test_mpich_choices_have_the_numbers_that_its_environment_gives_them():
    listed = json.loads(
        collscope("list", "--libraries=mpich", "--algorithms=mpi/*", "--json").stdout
    )
    last = dict(row["summary"].split(" = ") for row in listed)
    assert len(last) == 2 * 16  # blocking and nonblocking
    assert not [r for r in listed if (r["collective"], r["algorithm"]) == ("allreduce", "mpi/smp")]
    # A launch reads each back as a number, and refuses any but the one that we would write.
    settings = json.dumps(last)
    collscope("plan", "--libraries=mpich", "--algorithms=default", "--settings", settings)


def test_two_libraries_in_one_experiment():
    flags = ["--libraries=openmpi,mpich", "--ranks=2", "--sizes=64"]
    rows = measure(*flags, "--algorithms=default,mpi/rabenseifner,mpi/re*,ref/bine_latency")
    ours = [row for row in rows if row["library"].startswith("MPICH")]
    assert {row["library"] for row in rows} == {version_of("openmpi"), version_of("mpich")}
    assert "no algorithm of this name" in ours[1]["reason"]
    assert {row["status"] for row in rows if row is not ours[1]} == {"ok"}
    assert ours[0]["speedup_over_first"] == pytest.approx(
        rows[0]["median_us"] / ours[0]["median_us"]
    )
    assert "against the first" in collscope("show", "out").stdout


def test_by_hand_a_further_launch_observes():
    flags = [*QUICK, "--sizes=8", "--algorithms=mpi/ring", "--out=out"]
    by_hand(3, *flags)
    assert summary()[0]["observed"] == ""
    by_hand(3, *flags, "--observe-only")
    assert (summary()[0]["observed"], summary()[0]["launches"]) == ("mpi/recursive_doubling", "1")


@pytest.mark.parametrize(
    ("text", "name", "variable"),
    [
        ("Intel(R) MPI Library 2021.10 for Linux* OS", "mpi/ring", "I_MPI_ADJUST_ALLREDUCE"),
        (
            "MPI VERSION    : CRAY MPICH version 8.1.25 (ANL)",
            "mpi/no_smp",
            "MPICH_ALLREDUCE_NO_SMP",
        ),
    ],
)
def test_vendor_libraries_are_forced_by_variable_and_unverified(text, name, variable):
    Path("site.json").write_text('{"launcher": "mpirun"}')
    variables = {"LD_PRELOAD": library("vendor"), "VERSION_TEXT": text}
    flags = ["--libraries=mpich", "--site=site.json", "--ranks=2", "--sizes=64"]
    rows = measure(*flags, f"--algorithms=default,{name}", env=variables)
    assert [(row["status"], row["observed"]) for row in rows] == [("ok", "")] * 2
    assert rows[0]["library"] in ("Intel MPI 2021.10", "Cray MPICH 8.1.25")
    assert [variable in launch["environment"] for launch in launches()] == [False, True]
