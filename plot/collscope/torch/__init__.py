"""Importing this registers the torch.distributed back end "collscope". See docs/pytorch.md."""

from typing import Any

import torch.distributed as dist

__all__ = ["register"]


def _create(options: Any, _backend_options: Any) -> Any:
    from collscope.torch.process_group import CollscopeGroup

    return CollscopeGroup(
        options.store,
        options.group_rank,
        options.group_size,
        options.timeout,
        list(options.global_ranks_in_group),
    )


def register() -> None:
    if not hasattr(dist.Backend, "COLLSCOPE"):
        dist.Backend.register_backend("collscope", _create, extended_api=True, devices=["cpu"])


register()
