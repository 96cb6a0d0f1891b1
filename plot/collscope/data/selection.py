"""Chooses cases by the flags of `collscope plot`."""

import operator
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import pandas as pd

from collscope.data.columns import advice, resolve, size_text
from collscope.errors import InputError

_ORDERS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


def select_algorithms(frame: pd.DataFrame, patterns: Sequence[str]) -> pd.DataFrame:
    """Keeps the algorithms that match a pattern, less those that match one with a leading `-`."""
    names = sorted(set(frame["algorithm"]))
    # An imported algorithm also answers to its source's name.
    sources = frame.get("source_algorithm", frame["algorithm"]).fillna("")
    aliases = {(n, n) for n in names} | set(zip(sources, frame["algorithm"], strict=True))

    def matches(pattern: str) -> set[str]:
        found = {
            n for a, n in aliases if a and (_matches(a, pattern) or a.split(":")[0] == pattern)
        }
        if not found:
            raise InputError(
                f'--algorithms: nothing in the run matches "{pattern}"; {advice(pattern, names)}'
            )
        return found

    included = [matches(p) for p in patterns if not p.startswith("-")] or [set(names)]
    excluded = [matches(p[1:]) for p in patterns if p.startswith("-")]
    return frame[frame["algorithm"].isin(set().union(*included).difference(*excluded))]


def select(frame: pd.DataFrame, condition: str, flag: str = "--where") -> pd.DataFrame:
    """`COLUMN=A,B`, `COLUMN!=A,B` or `COLUMN>N`. Text may hold `*`, and numbers be `FROM:TO`."""
    parts = re.fullmatch(r"\s*(.+?)\s*(<=|>=|!=|==|=|<|>)(.*)", condition, re.DOTALL)
    if not parts:
        raise InputError(f'{flag}: "{condition}" is no condition; write it as ranks=4 or speedup>2')
    column, relation, text = resolve(frame, parts[1], flag), parts[2], parts[3].strip()
    values = frame[column]
    is_number = pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)
    if relation in _ORDERS:
        if not is_number:
            raise InputError(f"{flag}: {column} is no number; compare it with = or !=")
        kept = _ORDERS[relation](values, _number(text, flag)).fillna(False)
    else:
        kept = pd.Series(False, frame.index)
        whole = not is_number and (values == text).any()
        for word in [text] if whole else [word.strip() for word in text.split(",")]:
            found = _equals(values, word, is_number, flag)
            if column == "algorithm" and "source_algorithm" in frame:
                found |= _equals(frame["source_algorithm"].replace("", None), word, False, flag)
            if not found.any():
                known = values.dropna().drop_duplicates().sort_values()
                shown = [size_text(v) if column == "bytes" else str(v) for v in known[:40]]
                hint = "choose from " + ", ".join(shown) if is_number else advice(word, shown)
                raise InputError(f'{flag}: no case has {column} "{word}"; {hint}')
            kept |= found
    chosen: pd.DataFrame = frame[~kept if relation == "!=" else kept]
    if chosen.empty:
        raise InputError(f'{flag}: no case is left by "{condition}"; loosen it')
    return chosen


def _matches(text: str, pattern: str) -> bool:
    return text == pattern or fnmatchcase(text.lower(), pattern.lower())


def _equals(values: Any, word: str, is_number: bool, flag: str) -> Any:
    if not is_number:
        return values.isin([v for v in values.dropna().unique() if _matches(str(v), word)])
    # A stride, as `collscope run` takes it, adds nothing to a range of measured values.
    ends = [_number(end, flag) for end in word.split(":")[:2]]
    return values.between(ends[0], ends[-1]).fillna(False).astype(bool)


def _number(text: str, flag: str) -> float:
    """As in an experiment: 4K and 4 KiB are 4096, and 4 kB is 4000."""
    parts = re.fullmatch(r"\s*(-?\d*\.?\d+(?:e-?\d+)?)\s*(?:([kmgt])(ib|i|b)?|b)?\s*", text.lower())
    if not parts:
        raise InputError(f'{flag}: "{text}" is no number or size; write it as 4096 or 4KiB')
    power = "kmgt".index(parts[2]) + 1 if parts[2] else 0
    return float(float(parts[1]) * (1000 if parts[3] == "b" else 1024) ** power)
