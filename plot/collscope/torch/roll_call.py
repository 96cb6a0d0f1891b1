"""Finds out through PyTorch's store which ranks are missing, where no connection can say."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from time import monotonic, sleep
from typing import Any

import torch.distributed as dist


def name_ranks(ranks: Sequence[int]) -> str:
    shown = ", ".join(str(rank) for rank in ranks[:16])
    more = f" and {len(ranks) - 16} more" if len(ranks) > 16 else ""
    return f"rank{'s' if len(ranks) > 1 else ''} {shown}{more}"


class RollCall:
    def __init__(self, store: Any, rank: int, members: Sequence[int]) -> None:
        # A store outlives its groups, and a later group may get an earlier one's name.
        generation = store.add(f"collscope/groups/{rank}", 1)
        self.store = dist.PrefixStore(f"collscope/{generation}", store)
        self._rank = rank
        self._members = members

    def _absent(self, occasion: str, patience: timedelta) -> list[int]:
        keys = [f"{occasion}/{rank}" for rank in range(len(self._members))]
        self.store.set(keys[self._rank], "here")
        start = monotonic()
        while (
            not self.store.check(keys)
            and (waited := monotonic() - start) < patience.total_seconds()
        ):
            sleep(min(0.001 + waited / 8, 0.25))
        if self.store.check(keys):
            return []
        return [
            it for it, key in zip(self._members, keys, strict=True) if not self.store.check([key])
        ]

    def join(self, timeout: timedelta) -> None:
        if absent := self._absent("joined", timeout):
            raise dist.DistBackendError(
                f"collscope: {name_ranks(absent)} did not join the group within "
                f"{timeout.total_seconds():g} s"
            )

    def announce(self, verdict: str) -> None:
        """For a rank that knows the cause of a failure. Those on other hosts may not."""
        with suppress(RuntimeError):
            self.store.compare_set("verdict", "", verdict)

    def blame(self) -> str | None:
        """After a failure, which soon reaches every rank that is in the call."""
        try:
            absent = self._absent("failed", timedelta(seconds=2))
            # The first verdict stands, since the missing ranks may yet come and fail too.
            verdict = f"{name_ranks(absent)} died, or did not make this call" if absent else ""
            verdict = self.store.compare_set("verdict", "", verdict).decode()
            # The store may be in this process, and the others are about to ask it.
            if self._members[self._rank] == 0:
                sleep(0.5)
        except RuntimeError:
            return None
        return verdict or None
