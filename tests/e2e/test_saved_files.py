"""Experiments and sites as people save them give the same plan as clean ones."""

import json
import re
from pathlib import Path

import pytest

from programs import collscope

EXPERIMENT = {
    "collectives": ["allreduce", "bcast"],
    "sizes": {"from": 8, "to": 4096, "factor": 512},
    "nodes": [2],
    "algorithms": ["default", "ref/bine_latency"],
    "datatypes": "float64",
    "ops": "max",
    "measure": {"launches": 3, "sync": "batch"},
}
SITE = {
    "inherits": "slurm",
    "partition": "p1",
    "partitions": {"p1": {"cores_per_node": 4, "max_nodes": 8, "max_time": "5 min"}},
}


def respelt(text, **words):
    for old, new in words.items():
        text = text.replace(f'"{old}"', f'"{new}"')
    return text.encode()


WAYS = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "comments": lambda text: ("/* mine */" + text.replace("\n", ' // "a", ]\n')).encode(),
    "commas": lambda text: re.sub(r"\n( *[]}])", r",\n\1", text).encode(),
    "capitals": lambda text: text.upper().replace("P1", "p1").encode(),
    "quotes": lambda text: re.sub(r" (\d+)(,?)\n", r' "\1"\2\n', text).encode(),
    "mpi": lambda text: respelt(
        text, allreduce="MPI_Allreduce", bcast="MPI_Bcast", float64="MPI_DOUBLE", max="MPI_MAX"
    ),
    "nccl": lambda text: respelt(text, allreduce="all_reduce", bcast="broadcast", float64="double"),
}


def meaning(save):
    Path("e.json").write_bytes(save(json.dumps(EXPERIMENT, indent=1)))
    Path("s.json").write_bytes(save(json.dumps(SITE, indent=1)))
    flags = ["e.json", "--site=s.json", "--out=out"]
    script = collscope("submit", *flags, "--dry-run").stdout
    return collscope("plan", *flags, "--csv").stdout, script


@pytest.mark.parametrize("way", WAYS)
def test_it_means_the_same(way):
    clean = meaning(str.encode)
    assert clean[0].count(",float64,") == 8
    assert meaning(WAYS[way]) == clean


@pytest.mark.parametrize("flag", ["", "--site="])
def test_a_duplicate_key_is_an_error(flag):
    Path("f.json").write_text('{"name": "a",\n"Name": "b"}')
    message = collscope("plan", flag + "f.json", expect=2).stderr
    assert 'f.json:2: the key "name" appears twice' in message
