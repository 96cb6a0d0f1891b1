"""Imported algorithms have our names, and still answer to their source's."""

import json
import re
from pathlib import Path

import pytest

from collscope import load
from collscope.data.selection import select, select_algorithms
from peer_files import imported, pico
from programs import ROOT, collscope

CASES = Path(__file__).with_name("cases")
NAMES = {
    "default_ompi": "default",
    "split_binary_ompi": "mpi/split_binary_tree",
    "bine_lat_new_over": "ref/bine_latency",
    "bine_lat_i_new_over": "bine_lat_i_new_over",
    "bine_bdw_static_over": "ref/bine_bandwidth",
    "their_own_ompi": "their_own_ompi",
}


@pytest.fixture
def run():
    return imported(pico({f"8_{name}_int32.csv": [100 + i] for i, name in enumerate(NAMES)}))[0]


def test_pico_s_names_become_ours_and_never_merge(run):
    assert {row["source_algorithm"]: row["algorithm"] for row in run} == NAMES
    assert "ref/bine_latency (bine_lat_new_over)" in collscope("show", "out", "--all").stdout


@pytest.mark.usefixtures("run")
@pytest.mark.parametrize("pattern", ["split_binary_ompi", "mpi/split*"])
def test_either_name_selects(pattern):
    done = collscope("compare", "out", "out", f"--algorithms={pattern}", "--json", expect=None)
    assert [row["algorithm"] for row in json.loads(done.stdout)] == ["mpi/split_binary_tree"]
    frame = load("out").summary
    for chosen in (select_algorithms(frame, [pattern]), select(frame, f"algorithm={pattern}")):
        assert list(chosen["algorithm"]) == ["mpi/split_binary_tree"]


def test_every_reference_name_that_is_given_exists():
    source = (ROOT / "src/results/source_names.cpp").read_text()
    listed = json.loads(collscope("list", "--algorithms=ref/*", "--json").stdout)
    known = {(row["collective"], row["algorithm"]) for row in listed}
    entries = re.findall(r'\{Collective::(\w+),[^}]*",\s+((?:"[^"]*"\s*)+)\}', source)
    assert len(entries) == 8
    for collective, names in entries:
        for name in names.replace('"', " ").split():
            assert (collective, "ref/" + name.split("=")[-1]) in known


def test_a_replay_takes_its_times_from_nccl_tests():
    imported(CASES / "estimate_times.txt")
    done = collscope("replay", CASES / "estimate_call.log", "--from=out", "--json")
    assert {row["default_us"] for row in json.loads(done.stdout)} == {100}
