"""Figures with a row for each algorithm and a panel for each size."""

import math
from collections.abc import Callable, Iterator, Sequence

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from collscope.figures import canvas
from collscope.figures.layout import Drawing, Request, expanded, label, sheets, split

Legend = Sequence[tuple[str, Artist]]
#: Draws each height's rows into a panel of some width, and returns what it drew.
DrawPanel = Callable[[Axes, dict[int, pd.DataFrame], float], pd.DataFrame]


def draw_rows(
    kind: str,
    frame: pd.DataFrame,
    request: Request,
    draw_panel: DrawPanel,
    legend_of: Callable[[pd.DataFrame], Legend],
    row_height: float = 0.17,
    notes_of: Callable[[pd.DataFrame], list[str]] = lambda _: [],
) -> Iterator[Drawing]:
    if frame.empty:
        return
    series = expanded(frame, request.series or ["algorithm"])
    facets = ["algorithm", "bytes"] if request.facets is None else request.facets
    for whole in sheets(kind, frame, series, facets, request):
        names = [label(rows, series) for rows in split(whole.rows, series)]
        shown = [canvas.shortened(name, request.width * 0.45) for name in names]
        label_width = max(map(canvas.inches, shown)) + 0.15
        columns = canvas.even_columns(len(whole.panels), int((request.width - label_width) / 1.35))
        panel_height = row_height * max(len(names), 2) + 0.65
        for sheet in whole.pages(columns, panel_height):
            legend = legend_of(sheet.rows)
            height = panel_height * math.ceil(len(sheet.panels) / columns)
            height += canvas.legend_height([text for text, _ in legend], request.width)
            notes = [*notes_of(sheet.rows), *sheet.notes]
            figure = canvas.new_figure(sheet.title, request.width, height, notes)
            panels = canvas.panel_grid(figure, [it for it, _ in sheet.panels], columns, label_width)
            drawn = []
            for i, (axes, (_, panel)) in enumerate(zip(panels, sheet.panels, strict=True)):
                by_height = {names.index(label(it, series)): it for it in split(panel, series)}
                drawn.append(draw_panel(axes, by_height, (request.width - label_width) / columns))
                axes.set_yticks(range(len(names)), [""] * len(names) if i % columns else shown)
                axes.set_ylim(len(names) - 0.4, -0.6)
                axes.tick_params(axis="y", length=0)
                axes.grid(False, axis="y")
            canvas.add_legend(figure, legend, request.width)
            yield Drawing(sheet.name, figure, pd.concat(drawn))
