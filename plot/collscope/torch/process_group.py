"""The process group that PyTorch sees. Methods that it does not override are Gloo's."""

import warnings
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist
from torch._C import _distributed_c10d as c10d

from collscope.torch import tensors
from collscope.torch.communicator import Communicator

_NO_TIME = timedelta(0)
_Method = Callable[..., Any]


def _through_pytorch(name: str, group: Any, arguments: Any, keywords: Any) -> Any:
    """PyTorch turns its short forms of a call into the full one, and then calls the override.

    It would not do so from a function that has the method's own name.
    """
    return getattr(dist.ProcessGroup, name)(group, *arguments, **keywords)


def _method(name: str, plan_for: Callable[..., tensors.Plan | None], options_type: str) -> _Method:
    full_form = getattr(c10d, options_type + "Options")

    def serve(group: "CollscopeGroup", *arguments: Any, **keywords: Any) -> Any:
        if "opts" in keywords:
            arguments += (keywords.pop("opts"),)
        if keywords or not arguments or not isinstance(options := arguments[-1], full_form):
            return _through_pytorch(name, group, arguments, keywords)
        plan = plan_for(group._place, *arguments)
        if plan is None:
            return group._leave_to_gloo(name, arguments)
        steps, communicator = plan.steps, group._communicator
        timeout = getattr(options, "timeout", _NO_TIME)
        if timeout <= _NO_TIME:
            timeout = communicator.timeout
        # Gloo's barrier also waits for the calls before it.
        earlier = group._take_gloos_work() if name == "barrier" else ()

        def job(in_background: bool) -> None:
            for work in earlier:
                work.wait()
            steps(lambda call: communicator.perform(call, timeout, in_background))

        is_async = getattr(options, "asyncOp", True)
        if not torch.autograd._profiler_enabled():
            return communicator.progress.run(job, plan.results, is_async)
        with torch._C._profiler._RecordFunctionFast(f"collscope:{plan_for.__name__}", plan.results):
            return communicator.progress.run(job, plan.results, is_async)

    return serve


class CollscopeGroup(dist.ProcessGroup):
    def __init__(
        self, store: Any, rank: int, size: int, timeout: timedelta, members: list[int]
    ) -> None:
        """`members` is empty for the default group."""
        super().__init__(rank, size)
        self._store = store
        self._place = tensors.Place(rank, size)
        self._communicator = Communicator(store, rank, size, timeout, members)
        self._gloos_work: list[Any] = []
        # The same group without our overrides, for the methods that only a group has.
        self._on_gloo = dist.ProcessGroup(store, rank, size)
        gloo = dist.ProcessGroup.BackendType.GLOO
        for group in (self, self._on_gloo):
            group._set_default_backend(gloo)
            for device in ("cpu", "cuda"):
                group._register_backend(torch.device(device), gloo, self._communicator.gloo)

    def getBackendName(self) -> str:
        return "collscope"

    def get_group_store(self) -> Any:
        return self._store

    def set_timeout(self, timeout: timedelta) -> None:
        self._communicator.timeout = timeout
        super().set_timeout(timeout)

    def shutdown(self) -> None:
        self._communicator.close()

    def abort(self) -> None:
        self._communicator.abort()

    def _leave_to_gloo(self, name: str, arguments: tuple[Any, ...]) -> Any:
        first = arguments[0]
        while isinstance(first, list) and first:
            first = first[0]
        if isinstance(first, torch.Tensor) and first.is_cuda:
            warnings.warn(
                "collscope: tensors on a GPU go to Gloo; for NCCL, make a group with that back end",
                stacklevel=1,
            )
        self._communicator.note_call_left_to_gloo()
        gloo = self._communicator.gloo
        work = getattr(gloo if hasattr(gloo, name) else self._on_gloo, name)(*arguments)
        self._gloos_work = [it for it in self._gloos_work if not it.is_completed()] + [work]
        return work

    def _take_gloos_work(self) -> list[Any]:
        taken, self._gloos_work = self._gloos_work, []
        return taken


_METHODS = (
    (tensors.allreduce, "Allreduce"),
    (tensors.allreduce_coalesced, "AllreduceCoalesced"),
    (tensors.reduce, "Reduce"),
    (tensors.broadcast, "Broadcast"),
    (tensors.allgather, "Allgather"),
    (tensors.all_gather_single, "Allgather", "_allgather_base"),
    (tensors.all_gather_single_coalesced, "Allgather", "allgather_into_tensor_coalesced"),
    (tensors.reduce_scatter, "ReduceScatter"),
    (tensors.reduce_scatter_single, "ReduceScatter", "_reduce_scatter_base"),
    (tensors.reduce_scatter_single_coalesced, "ReduceScatter", "reduce_scatter_tensor_coalesced"),
    (tensors.alltoall, "AllToAll"),
    (tensors.all_to_all_single, "AllToAll", "alltoall_base"),
    (tensors.gather, "Gather"),
    (tensors.scatter, "Scatter"),
    (tensors.barrier, "Barrier"),
)

# Some had another name before PyTorch 2.14.
for _plan_for, _options_type, *_older_names in _METHODS:
    for _name in (_plan_for.__name__, *_older_names):
        setattr(CollscopeGroup, _name, _method(_name, _plan_for, _options_type))
