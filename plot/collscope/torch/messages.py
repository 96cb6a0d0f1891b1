"""The C library's messages, as sends and receives of PyTorch's Gloo."""

import ctypes
import itertools
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from typing import Any

import torch

from collscope.torch import library

# The program's own messages use the same connections, and are unlikely to have such a tag.
_FIRST_TAG = 0x7C011500
_UNUSED_TAG = _FIRST_TAG - 1


@lru_cache(maxsize=1024)
def _tensor_at(address: int, length: int) -> torch.Tensor:
    """It owns no memory, and so fits whatever lies there now."""
    if length == 0:
        return torch.empty(0, dtype=torch.uint8, device="cpu")
    return torch.frombuffer((ctypes.c_char * length).from_address(address), dtype=torch.uint8)


class Messages:
    def __init__(self, gloo: Any, members: Sequence[int], timeout: timedelta) -> None:
        self.timeout = timeout
        self.failure: str | None = None
        self.start = library.Start(self._start)
        self.wait = library.Wait(self._wait)
        self._gloo = gloo
        self._members = members
        self._tickets = itertools.count()
        self._open: dict[int, tuple[int, Any]] = {}

    # No exception may leave a callback: ctypes would print it, and report success.
    def _start(self, peer: int, is_send: int, tag: int, address: int, length: int) -> int:
        try:
            begin = self._gloo.send if is_send else self._gloo.recv
            ticket = next(self._tickets)
            self._open[ticket] = (
                peer,
                begin([_tensor_at(address, length)], peer, _FIRST_TAG + tag),
            )
        except BaseException as error:
            return self._fail(peer, error)
        return ticket

    def _wait(self, ticket: int) -> int:
        peer, work = self._open.pop(ticket)
        try:
            work.wait(self.timeout)
        except BaseException as error:
            return self._fail(peer, error)
        return 0

    def _fail(self, peer: int, error: BaseException) -> int:
        self.failure = f"a message to or from rank {self._members[peer]} failed: {error!r}"
        self._open.clear()
        return -1


def disconnect(gloo: Any) -> None:
    """Fails the calls of every rank that waits for this one. A timeout is what makes Gloo close."""
    for peer in range(gloo.size()):
        if peer != gloo.rank():
            with suppress(RuntimeError):
                nothing = torch.empty(1, device="cpu")
                gloo.recv([nothing], peer, _UNUSED_TAG).wait(timedelta(milliseconds=1))
