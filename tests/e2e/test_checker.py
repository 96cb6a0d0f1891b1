"""The checker passes no wrong collective, on either library."""

import json
from pathlib import Path

import pytest

from programs import BUILD, MPIRUN, collscope, execute, launcher_of, library, measure, version_of

LIBRARIES = ["openmpi", "mpich"]
C_TYPES = ["signed_char", "short", "int", "long", "long_long"]
C_TYPES += [f"unsigned_{name.removeprefix('signed_')}" for name in C_TYPES]


def verdicts(name, collective, symbols, *flags):
    """The row of each plug-in, by the end of its name."""
    file = library(f"wrong_plugins-{name}")
    names = ",".join(f"{file}:symbol={collective}_{symbol}" for symbol in symbols)
    flags += (f"--libraries={name}", f"--collectives={collective}", "--ranks=2", "--json")
    flags += ("--observe=false", "--seed=1", "--out=out")
    rows = json.loads(collscope("run", "--algorithms", names, *flags, expect=1).stdout)
    return {row["algorithm"].removeprefix(f"plugin/{collective}_"): row for row in rows}


@pytest.mark.parametrize("name", LIBRARIES)
@pytest.mark.parametrize(
    "method", ["--sync=barrier", "--sync=window", "--sync=batch", "--cache=cold"]
)
def test_wrong_allreduces_are_caught_however_they_are_timed(name, method):
    always = ["skips_repeats", "drops_fractions", "repeats_a_block"]
    rarely = ["rarely_wrong", "rarely_wrong_inside", "rarely_skips"]
    iterations = 8 if method == "--sync=batch" else 300
    flags = ["--sizes=40000", "--launches=1", f"--iterations={iterations}", "--time-per-case=1ns"]
    rows = verdicts(name, "allreduce", [*always, *rarely, "right"], method, *flags)
    assert rows.pop("right")["status"] == "ok"
    assert {symbol: row["status"] for symbol, row in rows.items()} == dict.fromkeys(
        always + rarely, "wrong"
    )
    assert all(rows[symbol]["reason"].startswith("before timing") for symbol in always)
    assert all(row["median_us"] is None for row in rows.values())
    assert "output element 4099:" in rows["repeats_a_block"]["reason"]
    assert "output element 3333:" in rows["rarely_wrong_inside"]["reason"]


@pytest.mark.parametrize("name", LIBRARIES)
def test_one_wrong_call_in_100_is_caught_in_place(name):
    flags = ["--sizes=8", "--in-place=true", "--launches=1", "--iterations=120"]
    rows = verdicts(name, "allreduce", ["rarely_wrong", "rarely_skips", "right"], *flags)
    assert rows.pop("right")["status"] == "ok"
    assert [row["reason"].split(":")[0] for row in rows.values()] == ["during timing"] * 2


# A library copies a short message before the send returns, so only a long one can show the second.
@pytest.mark.parametrize("name", LIBRARIES)
@pytest.mark.parametrize(
    ("symbol", "size"), [("returns_early", "8"), ("returns_early", "1MiB"), ("never_waits", "1MiB")]
)
def test_a_broadcast_that_returns_before_it_is_done_is_caught(name, symbol, size):
    flags = [f"--sizes={size}", "--launches=2", "--iterations=20"]
    rows = verdicts(name, "bcast", [symbol, "right"], *flags)
    assert (rows[symbol]["status"], rows["right"]["status"]) == ("wrong", "ok")
    assert "rank 1, output element" in rows[symbol]["reason"]


@pytest.mark.parametrize("name", LIBRARIES)
def test_c_types_reach_the_library_and_show_its_fault(name):
    launcher = MPIRUN if name == "openmpi" else [launcher_of(name)]
    program = BUILD / f"tests/unsigned_long-{name}"
    has_fault = execute(*launcher, "-n", 2, program, expect=None).returncode != 0
    flags = [f"--libraries={name}", "--ranks=2", "--sizes=1KiB", "--ops=min", "--seed=1"]
    flags += ["--algorithms=default,ref/ring", "--observe=false"]
    rows = measure(*flags, "--datatypes=unsigned long,uint64,long", expect=int(has_fault))
    assert len(rows) == 6
    wrong = {(row["algorithm"], row["datatype"]) for row in rows if row["status"] != "ok"}
    assert (("default", "unsigned_long") in wrong) == has_fault
    known = {"Open MPI 4.1.4": ["unsigned_long"], "MPICH 4.0.2": ["unsigned_long", "uint64"]}
    if version_of(name) in known:
        assert wrong == {("default", datatype) for datatype in known[version_of(name)]}


@pytest.mark.parametrize("name", [*LIBRARIES, "simgrid"])
def test_every_c_type_is_measured_and_stored_under_its_name(name):
    flags = [f"--libraries={name}", "--ranks=2", "--sizes=40000", "--ops=sum,bxor"]
    flags += ["--algorithms=default,ref/ring", "--observe=false"]
    rows = measure(*flags, "--datatypes=" + ",".join(C_TYPES))
    assert {(row["datatype"], row["status"]) for row in rows} == {(it, "ok") for it in C_TYPES}
    assert json.loads(collscope("show", "out", "--json").stdout) == rows
    assert '"unsigned_long_long"' in Path("out/manifest.json").read_text()
