"""Times our back end, Gloo and one that does nothing in turns, for scripts/bench."""

import json
import os
import sys
from functools import partial
from importlib.util import find_spec
from statistics import median
from time import perf_counter

import models
import torch
import torch.distributed as dist
from torch._C._distributed_c10d import _create_work_from_future

import collscope.torch  # noqa: F401


class Nothing(dist.ProcessGroup):
    """It writes no output. PyTorch's own fake group makes copies, and cannot serve DDP."""

    def __init__(self, store, rank, size, _timeout):
        super().__init__(rank, size)
        gloo = dist.ProcessGroup.BackendType.GLOO
        self._set_default_backend(gloo)
        self._register_backend(torch.device("cpu"), gloo, dist.ProcessGroupGloo(store, rank, size))

    def allreduce(self, output, *_arguments):
        done = torch.futures.Future()
        done.set_result(output)
        return _create_work_from_future(done)

    all_gather_single = _allgather_base = reduce_scatter_single = _reduce_scatter_base = allreduce


def seconds_in_turns(steps, rounds, repeats):
    """By name, the slowest rank's median of each round."""
    times = {name: [] for name in steps}
    for turn in range(rounds):
        for name in list(steps)[:: 1 if turn % 2 else -1]:
            steps[name]()
            dist.barrier()
            each = []
            for _ in range(repeats):
                start = perf_counter()
                steps[name]()
                each.append(perf_counter() - start)
            slowest = torch.tensor(median(each), dtype=torch.float64)
            dist.all_reduce(slowest, dist.ReduceOp.MAX)
            times[name].append(slowest.item())
    return times


def allreduces(groups):
    calls = {
        name: lambda data, it=it: dist.all_reduce(data, group=it) for name, it in groups.items()
    }
    if find_spec("deepspeed") and "LOCAL_WORLD_SIZE" in os.environ:
        import deepspeed

        os.environ["LOCAL_SIZE"] = os.environ["LOCAL_WORLD_SIZE"]
        deepspeed.init_distributed("gloo")
        calls["deepspeed"] = deepspeed.comm.inference_all_reduce
        calls["its_kernel"] = torch.ops.deepspeed.inference_all_reduce_
    for size in (8 * 8**i for i in range(8)):
        data = torch.zeros(size // 4)
        steps = {name: lambda it=it, data=data: it(data) for name, it in calls.items()}
        yield size, seconds_in_turns(steps, 9, 5 if size > 1 << 20 else 41)


def main(subject):
    dist.init_process_group("collscope")
    groups = {"collscope": dist.group.WORLD, "gloo": dist.new_group(backend="gloo")}
    if subject == "allreduce":
        figures = dict(allreduces(groups))
    else:
        dist.Backend.register_backend("nothing", Nothing, devices=["cpu"])
        groups["nothing"] = dist.new_group(backend="nothing")
        # What is left in its outputs must not slow the arithmetic.
        torch.set_flush_denormal(True)
        if subject == "decoding":
            decode = models.decoding(dist.group.WORLD)
            steps = {name: partial(decode, group) for name, group in groups.items()}
        else:
            steps = {name: getattr(models, subject)(group) for name, group in groups.items()}
        results = [[steps[name]() for _ in range(3)] for name in ("collscope", "gloo")]
        repeats = 1 if subject == "decoding" else 3
        figures = {
            "results": results,
            "seconds": seconds_in_turns(steps, 15 if subject == "decoding" else 41, repeats),
        }
    if dist.get_rank() == 0:
        print(json.dumps(figures))
    dist.destroy_process_group()


main(sys.argv[1])
