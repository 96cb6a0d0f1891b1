"""The traffic matrix of nccl-tests, as the counts of an alltoallv."""

import json
import shutil
from pathlib import Path

import pytest

from programs import QUICK, collscope, measure, summary

pytestmark = pytest.mark.one_core

FLAGS = ["--collectives=alltoallv", "--algorithms=default"]
MATRIX = "0 1000 48\n64 16 0\n4096 32 1e3\n"


@pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
def test_the_busiest_rank_gives_the_size_and_a_larger_matrix_is_cropped(mpi):
    Path("traffic.txt").write_text(MATRIX)
    patterns = "--patterns=matrix:traffic.txt,matrix:traffic.txt:scale=2"
    rows = measure(*FLAGS, patterns, "--ranks=2,3", f"--libraries={mpi}")
    assert {row["status"] for row in rows} == {"ok"}
    assert [(row["pattern"], row["bytes"], row["block_bytes"]) for row in rows] == [
        ("matrix:traffic", 992 + 16, 992),
        ("matrix:traffic*2", 2000 + 32, 2000),
        ("matrix:traffic", 4096 + 32 + 992, 4096),
        ("matrix:traffic*2", 8192 + 64 + 2000, 8192),
    ]


def test_a_matrix_beside_its_experiment_is_read_once_however_it_was_saved():
    Path("folder").mkdir()
    saved = "# bytes\n" + MATRIX.replace(" ", "\t") + "\n"
    Path("folder/traffic.txt").write_text(saved, encoding="utf-16", newline="\r\n")
    Path("folder/e.json").write_text(json.dumps({"patterns": "matrix:traffic.txt", "ranks": 3}))
    collscope("run", "folder/e.json", *FLAGS, *QUICK, "--out=out")
    shutil.rmtree("folder")
    shutil.rmtree("out/launches")
    collscope("resume", "out")
    assert [(row["status"], row["bytes"]) for row in summary()] == [("ok", "5120")]


@pytest.mark.parametrize(
    ("text", "more", "words"),
    [
        ("0 16\n16\n", [], "m.txt:2: this row has 1 number, and the first has 2"),
        ("0 16\n", [], "m.txt:1: the matrix has 1 row of 2 numbers"),
        ("", [], "has 0 rows"),
        ("0 -16\n16 0\n", [], "m.txt:1: -16 is no possible number of bytes"),
        ("0 nan\n16 0\n", [], "m.txt:1"),
        ("0 1,024\n16 0\n", [], "no commas"),
        ("to0 to1\n0 16\n16 0\n", [], "m.txt:1"),
        ("1 2\n3 4\n", [], "every number in m.txt rounds down to 0"),
        ("0 16\n16 0\n", [*FLAGS, "--in-place=true"], "a matrix has no in-place form"),
        ("# one rank\n16\n", [], "m.txt:2: matrix:m has 1 row, and so cannot serve 2 ranks"),
        ("0 16\n16 0\n", ["--collectives=allgatherv"], "add --collectives alltoallv"),
    ],
)
def test_a_bad_matrix_is_named_with_its_line(text, more, words):
    Path("m.txt").write_text(text)
    flags = [*(more or FLAGS), "--ranks=2", "--patterns=matrix:m.txt"]
    assert words in collscope("plan", *flags, expect=2).stderr
