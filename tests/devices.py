"""Runs in device memory, on the test double of CUDA and NCCL."""

from pathlib import Path

from programs import gpu_double

DEVICE = ["--memory=device", "--observe=false"]
SMALL = ["--memory=device", "--ranks=2", "--sizes=4K"]


def double(**variables):
    return gpu_double() | variables


def reasons(rows):
    assert {row["status"] for row in rows} <= {"ok", "skipped"}
    return {row["reason"] for row in rows if row["status"] != "ok"}


def first_log():
    return Path("out/launches/0001/log.txt").read_text()
