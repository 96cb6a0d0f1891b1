"""The real GPU backend and kernels, on the test double of CUDA and NCCL, under real MPI."""

import json
import shutil
from pathlib import Path

import pytest

from devices import DEVICE, SMALL, double, reasons
from programs import (
    BUILD,
    EIGHT,
    QUICK,
    REST,
    by_hand,
    collscope,
    execute,
    launches,
    library,
    measure,
    summary,
)
from workloads import TINY_MODEL

pytestmark = pytest.mark.one_core

BOTH = ["--memory=device,host", "--ranks=2", "--sizes=64", "--algorithms=default,nccl/default"]


@pytest.mark.parametrize("version", [22809, 22105])
def test_all_eight_collectives_with_and_without_nccl_s_newer_calls(version):
    flags = [f"--collectives={EIGHT}", "--algorithms=nccl/default", "--in-place=false,true"]
    flags += ["--ranks=6", "--groups=2:interleaved", "--roots=0,2", "--sizes=0,12,60000,64"]
    rows = measure(*DEVICE, *flags, env=double(DOUBLE_NCCL=version))
    assert reasons(rows) == {
        "NCCL has no alltoall in place",
        "NCCL's reduce_scatter takes equal blocks",
    }
    assert len({row["collective"] for row in rows if row["status"] == "ok"}) == 8


def test_every_datatype_and_op():
    flags = [*DEVICE, "--ranks=3", "--sizes=1000", "--algorithms=nccl/default,ref/ring@nccl"]
    types = "int8,uint8,int16,int32,uint32,int64,uint64,float16,bfloat16,float32,float64"
    types += ",float8_e4m3,float8_e5m2"
    rows = measure(*flags, f"--datatypes={types}", "--ops=sum,prod,min,max,avg", env=double())
    assert all(row["status"] in ("ok", "skipped") for row in rows)
    assert {(r["algorithm"], r["datatype"]) for r in rows if r["status"] != "ok"} == {
        ("nccl/default", "int16")
    }


@pytest.mark.parametrize("executor", ["@nccl", ""])
def test_every_reference_algorithm_on_the_device(executor):
    flags = [f"--collectives={EIGHT},{REST.removeprefix('barrier,')}", "--patterns=random"]
    flags += [f"--algorithms=ref/*{executor}", "--in-place=false,true"]
    variables = double() if executor else double(LD_PRELOAD=library("cuda_aware"))
    rows = measure(
        *DEVICE, *flags, "--ranks=6", "--sizes=1000", "--roots=1", "--ops=avg", env=variables
    )
    assert reasons(rows) == {"avg is over all ranks, so no scan has it"}
    assert len({(row["collective"], row["algorithm"]) for row in rows}) == 104


def test_the_library_s_collectives_need_a_cuda_aware_mpi():
    flags = [*SMALL, "--libraries=mpich", "--algorithms=default,ref/ring,nccl/default"]
    rows = measure(*flags, env=double())
    assert ["is not CUDA-aware" in row["reason"] for row in rows] == [True, True, False]
    assert rows[2]["speedup"] == 1
    shutil.rmtree("out")
    assert reasons(measure(*flags, env=double(LD_PRELOAD=library("cuda_aware")))) == set()


def test_forced_choices_share_a_launch_and_are_observed_in_nccl_s_log():
    flags = ["--memory=device", "--ranks=2", "--collectives=allreduce,bcast", "--sizes=64,64K"]
    rows = measure(*flags, "--algorithms=nccl/*,nccl/nvls+ll", env=double())
    for row in rows:
        if row["status"] == "ok" and row["algorithm"] != "nccl/default":
            assert row["observed"] == row["algorithm"]
    assert sum(row["status"] == "ok" for row in rows) == 2 * (7 + 4)
    defaults = [row["observed"] for row in rows if row["algorithm"] == "nccl/default"]
    assert defaults[:2] == ["nccl/tree+ll", "nccl/ring+simple"]
    assert {reason.split(";")[0] for reason in reasons(rows)} == {
        "only ring and tree take the ll protocol",
        "NCCL has no nvls algorithm for bcast",
        "nvls_tree needs several nodes",
        "this machine cannot run it for this datatype and op",
    }
    assert len(launches()) == 2


@pytest.mark.parametrize(("sync", "calls"), [("barrier", 1), ("batch", 20)])
def test_times_come_from_events_with_and_without_a_graph(sync, calls):
    names = "--algorithms=nccl/default:graph=0,1"
    plain, graph = measure(*SMALL, names, "--sync", sync, env=double())
    # The double's clock counts 10 us for a call, and 1 us for launching a graph.
    assert plain["median_us"] == pytest.approx(10)
    assert graph["median_us"] == pytest.approx(10 + 1 / calls)
    assert plain["algbw_gbs"] == plain["busbw_gbs"] == pytest.approx(0.4096)


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("wrong", "wrong", "rank 1, output element 1023: expected"),
        ("error", "error", "rank 1: NCCL: remote process exited"),
        ("hang", "timeout", "communicator was aborted"),
    ],
)
def test_a_fault_costs_its_case_and_not_the_launch(fault, status, words):
    flags = ["--memory=device", "--ranks=2", "--sizes=8,4K", "--timeout=4s", "--observe=false"]
    names = "--algorithms=nccl/tree+ll:graph=1:registered=1,nccl/default"
    rows = measure(*flags, names, "--seed=1", env=double(DOUBLE_FAULT=fault), expect=1)
    assert [row["status"] for row in rows] == ["ok", "ok", status, "ok"]
    assert words in rows[2]["reason"]
    assert len(launches()) == 1


def test_each_rank_takes_its_own_visible_gpu_and_records_it():
    Path("nccl.conf").write_text("# mine\nNCCL_PROTO=LL128\nNCCL_AUTH_TOKEN=hunter2\n")
    variables = double(CUDA_VISIBLE_DEVICES="5,3", NCCL_CONF_FILE="nccl.conf")
    flags = ["--algorithms=nccl/ring+ll,nccl/default", "--settings=channels=2,4"]
    rows = measure(*SMALL, *flags, env=variables)
    assert [row["observed"] for row in rows] == ["nccl/ring+ll", "nccl/ring+ll128"] * 2
    assert rows[0]["library"].endswith(" + NCCL 2.28.9")
    first, second = launches()[:2]
    assert [rank["gpu"]["uuid"][-2:] for rank in first["ranks"]] == ["05", "03"]
    assert first["ranks"][0]["gpu"].keys() >= {
        "model",
        "pci_address",
        "peak_clock_mhz",
        "driver",
        "cuda",
    }
    assert first["nccl"]["configuration_files"] == {"nccl.conf": {"NCCL_PROTO": "LL128"}}
    assert "hunter2" not in json.dumps(first)
    assert second["environment"]["NCCL_MAX_NCHANNELS"] == "4"


def test_too_few_gpus_and_too_little_memory_are_skipped_with_the_figures():
    flags = [*DEVICE, "--ranks=2,3", "--sizes=1K,4M", "--algorithms=nccl/default"]
    rows = measure(*flags, env=double(DOUBLE_GPUS=2, DOUBLE_MEMORY_BYTES=2**22))
    assert rows[0]["status"] == "ok"
    # The description of the first case's data has taken a little of the 4 MiB.
    assert (
        "needs 8.00 MiB of buffers, and its share of the free device memory is 3.99 MiB"
        in rows[1]["reason"]
    )
    assert "3 ranks and 2 GPUs" in rows[2]["reason"]


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"DOUBLE_GPUS": 0}, "check CUDA_VISIBLE_DEVICES"),
        ({"DOUBLE_DRIVER": 0}, "no NVIDIA driver"),
        ({"DOUBLE_DRIVER": 11040}, "the driver serves CUDA 11.4"),
    ],
)
def test_without_a_gpu_the_host_s_cases_run_and_the_rest_can_be_resumed(variables, words):
    assert (
        words
        in collscope("run", *QUICK, *BOTH, "--out=out", env=double(**variables), expect=3).stderr
    )
    assert [row["status"] for row in summary()] == ["pending", "pending", "ok"]
    collscope("resume", "out", env=double(LD_PRELOAD=library("cuda_aware")))
    assert {row["status"] for row in summary()} == {"ok"}


def test_resume_refuses_another_nccl():
    measure(*SMALL, "--algorithms=nccl/default", env=double())
    shutil.rmtree("out/launches/0002")
    done = collscope("resume", "out", env=double(DOUBLE_NCCL=22105), expect=3)
    assert "begun with NCCL 2.28.9, and this is NCCL 2.21.5" in done.stderr


def test_the_real_library_with_no_gpu_to_see_exits_3_by_hand_too():
    done = by_hand(2, *QUICK, *BOTH, "--out=out", env={"CUDA_VISIBLE_DEVICES": ""}, expect=3)
    assert "device memory cannot be used on" in done.stderr
    assert summary()[-1]["status"] == "ok"


def test_an_installation_without_the_gpu_library_says_how_to_get_it():
    execute("cmake", "--install", BUILD, "--prefix", "installed")
    # The double has the real library's name, so only its content gives it away.
    libraries = list(Path("installed").rglob("*.so"))
    assert libraries
    assert [it for it in libraries if b"DOUBLE_FOR_TESTS_ONLY" in it.read_bytes()] == []
    Path("installed/lib/libcollscope-gpu.so").unlink(missing_ok=True)
    done = execute("installed/bin/collscope", "run", *QUICK, *BOTH, "--out=out", expect=3)
    assert "built without CUDA and NCCL" in done.stderr
    assert summary()[-1]["status"] == "ok"


def test_nccl_in_host_memory_is_bad_input():
    assert "--memory device" in collscope("run", "--algorithms=nccl/*", expect=2).stderr
    assert "ref/ring@nccl" in collscope("run", "--algorithms=ref/ring@ncl", expect=2).stderr


def test_schedules_on_nccl_are_timed_by_phase():
    flags = ["--algorithms=nccl/default,ref/ring@nccl", "--phases", "--sync=window"]
    assert reasons(measure(*DEVICE, "--ranks=2", "--sizes=4K", *flags, env=double())) == set()
    steps = json.loads(collscope("explain", "out", "--steps", "--json").stdout)
    assert {(row["phase"], row["activity"]) for row in steps} >= {
        ("allreduce", "other"),
        ("reduce-scatter", "communication"),
        ("reduce-scatter", "reduction"),
        ("allgather", "communication"),
    }


def test_a_replay_and_an_msccl_program_run_on_nccl():
    flags = ["--ranks=4", "--memory=device"]
    done = collscope(
        "replay", "moe-8x7b", TINY_MODEL, "--set=pipeline=1", *flags, "--launches=1", env=double()
    )
    assert "alltoall" in done.stdout
    collscope(
        "export", "--format=msccl", "--algorithms=ref/bine_bandwidth", "--ranks=4", "--out=b.xml"
    )
    (row,) = measure(*flags, "--algorithms=b.xml@nccl", "--sizes=4K", env=double())
    assert (row["algorithm"], row["status"]) == ("msccl/b@nccl", "ok")
