"""Made the traces beside it, with PyTorch 2.14.1 and Gloo on four ranks. No test runs it.

Only the events and nodes of communication are kept, so that the files stay small.
"""

import json
import os
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
from torch.profiler import ExecutionTraceObserver, ProfilerActivity, profile

HERE = Path(__file__).parent
RANKS = 4


def communicate(rank):
    def blocks(size):
        return [torch.ones(size) for _ in range(RANKS)]

    dist.all_reduce(torch.ones(1024))
    dist.broadcast(torch.ones(100, dtype=torch.int64), src=1)
    dist.all_gather(blocks(10), torch.ones(10))
    dist.all_gather_into_tensor(torch.ones(80), torch.ones(20))
    dist.reduce_scatter_tensor(torch.ones(30), torch.ones(120))
    dist.all_to_all_single(*torch.ones(2, 64, dtype=torch.bfloat16))
    dist.reduce(torch.ones(7, dtype=torch.float64), dst=2)
    dist.gather(torch.ones(5), blocks(5) if rank == 0 else None, dst=0)
    dist.scatter(torch.ones(6), blocks(6) if rank == 3 else None, src=3)
    if rank == 0:
        dist.send(torch.ones(9), 1)
    if rank == 1:
        dist.recv(torch.ones(9), 0)
    dist.barrier()


def shorten(source, target, array, *other_keys):
    trace = json.loads(Path(source).read_text())
    words = ("c10d", "gloo", "process_group")
    kept = [it for it in trace[array] if any(word in it["name"] for word in words)]
    for it in kept:
        it.pop("attrs", None)
    opening = json.dumps({key: trace[key] for key in other_keys})[:-1]
    elements = ",\n".join(map(json.dumps, kept))
    (HERE / target).write_text(f'{opening}, "{array}": [\n{elements}\n]}}\n')


def trace_rank(rank, scratch):
    dist.init_process_group("gloo", f"file://{scratch}/store", rank=rank, world_size=RANKS)
    nodes, events = f"{scratch}/nodes{rank}.json", f"{scratch}/events{rank}.json"
    observer = ExecutionTraceObserver().register_callback(nodes)
    with profile(
        activities=[ProfilerActivity.CPU], record_shapes=True, execution_trace_observer=observer
    ) as profiler:
        communicate(rank)
    profiler.export_chrome_trace(events)
    observer.unregister_callback()
    shorten(events, f"profile_{rank}.json", "traceEvents", "distributedInfo")
    c10d = torch._C._distributed_c10d
    (HERE / f"dump_{rank}").write_bytes(c10d._dump_fr_trace(True, False, False))
    if rank == 0:
        shorten(nodes, "execution_0.json", "nodes", "schema")
        (HERE / "recorder_0.json").write_bytes(c10d._dump_fr_trace_json())
    dist.destroy_process_group()


if __name__ == "__main__":
    os.environ |= {"GLOO_SOCKET_IFNAME": "lo", "TORCH_FR_BUFFER_SIZE": "100"}
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(trace_rank, (folder,), nprocs=RANKS)
