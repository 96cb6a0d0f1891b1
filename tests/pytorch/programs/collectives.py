"""Every rank checks each collective against a result that it computes alone.

Values are small integers, so that every sum is exact in every type and in any order.
"""

import sys
import threading
from functools import reduce

import torch
import torch.distributed as dist
from torch.distributed import ReduceOp

import collscope.torch  # noqa: F401

dist.init_process_group(sys.argv[1])
FLOATS = [torch.float32, torch.float64, torch.float16, torch.bfloat16]
INTEGERS = [torch.int8, torch.uint8, torch.int32, torch.int64]
COMBINE = {
    "SUM": torch.add,
    "PRODUCT": torch.mul,
    "MIN": torch.minimum,
    "MAX": torch.maximum,
    "BAND": torch.bitwise_and,
    "BOR": torch.bitwise_or,
    "BXOR": torch.bitwise_xor,
}


def data(rank, count, dtype=torch.float32):
    return torch.randint(0, 4, (count,), generator=torch.Generator().manual_seed(rank + count)).to(
        dtype
    )


def same(got, expected):
    torch.testing.assert_close(got, expected, rtol=0, atol=0)


def scattered(tensor):
    """The same values with gaps between them, on odd ranks only."""
    if dist.get_rank() % 2 == 0:
        return tensor.clone()
    return torch.empty(len(tensor), 2, dtype=tensor.dtype)[:, 0].copy_(tensor)


def reductions(group, count, dtype, op, layout=torch.clone):
    rank, ranks = group.rank(), group.size()
    inputs = [data(it, count * ranks, dtype) for it in range(ranks)]
    expected = reduce(COMBINE.get(op, torch.add), inputs)
    if op == "AVG":
        expected = expected / ranks if expected.is_floating_point() else expected // ranks
    options = {"op": getattr(ReduceOp, op), "group": group}
    dist.all_reduce(got := layout(inputs[rank]), **options)
    same(got, expected)
    dist.reduce(got := layout(inputs[rank]), dist.get_global_rank(group, ranks - 1), **options)
    same(got, expected if rank == ranks - 1 else inputs[rank])
    own = expected[rank * count : (rank + 1) * count]
    dist.reduce_scatter_tensor(
        got := layout(torch.zeros_like(own)), sent := layout(inputs[rank]), **options
    )
    same(got, own)
    same(sent, inputs[rank])


def movements(group, count, dtype, layout=torch.clone):
    rank, ranks = group.rank(), group.size()
    root = dist.get_global_rank(group, ranks - 1)
    blocks = [data(it, count, dtype) for it in range(ranks)]

    def blank(length=count):
        return layout(torch.zeros(length, dtype=dtype))

    dist.broadcast(got := layout(blocks[rank]), root, group)
    same(got, blocks[-1])
    dist.all_gather_into_tensor(got := blank(count * ranks), layout(blocks[rank]), group)
    same(got, torch.cat(blocks))
    dist.all_gather(parts := [blank() for _ in blocks], layout(blocks[rank]), group)
    same(parts, blocks)
    is_root = rank == ranks - 1
    parts = [blank() for _ in blocks] if is_root else None
    dist.gather(layout(blocks[rank]), parts, root, group)
    same(parts, blocks if is_root else None)
    dist.scatter(got := blank(), [layout(it) for it in blocks] if is_root else None, root, group)
    same(got, blocks[rank])
    sent = [data(ranks * rank + to, count * ((rank + 2 * to) % 3), dtype) for to in range(ranks)]
    due = [data(ranks * it + rank, count * ((it + 2 * rank) % 3), dtype) for it in range(ranks)]
    lengths = [[len(it) for it in side] for side in (due, sent)]
    dist.all_to_all_single(got := blank(sum(lengths[0])), layout(torch.cat(sent)), *lengths, group)
    same(got, torch.cat(due))
    dist.all_to_all(parts := [blank(len(it)) for it in due], sent, group)
    same(parts, due)


def aliases_and_scaling(group):
    rank, ranks = group.rank(), group.size()
    whole = torch.zeros(ranks, 5000)
    dist.all_gather_into_tensor(whole.view(-1), whole[rank].fill_(rank), group)
    same(whole[:, -1], torch.arange(ranks).float())
    whole = torch.ones(ranks, 5000)
    dist.reduce_scatter_tensor(whole[rank], whole.view(-1), group=group)
    same(whole[rank], torch.full([5000], float(ranks)))
    dist.reduce_scatter(
        got := torch.zeros(3), [torch.full([3], float(it)) for it in range(ranks)], group=group
    )
    same(got, torch.full([3], float(rank * ranks)))
    dist.all_reduce(got := torch.full([3], 8.0), dist._make_nccl_premul_sum(0.25), group)
    same(got, torch.full([3], 2.0 * ranks))
    dist.all_reduce(got := torch.tensor([rank == 0, False]), group=group)
    same(got, torch.tensor([True, False]))
    dist.all_reduce_coalesced(twice := 2 * [torch.ones(3)], group=group)
    same(twice[0], torch.full([3], float(ranks)))
    weight = torch.nn.Parameter(torch.full([4], float(2 * rank)))
    loss = (weight * weight).sum()
    dist.all_reduce(weight, ReduceOp.AVG, group)
    loss.backward()
    same(weight.detach(), torch.full([4], ranks - 1.0))
    with torch.inference_mode():
        dist.all_reduce(got := scattered(torch.ones(4)), ReduceOp.AVG, group, async_op=True).wait()
    same(got, torch.ones(4))
    group.allreduce(got := torch.ones(2)).wait() if rank == 0 else dist.all_reduce(
        got := torch.ones(2), group=group
    )
    same(got, torch.full([2], float(ranks)))


def everything(group):
    for dtype in FLOATS + INTEGERS:
        for op in ["SUM", "AVG", *(["MAX"] if dtype in FLOATS else ["BXOR"])]:
            reductions(group, 1031, dtype, op)
    for op in COMBINE:
        reductions(group, 3, torch.int64, op)
    reductions(group, 7, torch.complex64, "SUM")
    for count in (0, 1, 300_007):
        reductions(group, count, torch.float32, "SUM")
        movements(group, count, torch.float32)
    for dtype in (torch.bool, torch.bfloat16, torch.int16):
        movements(group, 5, dtype, scattered)
    reductions(group, 5, torch.float32, "AVG", scattered)
    aliases_and_scaling(group)
    dist.barrier(group)


def many_at_once(group):
    ranks = group.size()
    vectors = [torch.full([1 + 997 * i], float(i)) for i in range(20)]
    works = [dist.all_reduce(it, group=group, async_op=True) for it in vectors]
    # A callback may make a further call, and wait for it, as PowerSGD's does.
    again = (
        works[-1]
        .get_future()
        .then(
            lambda done: dist.all_reduce(done.value()[0], group=group, async_op=True)
            .get_future()
            .wait()
        )
    )
    same(again.wait()[0], torch.full_like(vectors[-1], 19.0 * ranks**2))
    for i in reversed(range(19)):
        assert works[i].wait()
        same(vectors[i], torch.full_like(vectors[i], float(i * ranks)))


def from_threads(groups):
    finished = []
    threads = [
        threading.Thread(target=lambda it=it: finished.append(many_at_once(it))) for it in groups
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(finished) == len(groups)


def in_opposite_orders(groups):
    """This would hang if an asynchronous call waited for the other ranks."""
    vectors = {it: torch.ones(9) for it in groups}
    order = groups if dist.get_rank() == 0 else groups[::-1]
    for work in [dist.all_reduce(vectors[it], group=it, async_op=True) for it in order]:
        work.wait()
    same(list(vectors.values()), [torch.full([9], float(it.size())) for it in groups])


def seen_by_the_profiler():
    with torch.autograd.profiler.profile(record_shapes=True) as profile:
        dist.all_reduce(torch.ones(2, 3))
    (event,) = (it for it in profile.function_events if it.name == "collscope:allreduce")
    assert event.input_shapes == [[2, 3]]


def left_to_gloo():
    rank, ranks = dist.get_rank(), dist.get_world_size()
    sending = dist.isend(torch.tensor([rank]), (rank + 1) % ranks)
    dist.recv(got := torch.tensor([-1]), (rank - 1) % ranks)
    sending.wait()
    assert got.item() == (rank - 1) % ranks
    dist.all_reduce(sparse := torch.eye(3).to_sparse())
    same(sparse.to_dense(), ranks * torch.eye(3))
    dist.all_gather_object(names := [None] * ranks, f"rank {rank}")
    assert names == [f"rank {it}" for it in range(ranks)]


world, twin = dist.group.WORLD, dist.new_group()
everything(world)
from_threads([world, twin])
in_opposite_orders([world, twin])
left_to_gloo()
seen_by_the_profiler()
# These span the hosts, if there are two.
for members in (range(0, world.size(), 2), range(1, world.size(), 2)):
    subgroup = dist.new_group(list(members))
    if dist.get_rank() in members:
        reductions(subgroup, 70_001, torch.bfloat16, "SUM")
        movements(subgroup, 9, torch.int32)
print(f"rank {dist.get_rank()} is right")
dist.destroy_process_group()
