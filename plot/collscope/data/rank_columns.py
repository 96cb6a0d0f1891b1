"""Expands the form in which a large launch's metadata describes its ranks."""

from typing import Any


def _column(stored: dict[str, Any]) -> list[Any]:
    of_ranks: list[Any] = []
    for first, count, each, times in stored["runs"]:
        values = stored["values"][first : first + count]
        of_ranks += [value for value in values for _ in range(each)] * times
    return of_ranks


def ranks_of(rank_columns: dict[str, Any]) -> list[dict[str, Any]]:
    """What a small launch lists under `ranks`, or one empty entry if there are no columns."""
    columns = {name: _column(stored) for name, stored in rank_columns.items()}
    ranks: list[dict[str, Any]] = []
    for number, values in enumerate(zip(*columns.values(), strict=True)):
        rank: dict[str, Any] = {"rank": number}
        for name, value in zip(columns, values, strict=True):
            outer, _, inner = name.partition(".")
            if not inner:
                rank[name] = value
            elif value is not None:
                rank[outer] = {**(rank.get(outer) or {}), inner: value}
        if (rank.get("switch_path") or "").endswith("."):
            rank["switch_path"] += rank["host"]
        ranks.append(rank)
    return ranks or [{}]
