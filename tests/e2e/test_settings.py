"""Settings as sweep axes, on real Open MPI and MPICH."""

import json
from pathlib import Path

import pytest

from programs import (
    COLLSCOPE,
    PRIVATE_NETWORK,
    QUICK,
    by_hand,
    collscope,
    execute,
    launches,
    measure,
    require_namespaces,
    summary,
    version_of,
)

SMALL = ["--ranks=2", "--sizes=64", "--algorithms=default"]


def test_one_experiment_compares_transports_and_eager_limits_in_both_libraries():
    experiment = {
        "libraries": ["openmpi", "mpich"],
        "settings": {"transport": ["shm", "tcp"], "eager_limit": ["4 KiB", 32768]},
    }
    Path("e.json").write_text(json.dumps(experiment))
    collscope("run", "e.json", *SMALL, "--launches=2", "--iterations=5", "--out=out")
    assert {(row["status"], row["launches"]) for row in summary()} == {("ok", "2")}
    assert len({(row["library"], row["settings"]) for row in summary()}) == 8
    assert [launch["round"] for launch in launches()] == [1] * 8 + [0] * 8 + [2] * 8
    for launch in launches():
        transport, limit = launch["settings"]["transport"], launch["settings"]["eager_limit"]
        assert transport["state"] == limit["state"] == "confirmed"
    read = {
        (limit["value"], variable["read"])
        for launch in launches()
        if launch["library"].startswith("Open MPI")
        for limit in [launch["settings"]["eager_limit"]]
        for variable in limit["variables"].values()
    }
    assert read == {("4KiB", "4096"), ("32KiB", "32768")}


@pytest.mark.parametrize("name", ["openmpi", "mpich"])
def test_the_transport_carries_the_bytes(name):
    require_namespaces()
    count = '"$@" >&2 && grep lo: /proc/net/dev'
    carried = {}
    for transport in ["shm", "tcp"]:
        flags = ["--ranks=2", "--sizes=4M", "--algorithms=default", "--observe=false", *QUICK]
        flags += ["--libraries", name, "--settings", f"transport={transport}", "--out", transport]
        done = execute(*PRIVATE_NETWORK, "sh", "-c", count, "sh", COLLSCOPE, "run", *flags)
        carried[transport] = int(done.stdout.split()[1])
    assert carried["shm"] < 2**20 < 2**24 < carried["tcp"]


def test_the_other_portable_settings_are_read_back():
    settings = ["--settings=single_copy=off", "--settings=binding=core", "--settings=rails=2"]
    measure(*SMALL, *settings, "--libraries=openmpi,mpich", "--observe=false")
    open_mpi, mpich = ({k: v["state"] for k, v in it["settings"].items()} for it in launches())
    assert open_mpi == {"single_copy": "confirmed", "binding": "confirmed", "rails": "confirmed"}
    assert mpich == open_mpi


def test_both_libraries_run_on_ucx():
    flags = ["--libraries=openmpi,mpich", "--settings=transport=ucx;eager_limit=2K;single_copy=off"]
    assert [row["status"] for row in measure(*SMALL, *flags, "--observe=false")] == ["ok", "ok"]
    limits = [launch["settings"]["eager_limit"]["variables"] for launch in launches()]
    assert [it["UCX_RNDV_THRESH"]["state"] for it in limits] == ["confirmed"] * 2


def test_a_setting_without_effect_is_pointed_out():
    settings = "--settings=transport=shm;UCX_RNDV_THRESH=8k;NCCL_BUFFSIZE=4096"
    table = collscope("run", *QUICK, *SMALL, settings, "--out=out").stdout
    assert "UCX_RNDV_THRESH had no effect" in table
    assert "NCCL_BUFFSIZE was passed to NCCL" in table
    assert launches()[0]["environment"]["NCCL_BUFFSIZE"] == "4096"


@pytest.mark.parametrize(
    ("name", "variable", "values"),
    [
        ("openmpi", "OMPI_MCA_coll_tuned_allreduce_algorithm", ["ring", "recursive_doubling"]),
        ("mpich", "MPIR_CVAR_ALLREDUCE_INTRA_ALGORITHM", ["recursive_doubling"]),
    ],
)
@pytest.mark.one_core
def test_settings_of_a_narrow_scope_share_a_launch(name, variable, values):
    settings = json.dumps({"transport": "tcp", variable: [*values, None]})
    flags = ["--libraries", name, "--ranks=4", "--sizes=64", "--algorithms=default"]
    seen = [row["observed"].split("|") for row in measure(*flags, "--settings", settings)]
    untouched = "recursive_doubling" if name == "openmpi" else "reduce_scatter_allgather"
    for names, value in zip(seen, [*values, untouched], strict=True):
        assert f"mpi/{value}" in names
    assert len(launches()) == 2


def test_a_setting_that_one_library_lacks_skips_its_cases():
    flags = [*SMALL, "--libraries=openmpi,mpich", "--observe=false"]
    rows = measure(*flags, "--settings=OMPI_MCA_btl=^tcp,ofi")
    assert [row["status"] for row in rows] == ["ok", "skipped"]
    assert rows[1]["reason"] == f"{version_of('mpich')} has no OMPI_MCA_btl"
    assert rows[0]["settings"] == "OMPI_MCA_btl=^tcp,ofi"


@pytest.mark.parametrize(
    ("name", "setting", "message"),
    [
        ("openmpi", "trasnport=tcp", 'did you mean "transport"?'),
        ("openmpi", "transport=tpc", 'did you mean "tcp"?'),
        ("openmpi", "OMPI_MCA_btl_tcp_eagre_limit=1", 'mean "OMPI_MCA_btl_tcp_eager_limit"?'),
        ("openmpi", "OMPI_MCA_btl_tcp_eager_limit=big", "give a whole number"),
        ("openmpi", "OMPI_MCA_coll_tuned_allreduce_algorithm=rign", 'did you mean "ring"?'),
        ("openmpi", "OMPI_MCA_coll_tuned_allreduce_algorithm=99", "it has ignore, basic_linear"),
        ("openmpi", "OMPI_MCA_pml=nope", "does not start with OMPI_MCA_pml=nope"),
        ("openmpi", "transport=shm;eager_limit=8", "does not start with"),
        ("openmpi", "transport=tcp;OMPI_MCA_btl=self", "both set OMPI_MCA_btl"),
        ("openmpi", "MPIR_CVAR_NOLOCL=1", 'did you mean "MPIR_CVAR_NOLOCAL"?'),
        ("mpich", "MPIR_CVAR_NOLOCL=1", 'did you mean "MPIR_CVAR_NOLOCAL"?'),
        ("mpich", "MPIR_CVAR_BCAST_INTRA_ALGORITHM=binomal", 'did you mean "binomial"?'),
        ("mpich", "MPIR_CVAR_DEVICE_COLLECTIVES=some", "does not start with"),
        ("mpich", "UCX_RNDV_THRESH=soon", "does not start with"),
        ("mpich", "UCX_RNDV_TRESH=8k", "UCX_RNDV_THRESH"),
        ("mpch", "transport=tcp", 'did you mean "mpich"?'),
    ],
)
def test_a_bad_setting_is_an_error_and_never_a_silent_default(name, setting, message):
    done = collscope("run", *SMALL, "--libraries", name, "--settings", setting, expect=2)
    assert message in done.stderr
    assert not list(Path().iterdir())


def test_by_hand_each_launch_takes_one_value():
    Path("e.json").write_text('{"settings": {"transport": ["shm", "tcp"]}}')
    flags = ["e.json", *QUICK, *SMALL, "--out=out"]
    assert "--settings transport=shm" in by_hand(2, *flags, expect=2).stderr
    for transport in ["shm", "tcp"]:
        by_hand(2, *flags, f"--settings=transport={transport}")
    assert launches()[1]["library_variables"]["btl"] == "self,tcp"
    assert [bool(row["speedup_over_first"]) for row in summary()] == [False, True]
