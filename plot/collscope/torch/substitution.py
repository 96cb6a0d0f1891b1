"""Gives a program that asks for Gloo our back end instead, under Gloo's name."""

import inspect
import threading
from typing import Any

import torch
from torch.distributed import distributed_c10d as c10d

_making = threading.local()


def is_replacing_gloo() -> bool:
    """Whether the group that this thread is making was asked for as Gloo's."""
    return getattr(_making, "replaces_gloo", False)


def _means_gloo(backend: str) -> bool:
    is_left_open = backend == c10d.Backend.UNDEFINED
    return backend in ("gloo", "cpu:gloo") or (
        is_left_open and torch._C._get_accelerator().type == "cpu"
    )


def install() -> None:
    """PyTorch has no hook for this, so the function that makes every group is wrapped."""
    make_group = c10d._new_process_group_helper
    signature = inspect.signature(make_group)

    def make_ours(*arguments: Any, **keywords: Any) -> Any:
        given = signature.bind(*arguments, **keywords)
        asked = given.arguments["backend"]
        # Options would be for Gloo itself.
        if not _means_gloo(asked) or given.arguments.get("backend_options") is not None:
            return make_group(*arguments, **keywords)
        given.arguments["backend"] = "collscope"
        _making.replaces_gloo = True
        try:
            group, store = make_group(*given.args, **given.kwargs)
        finally:
            _making.replaces_gloo = False
        if group in c10d._world.pg_map:
            c10d._world.pg_map[group] = (asked, store)
            c10d._world.pg_backend_config[group] = str(c10d.BackendConfig(asked))
        return group, store

    c10d._new_process_group_helper = make_ours
