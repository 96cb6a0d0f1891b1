"""Makes one rank misbehave in each way, and prints each rank's error as a line of JSON."""

import json
import os
import signal
import time
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist
from forking import fork_ranks

import collscope.torch  # noqa: F401

# An error that had to wait for the long timeout would exceed the test's own.
LONG, SHORT = timedelta(hours=1), timedelta(seconds=2)


def start(timeout):
    dist.init_process_group("collscope", timeout=LONG)
    dist.barrier()
    dist.group.WORLD.set_timeout(timeout)


def die(last):
    if dist.get_rank() == last:
        # As a data loader's worker does, a child lives on with the rank's memory.
        if dist.get_world_size() == 3 and os.fork() == 0:
            time.sleep(5)
            os._exit(0)
        os.kill(os.getpid(), signal.SIGKILL)


def dies(rank, last):
    start(LONG)
    die(last)
    dist.all_reduce(torch.ones(1 << 16))


def dies_in_training(rank, last):
    start(LONG)
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 4))
    loss = model(torch.ones(4)).sum()
    die(last)
    loss.backward()


def stays_away(rank, last):
    start(SHORT)
    if rank != last:
        dist.all_reduce(torch.ones(1 << 16), async_op=True).wait()
    while not Path(f"reported-{os.environ['MASTER_PORT']}").exists():
        time.sleep(0.1)


def never_joins(rank, last):
    if rank != last:
        dist.init_process_group("collscope", timeout=SHORT)


def disagreeing(call):
    def scenario(rank, last):
        start(LONG)
        data = torch.ones(4)
        try:
            call(data, rank == last)
        finally:
            # Nothing has changed, and the group still works.
            dist.all_reduce(data)
            assert data.tolist() == [last + 1] * 4

    return scenario


def uneven(data, is_odd):
    ranks = dist.get_world_size()
    received = [1 + (is_odd and it == 0) for it in range(ranks)]
    dist.all_to_all_single(torch.zeros(sum(received)), data[:ranks], received, [1] * ranks)


def loses_reducer(rank, last):
    os.environ["COLLSCOPE_REDUCERS"] = "1"
    start(LONG)
    dist.all_reduce(torch.ones(4))
    dist.barrier()
    if rank == 0:
        (reducer,) = dist.group.WORLD._communicator._reducers._children
        reducer.kill()
        reducer.wait()
    dist.all_reduce(torch.ones(4))


SCENARIOS = {
    "dies": dies,
    "stays_away": stays_away,
    "sizes": disagreeing(lambda data, is_odd: dist.all_reduce(data[: 4 - is_odd])),
    "calls": disagreeing(
        lambda data, is_odd: dist.broadcast(data, 0) if is_odd else dist.all_reduce(data)
    ),
    "types": disagreeing(
        lambda data, is_odd: dist.all_reduce(data.view(torch.int32) if is_odd else data)
    ),
    "splits": disagreeing(uneven),
}
ON_ONE_HOST = {
    "dies_in_training": dies_in_training,
    "never_joins": never_joins,
    "loses_reducer": loses_reducer,
}


def reporting(name, scenario, hosts):
    def rank_main(rank):
        try:
            scenario(rank, len(hosts) - 1)
        except RuntimeError as error:
            os.write(1, json.dumps([name, hosts, rank, str(error)]).encode() + b"\n")
            Path(f"reported-{os.environ['MASTER_PORT']}").touch()

    return rank_main


for hosts, scenarios in (
    ("aaa", SCENARIOS | ON_ONE_HOST),
    ("aabb", SCENARIOS),
    ("abcd", SCENARIOS),
):
    for name, scenario in scenarios.items():
        fork_ranks(hosts, reporting(name, scenario, hosts))
