"""PyTorch's collectives as calls on contiguous memory.

Each function takes the arguments of a process group's method. It returns the steps of the call and
its results, or None for a call that is Gloo's: one that is not served, or whose arguments are
wrong, so that Gloo raises its usual error. That choice must not depend on a tensor's strides, which
may differ between ranks.
"""

from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple

import torch
from torch import Tensor

from collscope.torch.calls import Call, Kind, kind_of
from collscope.torch.staging import (
    are_alike,
    copy,
    deliver,
    empty,
    is_dense,
    is_plain,
    joined,
    landing_for,
    plain,
    share_out,
)

Perform = Callable[[Call], None]


class Place(NamedTuple):
    rank: int
    ranks: int


class Plan(NamedTuple):
    steps: Callable[[Perform], None]
    results: list[Tensor]


class _Reduction(NamedTuple):
    kind: Kind
    factor: Any
    divisor: int | None

    @staticmethod
    def of(collective: str, tensor: Tensor, options: Any, ranks: int) -> "_Reduction | None":
        op = options.reduceOp
        name = op.op.name
        kind = kind_of(collective, tensor.dtype, name) if is_dense(tensor) else None
        factor = op.__getstate__()[1] if name == "PREMUL_SUM" else None
        return _Reduction(kind, factor, ranks if name == "AVG" else None) if kind else None

    def operand(self, tensor: Tensor) -> Tensor:
        if self.factor is None:
            return plain(tensor)
        return plain((tensor.detach() * self.factor).to(tensor.dtype))

    def finish(self, result: Tensor) -> None:
        if self.divisor is not None:
            is_whole = not (result.is_floating_point() or result.is_complex())
            with torch.inference_mode():
                result.data.div_(self.divisor, rounding_mode="trunc" if is_whole else None)


def _reduce_in_place(
    collective: str, at: Place, tensors: list[Tensor], options: Any, root: int = 0
) -> Plan | None:
    reduction = (
        _Reduction.of(collective, tensors[0], options, at.ranks) if len(tensors) == 1 else None
    )
    if reduction is None:
        return None
    tensor = tensors[0]

    def steps(perform: Perform) -> None:
        data = reduction.operand(tensor)
        perform(Call(reduction.kind, data.numel() * reduction.kind.parts, data, data, root))
        if collective == "allreduce" or at.rank == root:
            reduction.finish(data)
            deliver(tensor, data)

    return Plan(steps, [tensor])


def _has_root(at: Place, options: Any) -> bool:
    return bool(0 <= options.rootRank < at.ranks and getattr(options, "rootTensor", 0) == 0)


def _moving(collective: str, like: Tensor, elements: int, *rest: Any) -> Call:
    kind = kind_of(collective, like.dtype)
    assert kind is not None
    return Call(kind, elements * kind.parts, *rest)


def _served(plan: Plan | None) -> Plan:
    assert plan is not None
    return plan


def _one_by_one(plans: list[Plan | None]) -> Plan | None:
    served = [plan for plan in plans if plan is not None]
    if not plans or len(served) < len(plans):
        return None

    def steps(perform: Perform) -> None:
        for plan in served:
            plan.steps(perform)

    return Plan(steps, [result for plan in served for result in plan.results])


def allreduce(at: Place, tensors: list[Tensor], options: Any) -> Plan | None:
    return _reduce_in_place("allreduce", at, tensors, options)


def allreduce_coalesced(at: Place, tensors: list[Tensor], options: Any) -> Plan | None:
    if not tensors or not all(is_dense(it) and it.dtype == tensors[0].dtype for it in tensors):
        return None
    if _Reduction.of("allreduce", tensors[0], options, at.ranks) is None:
        return None
    parts = list(tensors)

    def steps(perform: Perform) -> None:
        whole = joined(parts)
        _served(allreduce(at, [whole], options)).steps(perform)
        share_out(whole, parts)

    return Plan(steps, parts)


def reduce(at: Place, tensors: list[Tensor], options: Any) -> Plan | None:
    if not _has_root(at, options):
        return None
    return _reduce_in_place("reduce", at, tensors, options, options.rootRank)


def broadcast(at: Place, tensors: list[Tensor], options: Any) -> Plan | None:
    if len(tensors) != 1 or not is_dense(tensors[0]) or not _has_root(at, options):
        return None
    tensor, root = tensors[0], options.rootRank

    def steps(perform: Perform) -> None:
        data = plain(tensor) if at.rank == root else landing_for(tensor)
        perform(_moving("bcast", tensor, tensor.numel(), data, data, root))
        if at.rank != root:
            deliver(tensor, data)

    return Plan(steps, [tensor])


def all_gather_single(at: Place, output: Tensor, own: Tensor, _options: Any) -> Plan | None:
    if not (is_dense(output) and is_dense(own) and output.dtype == own.dtype):
        return None
    if output.numel() != own.numel() * at.ranks:
        return None

    def steps(perform: Perform) -> None:
        # FSDP's input is a part of its output.
        is_in_place = (
            is_plain(own)
            and is_plain(output)
            and own.data_ptr() == output.data_ptr() + at.rank * own.nbytes
        )
        whole = output if is_in_place else landing_for(output, own if is_plain(own) else None)
        if not is_in_place:
            copy(whole.data.view(at.ranks, own.numel())[at.rank], own)
        perform(_moving("allgather", own, whole.numel(), whole, whole))
        deliver(output, whole)

    return Plan(steps, [output])


def all_gather_single_coalesced(
    at: Place, outputs: list[Tensor], inputs: list[Tensor], options: Any
) -> Plan | None:
    if len(outputs) != len(inputs):
        return None
    return _one_by_one(
        [all_gather_single(at, *pair, options) for pair in zip(outputs, inputs, strict=True)]
    )


def _is_one_each(at: Place, lists: list[list[Tensor]], singles: list[Tensor]) -> bool:
    """Whether there is one tensor, and one list with its like for every rank."""
    return (
        len(lists) == len(singles) == 1
        and len(lists[0]) == at.ranks
        and are_alike([*lists[0], *singles], singles[0])
    )


def allgather(
    at: Place, outputs: list[list[Tensor]], inputs: list[Tensor], options: Any
) -> Plan | None:
    if not _is_one_each(at, outputs, inputs):
        return None
    parts, own = list(outputs[0]), inputs[0]

    def steps(perform: Perform) -> None:
        whole = empty([at.ranks * own.numel()], own)
        _served(all_gather_single(at, whole, own, options)).steps(perform)
        share_out(whole, parts)

    return Plan(steps, parts)


def _reduce_scatter(
    at: Place, output: Tensor, whole: Callable[[], Tensor], options: Any
) -> Plan | None:
    reduction = _Reduction.of("reduce_scatter_block", output, options, at.ranks)
    if reduction is None:
        return None

    def steps(perform: Perform) -> None:
        sent = reduction.operand(whole())
        landing = landing_for(output, sent)
        perform(Call(reduction.kind, sent.numel() * reduction.kind.parts, sent, landing))
        reduction.finish(landing)
        deliver(output, landing)

    return Plan(steps, [output])


def reduce_scatter_single(at: Place, output: Tensor, whole: Tensor, options: Any) -> Plan | None:
    if (
        not is_dense(whole)
        or whole.dtype != output.dtype
        or whole.numel() != output.numel() * at.ranks
    ):
        return None
    return _reduce_scatter(at, output, lambda: whole, options)


def reduce_scatter_single_coalesced(
    at: Place, outputs: list[Tensor], inputs: list[Tensor], options: Any
) -> Plan | None:
    if len(outputs) != len(inputs):
        return None
    return _one_by_one(
        [reduce_scatter_single(at, *pair, options) for pair in zip(outputs, inputs, strict=True)]
    )


def reduce_scatter(
    at: Place, outputs: list[Tensor], inputs: list[list[Tensor]], options: Any
) -> Plan | None:
    if not _is_one_each(at, inputs, outputs):
        return None
    parts = list(inputs[0])
    return _reduce_scatter(at, outputs[0], lambda: joined(parts), options)


def _block_lengths(at: Place, tensor: Tensor, rows: list[int]) -> list[int] | None:
    if not is_dense(tensor) or tensor.dim() == 0:
        return None
    rows = rows or [len(tensor) // at.ranks] * at.ranks
    if len(rows) != at.ranks or sum(rows) != len(tensor) or min(rows) < 0:
        return None
    return [count * prod(tensor.shape[1:]) for count in rows]


def all_to_all_single(
    at: Place,
    output: Tensor,
    whole: Tensor,
    output_rows: list[int],
    input_rows: list[int],
    _options: Any,
) -> Plan | None:
    sent, received = _block_lengths(at, whole, input_rows), _block_lengths(at, output, output_rows)
    if (
        not sent
        or not received
        or whole.dtype != output.dtype
        or sent[at.rank] != received[at.rank]
    ):
        return None

    def steps(perform: Perform) -> None:
        data = plain(whole)
        landing = landing_for(output, data)
        call = _moving("alltoallv", data, data.numel(), data, landing)
        perform(call._replace(splits=[count * call.kind.parts for count in sent + received]))
        deliver(output, landing)

    return Plan(steps, [output])


def alltoall(at: Place, outputs: list[Tensor], inputs: list[Tensor], options: Any) -> Plan | None:
    if (
        not len(outputs) == len(inputs) == at.ranks
        or inputs[at.rank].numel() != outputs[at.rank].numel()
    ):
        return None
    if not all(is_dense(it) and it.dtype == inputs[0].dtype for it in outputs + inputs):
        return None
    outputs, inputs = list(outputs), list(inputs)

    def steps(perform: Perform) -> None:
        sent, received = ([it.numel() for it in side] for side in (inputs, outputs))
        whole = empty([sum(received)], inputs[0])
        _served(all_to_all_single(at, whole, joined(inputs), received, sent, options)).steps(
            perform
        )
        share_out(whole, outputs)

    return Plan(steps, outputs)


def _is_rooted(at: Place, lists: list[list[Tensor]], singles: list[Tensor], options: Any) -> bool:
    if at.rank == options.rootRank:
        return _is_one_each(at, lists, singles)
    return _has_root(at, options) and not lists and len(singles) == 1 and is_dense(singles[0])


def gather(
    at: Place, outputs: list[list[Tensor]], inputs: list[Tensor], options: Any
) -> Plan | None:
    if not _is_rooted(at, outputs, inputs, options):
        return None
    parts, own, root = list(outputs[0]) if outputs else [], inputs[0], options.rootRank

    def steps(perform: Perform) -> None:
        whole = empty([len(parts) * own.numel()], own)
        perform(_moving("gather", own, at.ranks * own.numel(), plain(own), whole, root))
        if parts:
            share_out(whole, parts)

    return Plan(steps, parts)


def scatter(
    at: Place, outputs: list[Tensor], inputs: list[list[Tensor]], options: Any
) -> Plan | None:
    if not _is_rooted(at, inputs, outputs, options):
        return None
    parts, own, root = list(inputs[0]) if inputs else [], outputs[0], options.rootRank

    def steps(perform: Perform) -> None:
        landing = landing_for(own)
        whole = joined(parts) if parts else empty([0], own)
        perform(_moving("scatter", own, at.ranks * own.numel(), whole, landing, root))
        deliver(own, landing)

    return Plan(steps, [own])


def barrier(_at: Place, _options: Any) -> Plan:
    nothing = torch.empty(0, dtype=torch.uint8, device="cpu")
    return Plan(lambda perform: perform(_moving("barrier", nothing, 0, nothing, nothing)), [])
