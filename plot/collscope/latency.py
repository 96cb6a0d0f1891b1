"""Latency against size, with one panel per rank count."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from collscope.curves import Curve, draw_curves
from collscope.layout import Drawing, Request
from collscope.style import line_styles

LATENCY = Curve("latency", ("median_us", "ci_low_us", "ci_high_us"), "Median time", "time")


def sized(summary: pd.DataFrame) -> pd.DataFrame:
    """What has a place on log axes."""
    return summary[(summary["bytes"] > 0) & ~(summary["median_us"] <= 0)]


def latency(summary: pd.DataFrame, request: Request) -> Iterator[Drawing]:
    return draw_curves(LATENCY, sized(summary), request)


def latency_figures(summary: pd.DataFrame) -> Iterator[tuple[str, Figure]]:
    """A name and a figure for each kind of call."""
    for drawing in latency(summary, Request(styles=line_styles(summary["algorithm"]))):
        yield drawing.name, drawing.figure
