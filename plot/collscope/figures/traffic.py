"""The bytes that one call sends, by how far they travel."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from collscope import program
from collscope.data.columns import CASE
from collscope.data.csv_files import read_csv
from collscope.figures.bars import Legend, draw_rows
from collscope.figures.layout import Drawing, Request, identity

# Each is part of the one before, and is drawn over it.
_LEVELS = {
    "total_bytes": ("within a node", "#DEEBF7"),
    "node_bytes": ("between nodes of a group", "#8FBBDA"),
    "global_bytes": ("between groups", "#14487F"),
}


def traffic(cases: pd.DataFrame, network: Sequence[str], request: Request) -> Iterator[Drawing]:
    """`network` holds flags of `collscope traffic`."""
    counted = []
    for run, rows in cases[(cases["source"] == "") & (cases["bytes"] > 0)].groupby("run"):
        flags = [
            f"--{flag}={','.join(map(str, rows[column].unique()))}"
            for flag, column in (("collectives", "collective"), ("sizes", "bytes"))
        ]
        if (rows["groups"] == "1").all():
            flags.append(f"--ranks={','.join(map(str, rows['ranks'].unique()))}")
        table = read_csv(program.ask("traffic", Path(str(run)), "--csv", *flags, *network))
        counted.append(rows.merge(table[[*CASE, *_LEVELS]], on=CASE))
    if not counted:
        return iter(())
    return draw_rows("traffic", pd.concat(counted, ignore_index=True), request, _draw, _legend)


def _draw(axes: Axes, rows: dict[int, pd.DataFrame], width: float) -> pd.DataFrame:
    drawn = pd.concat(rows.values())
    power = min(max(int(drawn["total_bytes"].max()).bit_length() - 1, 0) // 10, 4)
    for column, (_, fill) in _LEVELS.items():
        volumes = drawn[column] / 1024**power
        axes.barh(list(rows), volumes, 0.75, color=fill, edgecolor="#333333", linewidth=0.3)
    axes.set_xlabel(f"Sent by all ranks ({['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]})")
    axes.xaxis.set_major_locator(MaxNLocator(max(2, int(width / 0.45))))
    return drawn[[*identity(drawn), *_LEVELS]]


def _legend(rows: pd.DataFrame) -> Legend:
    inner = [*(rows[column] for column in _LEVELS), 0][1:]
    entries = [
        (text, Patch(facecolor=fill, edgecolor="#333333", linewidth=0.3))
        for (column, (text, fill)), part in zip(_LEVELS.items(), inner, strict=True)
        if (rows[column] > part).any()
    ]
    return entries[::-1]
