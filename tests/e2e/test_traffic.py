"""`collscope traffic`, against hand counts and published figures."""

import csv
import json
from pathlib import Path

import pytest

from programs import ROOT, collscope, library, measure, shared_data

MIB = 2**20
RIVALS = "--algorithms=ref/rabenseifner,ref/bine_bandwidth"


def traffic(*arguments):
    return json.loads(collscope("traffic", "--json", *arguments).stdout)


def column(rows, name):
    return [row[name] for row in rows]


def published(name):
    path = shared_data("allocations") / name
    with open(path, newline="") as file:
        return path, list(csv.DictReader(file))


def test_all_published_allocations_of_leonardo():
    path, jobs = published("allocations.csv")
    ours = column(traffic(path, RIVALS)[1::2], "reduction_percent")
    assert len(jobs) == 1116
    assert ours == pytest.approx([float(job["reduction_percent"]) for job in jobs], abs=0.01)


def test_distance_doubling_crosses_twice_as_often_as_halving_on_four_pairs():
    flags = ["--collectives=bcast", "--algorithms=ref/binomial_doubling,ref/binomial_halving"]
    rows = traffic(*flags, "--sizes=1M", "--groups=0x2 1x2 2x2 3x2")
    assert column(rows, "global_bytes") == [6 * MIB, 3 * MIB]
    assert column(rows, "total_messages") == [7, 7]
    assert column(rows, "reduction_percent") == [None, 50]


def test_steps_add_up_to_the_total():
    flags = ["--algorithms=ref/rabenseifner", "--sizes=1M", "--groups=ax2 bx2"]
    rows = traffic(*flags, "--steps")
    assert column(rows, "phase") == ["reduce-scatter"] * 2 + ["allgather"] * 2
    assert column(rows, "global_bytes") == [0, MIB, MIB, 0]
    uneven = ["--algorithms=ref/*", "--sizes=100K", "--groups=8x2 9x7 3x4", "--ranks-per-node=2"]
    steps = traffic(*uneven, "--steps")
    totals = traffic(*uneven)
    assert len(totals) > 10
    for total in totals:
        own = [row for row in steps if row["algorithm"] == total["algorithm"]]
        for name in ["total_bytes", "node_messages", "global_bytes"]:
            assert sum(column(own, name)) == total[name], total["algorithm"]


def test_a_csv_of_jobs_with_host_lists_keeps_its_own_columns():
    Path("topology.conf").write_text(
        "SwitchName=s0 Nodes=n[1-4]\nSwitchName=s1 Nodes=n[5-8]\nSwitchName=t Switches=s[0-1]\n"
    )
    Path("jobs.csv").write_text('job,bytes,hosts\n=a,7,n[1-4]\nb,9,"n[1,5,2,6]"\n')
    flags = ["jobs.csv", "--topology=topology.conf", "--algorithms=ref/ring"]
    rows = traffic(*flags)
    assert [(row["job"], row["global_bytes"]) for row in rows] == [("=a", 0), ("b", 6 * MIB)]
    assert column(rows, "source_bytes") == ["7", "9"]
    assert "'=a" in collscope("traffic", *flags, "--csv").stdout


@pytest.mark.parametrize("name", ["", ":main"])
def test_topology_yaml_gives_two_blocks_of_two_nodes(name):
    flags = ["--hosts=box[0-3]", "--algorithms=ref/ring"]
    (row,) = traffic(f"--topology={ROOT}/tests/topology/topology.yaml{name}", *flags)
    assert [row] == traffic("--groups=b0x2 b1x2", *flags)
    assert (row["node_bytes"], row["global_bytes"]) == (6 * MIB, 3 * MIB)


@pytest.mark.parametrize("name", ["openmpi", "mpich"])
def test_a_library_s_fingerprint_has_the_bytes_of_the_same_schedule(name):
    algorithms = "--algorithms=ref/recursive_doubling,mpi/recursive_doubling"
    measure(f"--libraries={name}", "--ranks=4", "--sizes=64K", algorithms)
    rows = traffic("out", "--groups=ax2 bx2")
    assert [(row["total_bytes"], row["global_bytes"], row["global_messages"]) for row in rows] == [
        (8 * 65536, 4 * 65536, 4)
    ] * 2


def test_a_new_order_is_written_as_a_host_file():
    Path("map").write_text("n[1-2] s0\nn[3-4] s1\n")
    flags = ["--topology=map", "--algorithms=ref/ring", "--ranks-per-node=2"]
    rows = traffic(*flags, "--hosts=n1,n3,n2,n4", "--reorder=hosts")
    assert column(rows, "reduction_percent") == [None, 50]
    assert sorted(Path("hosts").read_text().split()) == sorted(["n1", "n2", "n3", "n4"] * 2)
    (again,) = traffic(*flags[:2], "--hosts=hosts")
    assert again["global_bytes"] == rows[1]["global_bytes"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--groups=8x2 9x7", "--ranks=8"], "add up to 9 ranks, and 8 are asked for"),
        (["--topology=map", "--hosts=n[1-3]"], "host n3 is missing from map"),
        (["--groups=8x"], "not a group and its number of ranks"),
        (["--topology=missing.conf", "--hosts=n1,n2"], "no file missing.conf"),
        (["jobs.csv"], "jobs.csv:3: the groups add up to 3 ranks, and 4"),
        (["--topology=map", "--hosts=hosts.txt"], "no file hosts.txt"),
        (["--topology=map", "--hosts=n1,n2", "--reorder=./map"], "would be lost"),
        (["--topology=map", "--hosts=n1,n2", "--reorder=a/b"], "a directory that exists"),
        (["--topology=torus:0x4", "--ranks=4"], "torus:0x4 is no shape"),
        (["jobs.csv", "--topology=map"], "places its own ranks"),
        (["map"], "neither a run directory nor a CSV"),
        (["--groups=0x2", "--algorithms=mpi/ring"], "only from its fingerprint"),
        (["--groups=0x2 1x2", "--hosts=n[1-4]", "--reorder=hosts"], "an order serves one case"),
        (
            ["--groups=0x2", "--steps", f"--algorithms={library('broken_algorithms')}"],
            "deadlock",
        ),
    ],
)
def test_bad_input(flags, message):
    Path("map").write_text("n[1-2] s0\n")
    Path("jobs.csv").write_text("ranks,groups\n2,0x2\n4,0x2 1x1\n")
    done = collscope("traffic", *flags, expect=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_a_matrix_is_counted_as_it_is_sent_and_as_it_is_relayed():
    Path("m.txt").write_text("0 64 32 16\n16 0 0 64\n160 16 16 16\n0 0 0 0\n")
    flags = ["--collectives=alltoallv", "--patterns=matrix:m.txt", "--groups=0x2 1x2", "--json"]
    done = collscope("traffic", *flags, "--algorithms=ref/pairwise,ref/bruck")
    direct, relayed = json.loads(done.stdout)
    assert (direct["pattern"], direct["total_bytes"], direct["global_bytes"]) == (
        "matrix:m",
        384,
        288,
    )
    # Only blocks for the rank three places on take two hops.
    assert relayed["total_bytes"] == 384 + 16 + 16 + 16
