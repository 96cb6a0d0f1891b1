"""Loads and draws collscope's results. Every estimate comes from the C++ programs."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collscope.data.loader import Results

__all__ = ["load"]

_Path = str | os.PathLike[str]


def load(*directories: _Path | Iterable[_Path]) -> Results:
    """One run directory or many, as frames such as `summary`, `phases` and `samples()`."""
    # Imported here, so that the commands can say plainly that pandas is missing.
    from collscope.data.loader import Results

    paths = [
        path
        for given in directories
        for path in ([given] if isinstance(given, str | os.PathLike) else given)
    ]
    return Results(paths)
