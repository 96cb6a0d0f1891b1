"""scripts/gpu-check: its checks on the test double, and its pack in a bare root file system."""

import json
import re
import shutil
from pathlib import Path

import pytest

from devices import double
from programs import BUILD, IS_SANITIZED, ROOT, environment, execute, require_namespaces
from skips import expected


def run_checks(*arguments, expect, **variables):
    """The result of each check, by name."""
    path = f"{BUILD / 'bin'}:{environment()['PATH']}"
    shutil.rmtree("scratch", ignore_errors=True)
    command = [BUILD / "tests/gpu_check", "--quick", "--scratch", Path("scratch").resolve()]
    execute(*command, *arguments, env=double(PATH=path, **variables), expect=expect)
    return {it["name"]: it for it in json.loads(Path("gpu-check.json").read_text())["checks"]}


def statuses(results):
    return {name: result["status"] for name, result in results.items()}


@pytest.mark.one_core
def test_the_checks_pass_on_the_double():
    results = run_checks("--only=kernels,one-rank,two-ranks,log,tuner", expect=0)
    assert list(statuses(results).values()) == ["passed"] * 5


@pytest.mark.one_core
def test_each_fault_is_found_and_stops_no_later_check():
    peer = Path("all_reduce_perf")
    peer.write_text("#!/bin/sh\necho '1048576 262144 float sum -1 0.001 9 0 0'\n")
    peer.chmod(0o755)
    # This NCCL is wrong on rank 1, and loads no tuner.
    faults = {"DOUBLE_FAULT": "wrong", "DOUBLE_NCCL": 22105}
    results = run_checks("--only=bandwidth,log,tuner,nccl-tests,shm", peer, expect=1, **faults)
    assert results.pop("shm")["status"] == "passed"
    assert list(statuses(results).values()) == ["failed"] * 4
    assert "rank 1, output element" in results["log"]["faults"][0]
    assert "the log says" in results["tuner"]["faults"][0]
    assert "against 0.00 us of nccl-tests" in results["nccl-tests"]["faults"][0]


@pytest.mark.one_core
def test_a_skipped_case_and_a_crash_are_failures():
    results = run_checks("--only=log", expect=1, DOUBLE_MEMORY_BYTES=2**20)
    assert "skipped: rank 0 needs" in results["log"]["faults"][0]
    results = run_checks("--only=kernels", expect=1, DOUBLE_FOR_TESTS_ONLY="")
    assert "not a GPU" in results["kernels"]["summary"]


def copy_with_libraries(program, root):
    for path in [program, *re.findall(r"(/\S+) \(0x", execute("ldd", program).stdout)]:
        target = root / path.lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)


@pytest.mark.stock
def test_the_pack_runs_in_a_bare_root_as_far_as_the_missing_driver():
    double()
    require_namespaces()
    if IS_SANITIZED:
        pytest.skip(expected("a sanitizer's runtime is not packed"))
    root = Path("root").resolve()
    execute(ROOT / "tests/gpu/check/pack", BUILD, root / "pack")
    assert sum(it.stat().st_size for it in (root / "pack").rglob("*")) < 50 * 2**20
    for program in ("/bin/sh", "/bin/rm", "/bin/mktemp"):
        copy_with_libraries(program, root)
    for name in ("proc", "dev", "sys", "tmp", "wheel/lib"):
        (root / name).mkdir(parents=True)
    linked = execute("ldd", BUILD / "lib/libcollscope-gpu.so").stdout
    nccl = re.search(r"libnccl.so.2 => (\S+)", linked).group(1)
    (root / "wheel/lib/libnccl.so.2").touch()
    script = """ip link set lo up && mount --bind "$1" root/wheel/lib/libnccl.so.2 &&
    for it in proc dev sys; do mount --rbind /$it root/$it; done &&
    exec env -i PATH=/bin NCCL_HOME=/wheel "$(command -v chroot)" root /pack/run --quick"""
    execute("unshare", "--mount", "--net", "sh", "-c", script, "sh", nccl, expect=3)
    *on_gpu, shm = json.loads((root / "gpu-check.json").read_text())["checks"]
    assert ["no NVIDIA driver" in it["summary"] for it in on_gpu] == [True] * 6
    assert {it["status"] for it in on_gpu} == {"not run"}
    assert shm["status"] == "passed"
    assert {row["algorithm"] for row in shm["figures"]} >= {"default", "shm/flat", "shm/tree"}
