"""Reads the samples of chosen cases. docs/results.md describes the files."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

_FLAGS = ["", "warm_up", "late", "outlier"]
_NEEDED = {"blocks", "offset_bytes", "checksum", "calls_per_sample", "outlier_fence_ns"}
_LABELS = ["run", "case", "collective", "algorithm", "ranks", "bytes"]
_MASK = 2**64 - 1
_GOLDEN, _FIRST, _SECOND = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB


@dataclass
class _Record:
    launch: int
    entry: dict[str, Any]
    samples_ns: npt.NDArray[np.int64]


def read_samples(run: Path, cases: pd.DataFrame) -> pd.DataFrame:
    """Of those rows of the run's summary. Damaged samples are left out with a warning."""
    records = list(_records(run, set(cases["case"])))
    checksums = _checksums([record.samples_ns for record in records])
    sound = [r for r, sum_ in zip(records, checksums, strict=True) if sum_ == r.entry["checksum"]]
    if len(sound) < len(records):
        lost = len(records) - len(sound)
        warnings.warn(f"{run}: left out {lost} damaged sets of samples", stacklevel=3)
    lengths = [len(record.samples_ns) for record in sound]
    labels = cases[_LABELS].set_index("case", drop=False).loc[[r.entry["case"] for r in sound]]
    labels = labels.astype(dict.fromkeys(["run", "collective", "algorithm"], "category"))
    frame = labels.assign(launch=[record.launch for record in sound])
    frame = frame.iloc[np.repeat(np.arange(len(sound)), lengths)].reset_index(drop=True)
    starts, times, flags = zip(_NO_COLUMNS, *map(_columns, sound), strict=True)
    return frame.assign(
        block_start_ns=np.concatenate(starts),
        time_ns=np.concatenate(times),
        flag=pd.Categorical(_FLAGS, _FLAGS)[np.concatenate(flags)],
    )


def _entries(index: Path) -> Iterator[dict[str, Any]]:
    # What follows the last line end was never committed.
    for line in index.read_bytes().split(b"\n")[:-1]:
        if not line.startswith(b'{"begin"'):
            try:
                yield dict(json.loads(line))
            except (ValueError, TypeError):
                continue  # `collscope show` warns of it


def launch_files(run: Path, name: str) -> list[tuple[int, Path]]:
    """The file of each launch that has it, with the launch's number."""
    paths = run.glob(f"launches/*/{name}")
    return sorted((int(path.parent.name), path) for path in paths if path.parent.name.isdecimal())


def _records(run: Path, wanted: set[int]) -> Iterator[_Record]:
    """As in the summary, the first launch of each round counts."""
    counted = set()
    for launch, index in launch_files(run, "index.jsonl") if wanted else []:
        path = index.with_name("samples.bin")
        stored = path.stat().st_size if path.is_file() else 0
        round_ = None
        for entry in _entries(index):
            round_ = entry.get("round", round_)
            key = (entry.get("case"), round_)
            if key[0] not in wanted or key in counted or entry.get("status") != "ok":
                continue
            if not entry.keys() >= _NEEDED:
                continue  # `collscope show` warns of it
            counted.add(key)
            count = sum(warm_up + timed for _, warm_up, timed in entry["blocks"])
            offset = entry["offset_bytes"]
            if 0 <= offset < offset + 8 * count <= stored:
                yield _Record(launch, entry, _read_samples_ns(path, offset, count))
            elif count:
                yield _Record(launch, {**entry, "checksum": -1}, np.empty(0, np.int64))


def _read_samples_ns(path: Path, offset: int, count: int) -> npt.NDArray[np.int64]:
    """NumPy's own reader would take an I/O error for the end of the file."""
    with path.open("rb") as file:
        file.seek(offset)
        return np.frombuffer(file.read(8 * count), "<i8")


_NO_COLUMNS = (np.empty(0, np.int64), np.empty(0), np.empty(0, np.int8))


def _columns(record: _Record) -> tuple[npt.NDArray[Any], ...]:
    entry = record.entry
    blocks = np.array(entry["blocks"], np.int64)
    times_ns = record.samples_ns / entry["calls_per_sample"]
    flags = np.where(times_ns > entry["outlier_fence_ns"], 3, 0).astype(np.int8)
    flags[entry.get("late", [])] = 2
    flags[np.repeat([True, False] * len(blocks), blocks[:, 1:].ravel())] = 1
    return np.repeat(blocks[:, 0], blocks[:, 1] + blocks[:, 2]), times_ns, flags


def _checksums(sets: list[npt.NDArray[np.int64]]) -> list[int]:
    """Each step needs the last, so sets advance side by side while there are enough of them."""
    lengths = np.array([len(samples) for samples in sets], np.int64)
    order = np.argsort(-lengths, kind="stable")
    values = np.concatenate([np.empty(0, np.int64), *sets]).view(np.uint64)
    positions = (np.cumsum(lengths) - lengths)[order]
    hashes = np.zeros(len(sets), np.uint64)
    active, step = len(sets), 0
    while active > 16:
        if lengths[order[active - 1]] <= step:
            active -= 1
            continue
        hashes[:active] = _mix(hashes[:active], values[positions[:active] + step], np.uint64)
        step += 1
    sums = [0] * len(sets)
    for place, which in enumerate(order):
        state = int(hashes[place])
        for value in sets[which][step:].tolist():
            state = _mix(state, value, int)
        sums[which] = state & 0xFFFFFFFF
    return sums


def _mix(seed: Any, value: Any, kind: Any) -> Any:
    """SplitMix64's finaliser, on Python's integers or on arrays."""
    mask = kind(_MASK)
    x = (seed + (value + kind(1)) * kind(_GOLDEN)) & mask
    x = ((x ^ (x >> kind(30))) * kind(_FIRST)) & mask
    x = ((x ^ (x >> kind(27))) * kind(_SECOND)) & mask
    return x ^ (x >> kind(31))
