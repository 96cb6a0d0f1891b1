"""Rules of NCCL and its launchers that would make a time or a result wrong if they were broken."""

import json
import os
import shutil
from pathlib import Path

import pytest

from cluster import on_cluster
from devices import DEVICE, SMALL, double, first_log, reasons
from programs import MPIRUN, QUICK, RUNNER, collscope, execute, launches, library, measure, summary
from skips import expected

one_core = pytest.mark.one_core


def medians(rows):
    return {row["algorithm"].removeprefix("nccl/"): round(row["median_us"]) for row in rows}


@one_core
def test_a_waiting_rank_leaves_its_core_to_the_proxy_thread():
    rows = measure(*SMALL, "--algorithms=nccl/default", env=double(COLLSCOPE_SHARE_GPU=1))
    assert medians(rows) == {"default": 10}


@one_core
def test_registered_buffers_are_aligned_and_speed_up_only_their_own_case():
    rows = measure(*SMALL, "--algorithms=nccl/default:registered=0,1", env=double())
    assert medians(rows) == {"default": 10, "default:registered=1": 6}


@one_core
def test_a_live_graph_does_not_slow_the_plain_case():
    rows = measure(*SMALL, "--algorithms=nccl/default:graph=0,1", env=double(DOUBLE_NCCL=22605))
    assert medians(rows) == {"default": 10, "default:graph=1": 11}


@one_core
@pytest.mark.parametrize("version", [22605, 22703, 22809])
def test_collnet_is_switched_on_only_where_it_is_forced(version):
    variables = double(DOUBLE_SWITCH=1, DOUBLE_NCCL=version)
    rows = measure(*SMALL, "--algorithms=nccl/collnet_chain+simple,nccl/default", env=variables)
    assert [row["observed"] for row in rows] == ["nccl/collnet_chain+simple", "nccl/ring+simple"]


@one_core
@pytest.mark.parametrize("more", [[], ["--ranks=4", "--groups=2:interleaved"]])
def test_ll128_is_skipped_where_nccl_finds_it_unsafe(more):
    flags = [*DEVICE, "--sizes=4K", *(more or ["--ranks=2"]), "--algorithms=nccl/ring+*"]
    # The user's own variable must not sway NCCL's verdict.
    rows = measure(*flags, env=double(DOUBLE_UNSAFE_LINKS=1, NCCL_PROTO="LL128"))
    assert [row["status"] for row in rows] == ["ok", "skipped", "ok"]
    assert "ll128 is unsafe here" in rows[1]["reason"]
    shutil.rmtree("out")
    assert reasons(measure(*flags, env=double())) == set()


@one_core
def test_a_communicator_that_fails_on_one_rank_fails_on_all():
    flags = [*DEVICE, "--sizes=4K", "--ranks=4", "--groups=2", "--timeout=20s"]
    (row,) = measure(
        *flags, "--algorithms=nccl/ring+ll128", env=double(DOUBLE_FAULT="start"), expect=1
    )
    assert (row["status"], "in set-up: NCCL:" in row["reason"]) == ("error", True)


@one_core
def test_ll128_is_skipped_where_nccl_s_verdict_cannot_be_read():
    flags = [*DEVICE, "--sizes=4K", "--ranks=4", "--groups=2,2:interleaved"]
    (reason,) = reasons(measure(*flags, "--algorithms=nccl/ring+ll128", env=double()))
    assert "could not be read" in reason


@one_core
@pytest.mark.parametrize("version", [21903, 22105])
def test_an_older_nccl_s_silent_fallback_is_exposed(version):
    names = "--algorithms=nccl/nvls+simple,nccl/tree+ll"
    rows = measure(*SMALL, names, env=double(DOUBLE_NCCL=version))
    seen = [(row["observed"], row["fell_back"]) for row in rows]
    assert seen == [("nccl/ring+simple", True), ("nccl/tree+ll", False)]


@one_core
def test_forcing_leaves_the_environment_in_place_and_the_user_s_value_in_force():
    rows = measure(*SMALL, "--algorithms=nccl/tree+ll,nccl/default", env=double(NCCL_PROTO="LL"))
    assert [row["observed"] for row in rows] == ["nccl/tree+ll", "nccl/ring+ll"]
    recorded = launches()[0]["environment"]
    assert {it: recorded[it] for it in recorded if "CCL_ALGO" in it or "CCL_PROTO" in it} == {
        "NCCL_PROTO": "LL"
    }


def test_device_ranks_are_not_bound_to_one_core():
    flags = ["--ranks=2", "--sizes=4K", "--algorithms=default", "--memory=host,device"]
    measure(*flags, "--observe=false", env=double(LD_PRELOAD=library("cuda_aware")))
    cores = {bool(it["nccl"]): it["ranks"][0]["cores"] for it in launches()}
    if cores[False] != 1 or len(os.sched_getaffinity(0)) < 2:
        pytest.skip(expected("ranks cannot be bound to cores of their own here"))
    assert cores[True] > 1


def test_a_rank_on_one_core_is_named_with_the_flag_and_its_cases_wait():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip(expected("this needs two cores"))
    flags = [RUNNER, *QUICK, *SMALL, "--algorithms=nccl/default", "--out=out"]
    done = execute(*MPIRUN[:-1], "core", "-n", 2, *flags, env=double(), expect=3)
    assert "is bound to one core" in done.stderr
    assert "give mpirun --bind-to none" in done.stderr
    assert [row["status"] for row in summary()] == ["pending"]
    execute(*MPIRUN, "-n", 2, *flags, env=double())
    assert [row["status"] for row in summary()] == ["ok"]


@one_core
def test_ranks_that_share_too_few_cores_are_flagged_and_a_setting_cannot_ask_for_one():
    flags = [*SMALL, "--algorithms=nccl/default", "--settings=binding=none,core", "--out=out"]
    done = collscope("run", *QUICK, *flags, env=double())
    assert "2 ranks on GPUs shared 1 core, and each needs two" in done.stdout + done.stderr
    assert ["would starve" in row["reason"] for row in summary()] == [False, True]


def test_a_job_asks_for_cores_for_its_device_ranks_and_srun_leaves_them_unbound():
    flags = ["--site=leonardo", "--nodes=2", "--ranks-per-node=4", "--memory=device"]
    account = {"COLLSCOPE_ACCOUNT": "private"}
    assert "#SBATCH --mincpus=16\n" in collscope("submit", "--dry-run", *flags, env=account).stdout
    assert "--mincpus" not in collscope("submit", "--dry-run", *flags[:-1], env=account).stdout
    assert "--cpu-bind=none" in collscope("plan", *flags).stdout


@pytest.mark.stock
def test_slurm_gives_a_device_job_its_cores():
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip(expected("this needs two cores"))
    flags = " ".join([*QUICK, *DEVICE, "--nodes=2", "--sizes=4K", "--algorithms=nccl/default"])
    script = f"""
        collscope submit --site slurm {flags} --out out
        collscope show out --follow
        scontrol show job | grep NumCPUs"""
    assert "NumNodes=2 NumCPUs=8 " in on_cluster(script, **double())
    assert [row["status"] for row in summary()] == ["ok"]


@one_core
@pytest.mark.parametrize("cgroup", ["", "yes"])
def test_a_gpu_for_each_task_works_unless_a_cgroup_denies_the_others(cgroup):
    bind = 'CUDA_VISIBLE_DEVICES=$((OMPI_COMM_WORLD_RANK + 2)) exec "$@"'
    Path("site.json").write_text(json.dumps({"launcher_flags": ["sh", "-c", bind, "sh"]}))
    flags = [*QUICK, *SMALL, "--site=site.json", "--algorithms=nccl/default", "--out=out"]
    done = collscope("run", *flags, env=double(DOUBLE_CGROUP=cgroup), expect=3 if cgroup else 0)
    if cgroup:
        assert "rank 0 cannot see the GPU at ffff:03:00.0" in done.stderr
        assert "--gpus-per-node instead of --gpus-per-task" in done.stderr
    else:
        assert [rank["gpu"]["uuid"][-2:] for rank in launches()[0]["ranks"]] == ["02", "03"]


@one_core
@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_the_gpu_is_chosen_before_mpi_starts(mpi):
    measure(*SMALL, "--algorithms=nccl/default", f"--libraries={mpi}", env=double())
    assert "GPU 1 is chosen before MPI_Init" in first_log()


@one_core
def test_cray_s_gpu_support_is_switched_on_only_with_its_transport_library():
    Path("site.json").write_text('{"launcher": "mpirun"}')
    flags = [*SMALL, "--libraries=mpich", "--site=site.json", "--algorithms=default"]
    cray = {"VERSION_TEXT": "MPI VERSION    : CRAY MPICH version 8.1.25 (ANL)"}
    (reason,) = reasons(measure(*flags, env=double(LD_PRELOAD=library("vendor"), **cray)))
    assert "libmpi_gtl_cuda is not linked" in reason
    assert "MPICH_GPU_SUPPORT_ENABLED" not in launches()[0]["environment"]
    shutil.rmtree("out")
    transport = Path(shutil.copy(library("cuda_aware"), "libmpi_gtl_cuda_aware.so")).resolve()
    rows = measure(*flags, env=double(LD_PRELOAD=f"{library('vendor')}:{transport}", **cray))
    assert reasons(rows) == set()
    assert launches()[0]["environment"]["MPICH_GPU_SUPPORT_ENABLED"] == "1"


@one_core
def test_open_mpi_built_for_cuda_is_refused_over_a_ucx_without_it():
    variables = double(LD_PRELOAD=library("cuda_aware"))
    flags = [*DEVICE, "--ranks=2", "--sizes=4K", "--algorithms=default"]
    rows = measure(*flags, "--settings=transport=shm,ucx", env=variables | {"UCX_TLS": "self,sm"})
    assert ["UCX has no CUDA transport" in row["reason"] for row in rows] == [False, True]
