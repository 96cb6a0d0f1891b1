"""collscope-runner-gloo: what it measures, and how its ranks find each other."""

import json
import re

import pytest

from cluster import hosts, on_cluster
from devices import DEVICE, double
from hosts import on_loopback, on_two_hosts
from programs import (
    BUILD,
    COLLSCOPE,
    EIGHT,
    QUICK,
    REST,
    collscope,
    execute,
    launches,
    library,
    measure,
    summary,
)

RUNNER = BUILD / "bin/collscope-runner-gloo"
GLOO = "--libraries=gloo"
ONE_CASE = f"{' '.join(QUICK)} --sizes=64 --algorithms=default,shm/auto --out=out"
JOB = {"RANK": 0, "WORLD_SIZE": 2, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": 29500}


def test_it_links_no_mpi():
    libraries = execute("ldd", RUNNER).stdout
    assert "libcollscope" in libraries
    assert "libmpi" not in libraries


def test_every_collective_is_right_or_says_why_gloo_lacks_it():
    rows = measure(
        GLOO,
        "--ranks=3",
        "--sizes=0,1200",
        f"--collectives={EIGHT},{REST},pingpong,stream,sendrecv",
        "--in-place=false,true",
        "--roots=1",
        "--algorithms=default,gloo/*,ref/ring,ref/linear,shm/auto",
    )
    assert {row["status"] for row in rows} == {"ok", "skipped"}
    assert all(row["reason"].startswith("Gloo has no") for row in rows if row["status"] != "ok")
    right = {row["algorithm"] for row in rows if row["status"] == "ok"}
    assert right >= {"gloo/bcube", "gloo/halving_doubling", "ref/linear", "shm/auto", "default"}


def test_groups_other_widths_and_calls_that_do_not_block():
    flags = ["--datatypes=int8,bfloat16,float64", "--modes=blocking,nonblocking", "--sizes=4000"]
    rows = measure(
        GLOO, "--ranks=2", "--groups=2:interleaved", *flags, "--algorithms=gloo/*,ref/ring"
    )
    for row in rows:
        is_gloos = row["algorithm"] != "ref/ring"
        assert row["status"] == ("skipped" if is_gloos and row["mode"] != "blocking" else "ok")


def test_a_wrong_algorithm_is_caught():
    wrong = [
        "--algorithms",
        f"{library('broken_algorithms')}",
        "--sizes=64",
        "--ranks=2",
        "--timeout=1s",
    ]
    rows = json.loads(
        collscope("run", GLOO, *QUICK, *wrong, "--json", "--out=out", expect=1).stdout
    )
    statuses = {row["algorithm"]: row["status"] for row in rows}
    assert (statuses["ref/forgets"], statuses["ref/deadlocks"]) == ("wrong", "timeout")
    assert statuses["ref/too_few_bytes"] == "ok"


def test_nccl_runs_without_mpi():
    flags = ["--ranks=2", "--sizes=4K", "--algorithms=nccl/default,ref/ring@nccl"]
    assert [row["status"] for row in measure(GLOO, *DEVICE, *flags, env=double())] == ["ok", "ok"]


def test_ranks_are_unbound_unless_asked():
    measure(
        GLOO, "--ranks=2", "--sizes=64", "--algorithms=default", "--settings=binding=default,core"
    )
    bindings = {
        str(launch["settings"]): [rank["binding"] for rank in launch["ranks"]]
        for launch in launches()
    }
    for settings, (first, second) in bindings.items():
        assert (first != second) == ("core" in settings)
    assert len(bindings) == 2


def test_its_algorithms_point_to_the_library():
    assert "add --libraries gloo" in collscope("plan", "--algorithms=gloo/ring", expect=2).stderr


@pytest.mark.parametrize(
    ("variables", "exit_code", "message"),
    [
        ({"RANK": 2}, 2, "RANK is 2; it must be from 0 to 1"),
        ({"WORLD_SIZE": "two"}, 2, "WORLD_SIZE: "),
        ({"MASTER_PORT": ""}, 2, "RANK is set and MASTER_PORT is not"),
        ({"GLOO_SOCKET_IFNAME": "l0"}, 2, 'no interface "l0"'),
        ({"MASTER_ADDR": "10.77.0.9"}, 3, "MASTER_ADDR must name rank 0's host"),
        ({"WORLD_SIZE": 4}, 3, "ranks 1-3 did not join within 1 s"),
        ({"RANK": 1}, 3, "rank 0 did not answer at 127.0.0.1, port 29500"),
    ],
)
def test_a_job_that_cannot_start_says_why(variables, exit_code, message):
    variables = JOB | {"COLLSCOPE_JOIN_TIMEOUT": 1} | variables
    assert message in on_loopback(RUNNER, "--out=out", env=variables, expect=exit_code).stderr


def test_it_listens_on_one_address_for_its_own_ranks_and_only_until_they_have_joined():
    output = on_two_hosts(f"""
        export WORLD_SIZE=2 MASTER_ADDR=n1 MASTER_PORT=29500 COLLSCOPE_JOB_KEY=ours
        command=({RUNNER.name} --sizes=64 --algorithms=default --duration=3s --out=out)
        RANK=0 on n1 "${{command[@]}}" & first=$!
        await 'on n1 ss -Hltn | grep -q 29500'
        echo "waiting: $(on n1 ss -Hltn | awk '{{print $4}}')."
        on n2 bash -c 'exec 3<>/dev/tcp/n1/29500; printf "GET / HTTP/1.0" >&3'
        on n2 bash -c 'exec 3<>/dev/tcp/n1/29500; exec sleep 600' &
        RANK=1 COLLSCOPE_JOB_KEY=theirs status on n2 "${{command[@]}}"
        RANK=1 on n2 "${{command[@]}}" & second=$!
        await '[[ -f out/launches/0001/metadata.json ]]'
        echo "running: $(on n1 ss -Hltn; on n2 ss -Hltn)."
        wait $first && wait $second
    """)
    assert "waiting: 10.77.0.1:29500." in output
    assert "running: ." in output
    assert "lead to another job" in output
    assert "exit 3" in output
    assert [row["status"] for row in summary()] == ["ok"]
    assert hosts(launches()[0]) == "n1 n2"
    assert "ours" not in json.dumps(launches())


def test_a_caller_without_its_password_does_not_become_a_rank():
    assert "rank 0: connected" in execute(BUILD / "tests/impostor").stdout
    assert "rank 0: a process that is no rank" in execute(BUILD / "tests/impostor", "yes").stdout


# Gloo does not wake a send that it has begun, and on a slow link `stream` is always inside one.
@pytest.mark.parametrize(
    "case",
    [
        "--sizes=64 --algorithms=ref/ring",
        "--sizes=64 --algorithms=shm/auto",
        "--sizes=64 --algorithms=default",
        "--sizes=16M --algorithms=default --collectives=stream",
    ],
)
def test_every_other_rank_names_a_dead_one(case):
    output = on_two_hosts(f"""
        on n1 tc qdisc add dev eth0 root tbf rate 100mbit burst 256k latency 50ms
        export WORLD_SIZE=3 MASTER_ADDR=n1 MASTER_PORT=29500
        command=({RUNNER.name} {case} --duration=600s --out=out)
        RANK=0 status on n1 "${{command[@]}}" &
        RANK=1 status on n1 "${{command[@]}}" &
        RANK=2 on n2 sh -c 'echo $$ >last; exec "$@"' sh "${{command[@]}}" &
        await '[[ -f out/launches/0001/metadata.json ]]' && sleep 0.3
        kill -9 $(<last)
        wait
    """)
    for rank in (0, 1):
        assert re.search(f"error: rank {rank}: .*lost the connection to rank 2", output)
    assert output.count("exit 3") == 2


def test_srun_starts_it_by_hand_and_for_a_run():
    on_cluster(f"""
        srun -N 2 -n 3 {RUNNER} {ONE_CASE}
        export MASTER_ADDR=n4 MASTER_PORT=1
        salloc -w n1,n2 {COLLSCOPE} run {GLOO} --nodes=2 --ranks-per-node=2 {ONE_CASE}-run
    """)
    assert [row["status"] for row in summary() + summary("out-run")] == ["ok"] * 4
    assert hosts(launches()[0]) == "n1 n1 n2"
    assert hosts(launches("out-run")[0]) == "n1 n1 n2 n2"
