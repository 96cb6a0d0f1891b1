"""Where the time of each case's longest rank goes, as stacked bars."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from collscope.bars import Legend, draw_rows
from collscope.columns import CASE, time_text
from collscope.layout import Drawing, Request, identity
from collscope.loader import Results

# Paul Tol's light scheme: it takes hatching, and is not mistaken for the algorithms' colours.
_FILLS = ["#77AADD", "#EE8866", "#EEDD88", "#44BB99", "#FFAABB", "#99DDFF", "#BBCC33", "#AAAA00"]
_HATCHES = {"communication": "", "reduction": "//////", "copy": "......", "other": "xxxxxx"}


def phases(results: Results, cases: pd.DataFrame, request: Request) -> Iterator[Drawing]:
    if results.phases.empty:
        return iter(())
    key = [*CASE, "run"]
    named = [name for name in results.phases["phase"].unique() if name]
    fills = {name: _FILLS[i % len(_FILLS)] for i, name in enumerate(named)}
    fills[""] = "#DDDDDD"
    stages = results.phases[[*key, "rank", "phase", "activity", "median_us"]]
    frame = cases.drop(columns="median_us").merge(stages, on=key)

    def draw_panel(axes: Axes, rows: dict[int, pd.DataFrame], width: float) -> pd.DataFrame:
        longest = {y: _longest_rank(case) for y, case in rows.items()}
        number, unit = time_text(max(it["median_us"].sum() for it in longest.values())).split()
        unit_us = {"ns": 1e-3, "µs": 1, "ms": 1e3, "s": 1e6}[unit]
        for y, rank in longest.items():
            times = rank["median_us"] / unit_us
            axes.barh(
                y,
                times,
                0.75,
                times.cumsum() - times,
                color=[fills[name] for name in rank["phase"]],
                hatch=[_HATCHES[name] for name in rank["activity"]],
                edgecolor="#333333",
                linewidth=0.3,
            )
        axes.set(xlim=(0, float(number) * 1.04 or 1), xlabel=f"Longest rank's time ({unit})")
        axes.xaxis.set_major_locator(MaxNLocator(max(2, int(width / 0.45))))
        drawn = pd.concat(longest.values())
        return drawn[[*identity(drawn), "rank", "phase", "activity", "median_us"]]

    def legend(rows: pd.DataFrame) -> Legend:
        entries = [(name or "no phase", fills[name], "") for name in rows["phase"].unique()]
        seen = set(rows["activity"])
        entries += [(name, "white", hatch) for name, hatch in _HATCHES.items() if name in seen]
        return [
            (text, Patch(facecolor=fill, hatch=hatch, edgecolor="#333333", linewidth=0.3))
            for text, fill, hatch in entries
        ]

    return draw_rows("phases", frame, request, draw_panel, legend, row_height=0.21)


def _longest_rank(stages: pd.DataFrame) -> pd.DataFrame:
    return stages[stages["rank"] == stages.groupby("rank")["median_us"].sum().idxmax()]
