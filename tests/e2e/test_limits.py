"""Beyond a limit comes a refusal that names it, within 5 s of processor time and 1 GiB."""

import gzip
import json
import os
import tarfile
from pathlib import Path

import pytest

from programs import COLLSCOPE, IS_SANITIZED, QUICK, execute

# The sanitizers reserve terabytes of addresses, and are slow.
CAPS = "ulimit -t 60" if IS_SANITIZED else "ulimit -t 5 -v 1048576"


def capped(*arguments, expect=2):
    return execute("bash", "-c", f'{CAPS}; exec "$@"', "bash", COLLSCOPE, *arguments, expect=expect)


def sparse_file(name, size, head=b""):
    Path(name).write_bytes(head)
    os.truncate(name, size)
    return name


@pytest.mark.parametrize("flag", ["", "--site="])
@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (None, "16 MiB"),
        ('{"name":' + "[" * 10**6, "limit of 64"),
        ('{"name":[' + "{}," * 5 * 10**6 + "{}]}", "limit of 10000"),
        ('{"' + "k" * 2**23 + '":1}', "limit of 256"),
    ],
    ids=["size", "depth", "objects", "key"],
)
def test_experiments_and_sites(flag, text, limit):
    Path("f.json").write_text(text) if text else sparse_file("f.json", 2**36)
    assert limit in capped("plan", flag + "f.json").stderr


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        ("plan --sizes=1:1T:+1", "one million"),
        ("plan --sizes=4:400000:+4 --ranks=1:1000", "one million"),
        ("plan --algorithms=ref/*:segment=4:4000000:+4", "one million"),
        ("plan --settings=eager_limit=1:1000000:+1,2M:3M:+2", "one million"),
        ("plan --ranks=1048577", "1048576"),
        ("plan --nodes=1048576 --ranks-per-node=2", "1048576"),
        ("verify --ranks=1048577", "1048576"),
        ("traffic --groups=0x1048577", "2^20"),
        ("traffic --hosts=n[1-9999999] --topology=fattree:2", "2^20"),
        ("replay llama-7b --ranks=1048576 --summary", "limit"),
    ],
)
def test_cases_and_ranks(arguments, limit):
    assert limit in capped(*arguments.split()).stderr


def test_an_msccl_program():
    assert "256 MiB" in capped("verify", "--algorithms", sparse_file("p.xml", 2**28 + 1)).stderr


def test_a_trace():
    trace = sparse_file("trace.json", 2**33 + 1, b'{"traceEvents": [')
    assert "8 GiB" in capped("replay", trace, "--summary").stderr


def test_an_archive():
    member = tarfile.TarInfo("large.log")
    member.size = 2**33 + 1
    Path("a.tar.gz").write_bytes(gzip.compress(member.tobuf(tarfile.GNU_FORMAT) + bytes(2**20)))
    assert "8 GiB" in capped("import", "a.tar.gz", "--out=out").stderr


def test_buffers_beyond_the_free_memory_skip_their_case():
    flags = ["--sizes=8,512GiB", "--algorithms=ref/ring", "--observe=false", "--json"]
    small, large = json.loads(capped("run", *QUICK, *flags, expect=0).stdout)
    assert (small["status"], large["status"]) == ("ok", "skipped")
    assert "TiB" in large["reason"]
    assert "free" in large["reason"]
