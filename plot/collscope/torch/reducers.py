"""An allreduce in the style of SwitchML (Sapio et al., NSDI 2021), with processes as the switch.

Workers post pieces of their vector to reducers, which know nothing of each other, and collect the
sums. Each reducer has a Gloo group of its own with the workers, in which it is the last rank.

    python -m collscope.torch.reducers INDEX    is one reducer of the job at MASTER_ADDR:MASTER_PORT
"""

import os
import re
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.distributed as dist

from collscope.torch.calls import REDUCER_DTYPES, Call, flat

_PIECE_BYTES = 1 << 20
_HEADING_TAG, _PIECE_TAG, _SUM_TAG = range(3)
_COMBINE = {
    "sum": torch.add,
    "prod": torch.mul,
    "min": torch.minimum,
    "max": torch.maximum,
    "band": torch.bitwise_and,
    "bor": torch.bitwise_or,
    "bxor": torch.bitwise_xor,
}
# A job may compute for hours between two calls.
_IDLE_TIME = timedelta(days=30)


class Setting(NamedTuple):
    reducers: int
    are_external: bool


def setting() -> Setting | None:
    text = os.environ.get("COLLSCOPE_REDUCERS", "").strip()
    parts = re.fullmatch(r"(external:)?([0-9]{1,4})", text.lower() or "0")
    if parts is None:
        raise ValueError(
            f"collscope: COLLSCOPE_REDUCERS is {text!r}; write it as 2, or as external:2"
        )
    return Setting(int(parts[2]), bool(parts[1])) if int(parts[2]) else None


def _pieces_of(reducer: int, reducers: int, count: int, itemsize: int) -> list[slice]:
    """Piece i goes to reducer i modulo their number."""
    length = _PIECE_BYTES // itemsize
    starts = range(reducer * length, count, reducers * length)
    return [slice(start, min(start + length, count)) for start in starts]


class Reducers:
    """As a worker sees them."""

    def __init__(self, groups: list[Any], children: list["subprocess.Popen[bytes]"]) -> None:
        self._groups = groups
        self._children = children

    def allreduce(self, call: Call, timeout: timedelta) -> None:
        """A sum lands where its piece lay, which is safe: it comes only once the piece has left."""
        data = flat(call.output, call.kind.dtype)
        facts = [len(data), REDUCER_DTYPES.index(data.dtype), list(_COMBINE).index(call.kind.op)]
        heading = torch.tensor([*facts, int(timeout.total_seconds() * 1e3)], device="cpu")
        posted = []
        reducer = 0
        try:
            for reducer, group in enumerate(self._groups):
                last = group.size() - 1
                pieces = _pieces_of(reducer, len(self._groups), len(data), data.itemsize)
                if pieces and group.rank() == 0:
                    posted.append((reducer, group.send([heading], last, _HEADING_TAG)))
                for piece in pieces:
                    posted.append((reducer, group.send([data[piece]], last, _PIECE_TAG)))
                    posted.append((reducer, group.recv([data[piece]], last, _SUM_TAG)))
            for reducer, work in posted:  # noqa: B007
                work.wait(timeout)
        except RuntimeError as error:
            raise RuntimeError(f"reducer {reducer} died, or lost a rank: {error}") from error

    def release(self) -> None:
        for group in self._groups:
            if group.rank() == 0:
                with suppress(RuntimeError):
                    end = torch.zeros(4, dtype=torch.int64, device="cpu")
                    group.send([end], group.size() - 1, _HEADING_TAG).wait(timedelta(seconds=5))
        self._groups = []
        for child in self._children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(5)
            child.kill()


def _start_reducer(index: int, store: Any) -> "subprocess.Popen[bytes]":
    package = str(Path(__file__).resolve().parents[2])
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), package]))
    place = {"MASTER_ADDR": store.host, "MASTER_PORT": str(store.port), "PYTHONPATH": path}
    command = [sys.executable, "-m", "collscope.torch.reducers", str(index)]
    return subprocess.Popen(command, env=os.environ | place, stdin=subprocess.DEVNULL)


def connect(
    asked: Setting | None, store: Any, rank: int, size: int, timeout: timedelta
) -> Reducers | None:
    """Collective. Rank 0's setting holds for all."""
    if rank == 0:
        store.set("reducers", f"{asked.reducers} {asked.are_external:d}" if asked else "0 0")
    reducers, are_external = map(int, store.get("reducers").split())
    if reducers == 0:
        return None
    root = store._underlying_non_prefix_store
    if not isinstance(root, dist.TCPStore):
        raise ValueError("collscope: reducers need a job that starts from env:// or tcp://")
    own = [] if are_external else [it for it in range(reducers) if it * size // reducers == rank]
    children = [_start_reducer(index, root) for index in own]
    groups = []
    try:
        for index in range(reducers):
            name = f"collscope-reducer/{index}"
            place = dist.PrefixStore(f"{name}/{root.add(f'{name}/worker/{rank}', 1)}", root)
            place.set("job", f"{size} {reducers}")
            try:
                place.wait(["started"], timeout)
            except RuntimeError:
                raise dist.DistBackendError(
                    f"collscope: reducer {index} did not join within "
                    f"{timeout.total_seconds():g} s; start `python -m collscope.torch.reducers "
                    f"{index}`, or unset COLLSCOPE_REDUCERS"
                ) from None
            groups.append(dist.ProcessGroupGloo(place, rank, size + 1, timeout))
    except BaseException:
        for child in children:
            child.kill()
        raise
    return Reducers(groups, children)


def _reduce(
    group: Any, pieces: list[slice], dtype: torch.dtype, op: str, timeout: timedelta
) -> None:
    """The next piece arrives while one is added up, in rank order."""
    workers = range(group.size() - 1)

    def receive(piece: slice) -> tuple[torch.Tensor, list[Any]]:
        parts = torch.empty(len(workers), piece.stop - piece.start, dtype=dtype)
        return parts, [group.recv([parts[it]], it, _PIECE_TAG) for it in workers]

    coming = receive(pieces[0])
    leaving: list[Any] = []
    for following in [*pieces[1:], None]:
        parts, arrivals = coming
        if following is not None:
            coming = receive(following)
        for work in arrivals + leaving:
            work.wait(timeout)
        for part in parts[1:]:
            _COMBINE[op](parts[0], part, out=parts[0])
        leaving = [group.send([parts[0]], it, _SUM_TAG) for it in workers]
    for work in leaving:
        work.wait(timeout)


def serve(index: int, host: str, port: int) -> None:
    patience = timedelta(minutes=10)
    root = dist.TCPStore(host, port, timeout=patience)
    name = f"collscope-reducer/{index}"
    place = dist.PrefixStore(f"{name}/{root.add(f'{name}/reducer', 1)}", root)
    place.set("started", "yes")
    workers, reducers = map(int, place.get("job").split())
    group = dist.ProcessGroupGloo(place, workers, workers + 1, patience)
    heading = torch.zeros(4, dtype=torch.int64)
    while True:
        group.recv([heading], 0, _HEADING_TAG).wait(_IDLE_TIME)
        count, dtype, op, timeout_ms = heading.tolist()
        if count == 0:
            return
        pieces = _pieces_of(index, reducers, count, REDUCER_DTYPES[dtype].itemsize)
        _reduce(
            group,
            pieces,
            REDUCER_DTYPES[dtype],
            list(_COMBINE)[op],
            timedelta(milliseconds=timeout_ms),
        )


def main(arguments: list[str]) -> int:
    host, port = os.environ.get("MASTER_ADDR"), os.environ.get("MASTER_PORT", "")
    if len(arguments) != 1 or not arguments[0].isdecimal() or not host or not port.isdecimal():
        print(
            "usage: MASTER_ADDR=HOST MASTER_PORT=PORT python -m collscope.torch.reducers INDEX",
            file=sys.stderr,
        )
        return 2
    try:
        serve(int(arguments[0]), host, int(port))
    except RuntimeError as error:
        print(f"collscope: reducer {arguments[0]} has lost its job: {error}", file=sys.stderr)
        return 3
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
