"""The timed samples of all launches, as a histogram for each case."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from collscope.data.loader import Results
from collscope.figures import canvas
from collscope.figures.bars import Legend, draw_rows
from collscope.figures.layout import Drawing, Request, identity
from collscope.figures.style import line_styles

_BINS = 60
_CUT = "Warm-up is left out, and the axis cuts off samples well beyond the last 99th percentile."


def distribution(results: Results, cases: pd.DataFrame, request: Request) -> Iterator[Drawing]:
    cases = cases[cases["p99_us"] > 0]
    styles = line_styles(cases["algorithm"], known=request.styles)

    def draw_panel(axes: Axes, rows: dict[int, pd.DataFrame], width: float) -> pd.DataFrame:
        samples = results.samples(pd.concat(rows.values()))
        timed = samples[(samples["flag"] != "warm_up") & (samples["time_ns"] > 0)]
        groups = timed.groupby(["run", "case"], observed=True)["time_ns"]
        times_us = {key: times.to_numpy() / 1e3 for key, times in groups}
        # One stray sample must not squeeze all shapes, so the axis ends near the last percentile.
        low = min((times.min() for times in times_us.values()), default=1) / 1.05
        high = max(low, *(row["p99_us"].iloc[0] for row in rows.values())) * 1.15
        edges = np.geomspace(low, high, _BINS + 1)
        drawn = []
        for y, row in rows.items():
            case = row.iloc[0]
            times = times_us.get((case["run"], case["case"]), np.empty(0))
            counts = np.histogram(times, [*edges, np.inf])[0]
            # Smoothed a little, or the clock's ticks would show as a comb.
            shape = np.convolve(counts[:-1], [1, 3, 4, 3, 1], "same")
            half = np.maximum(0.44 * shape / max(shape.max(), 1), 0.025 * (counts[:-1] > 0))
            colour = styles[case["algorithm"]].colour
            axes.stairs(y + half, edges, baseline=y - half, fill=True, color=colour, alpha=0.7)
            axes.plot([case["median_us"]], [y], **_MEDIAN)
            axes.plot([case["p99_us"]], [y], **_TAIL)
            bins = pd.DataFrame(
                {"from_us": edges, "to_us": [*edges[1:], np.inf], "samples": counts}
            )
            drawn.append(row[identity(row)].merge(bins[counts > 0], how="cross"))
        axes.set(xscale="log", xlim=(low, high), xlabel="Time")
        canvas.tick_logarithms(axes.xaxis, max(2, int(width / 0.47)))
        return pd.concat(drawn)

    def legend(_: pd.DataFrame) -> Legend:
        marks = {"median": _MEDIAN, "99th percentile": _TAIL}
        return [(text, Line2D([], [], **mark)) for text, mark in marks.items()]

    return draw_rows("distribution", cases, request, draw_panel, legend, 0.19, lambda _: [_CUT])


_MEDIAN: dict[str, Any] = {
    "marker": "o",
    "ms": 3,
    "mfc": "white",
    "mec": "black",
    "mew": 0.6,
    "ls": "none",
}
_TAIL: dict[str, Any] = {"marker": "|", "ms": 6, "mec": "black", "mew": 0.8, "ls": "none"}
