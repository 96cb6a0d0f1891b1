"""Figures of lines: a measure against the size or the ranks."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from collscope.figures import canvas
from collscope.figures.layout import (
    Drawing,
    Request,
    Sheet,
    expanded,
    file_name,
    identity,
    label,
    sheets,
    split,
    varying,
    without_moved_types,
)
from collscope.figures.style import COLOURS, MARKERS, Line, line_styles

#: More lines than this are spread over panels, with as many in each as there are colours.
_MOST_LINES = 10


@dataclass(frozen=True)
class Curve:
    kind: str
    #: The columns of the value, and of its interval's ends.
    y: tuple[str, str, str]
    y_label: str
    #: "time", "factor" or "linear".
    scale: str
    x: str = "bytes"
    series: Sequence[str] = ("algorithm",)
    facets: Sequence[str] = ("ranks", "run")
    #: May differ along a line.
    merged: Sequence[str] = ()
    #: What a factor below 1 is called, once it is turned over.
    below_one: str = ""


def draw_curves(curve: Curve, frame: pd.DataFrame, request: Request) -> Iterator[Drawing]:
    """A row without a value leaves a gap in its line."""
    if curve.x in [*(request.series or []), *(request.facets or [])]:
        warnings.warn(
            f"{curve.kind} has {curve.x} on its axis, and so no series or facet of it", stacklevel=1
        )
    series = expanded(frame, [it for it in request.series or [] if it != curve.x] or curve.series)
    if "run" in series or "library" in series:
        frame = without_moved_types(frame)
        series = [*dict.fromkeys([*series, *(["library"] if "run" in series else [])])]
    displaced = expanded(frame, curve.series)
    facets = [*displaced, *curve.facets] if request.facets is None else request.facets
    within = [curve.x, *series, *curve.merged]
    panel = [name for name in identity(frame) if name not in within]
    xs = frame[curve.x].where(frame[curve.y[0]].notna())

    def places(columns: list[str]) -> pd.Series:
        return xs.groupby([frame[name] for name in columns], dropna=False).transform("nunique")

    frame = frame[(places([*panel, *series]) > 0) & ((places(panel) > 1) | (curve.x == "bytes"))]
    if frame.empty:
        return
    named = varying(frame, series) or series[:1]
    frame = frame.assign(series="")
    for rows in split(frame, series):
        frame.loc[rows.index, "series"] = label(rows, expanded(frame, named)) or "(none)"
    painter = _Painter(curve, request.width, _styles(frame, named, request))
    for sheet in sheets(curve.kind, frame, within, facets, request, curve.y[0]):
        is_crowded = sheet.rows["series"].nunique() > _MOST_LINES
        yield from painter.crowded(sheet) if is_crowded else painter.plain(sheet)


def _styles(frame: pd.DataFrame, series: list[str], request: Request) -> dict[str, Line]:
    names = frame["series"].unique()
    if series == ["algorithm"]:
        return line_styles(names, known=request.styles)
    dashes = ["-", "--", "-.", ":"]
    return {
        name: Line(COLOURS[i % len(COLOURS)], MARKERS[i % len(MARKERS)], dashes[i % 4], 1.2)
        for i, name in enumerate(names)
    }


@dataclass(frozen=True)
class _Painter:
    curve: Curve
    width: float
    styles: dict[str, Line]

    def plain(self, whole: Sheet) -> Iterator[Drawing]:
        columns = canvas.even_columns(len(whole.panels), int(self.width / 2.2))
        panel_height = 2.7 if self.width / columns > 5 else 2.2 if self.width / columns > 3 else 1.9
        for sheet in whole.pages(columns, panel_height):
            rows = sheet.rows
            entries = self._legend(rows, list(rows["series"].unique()))
            height = panel_height * math.ceil(len(sheet.panels) / columns)
            height += canvas.legend_height([name for name, _ in entries], self.width)
            figure = canvas.new_figure(sheet.title, self.width, height, sheet.notes)
            panels = canvas.panel_grid(figure, [title for title, _ in sheet.panels], columns)
            # Sizes differ in time by orders of magnitude, so panels of sizes have their own scales.
            is_shared = self.curve.x == "bytes"
            for i, (axes, (_, panel)) in enumerate(zip(panels, sheet.panels, strict=True)):
                self._draw_lines(axes, panel)
                self._finish(axes, rows if is_shared else panel, rows, self.width / columns)
                if i % columns:
                    axes.set_ylabel("")
                    axes.tick_params(labelleft=not is_shared)
                if i + columns < len(panels):
                    axes.set_xlabel("")
            canvas.add_legend(figure, entries, self.width)
            yield self._drawing(sheet.name, figure, rows)

    def crowded(self, whole: Sheet) -> Iterator[Drawing]:
        """A figure for each panel, in whose parts a few lines stand out and the rest are grey."""
        columns = max(1, int(self.width / 3.2))
        width = self.width / columns
        for title, rows in whole.panels:
            name = file_name([whole.name, title]) if len(whole.panels) > 1 else whole.name
            parts = [("", rows[rows["series"].isin(it)]) for it in self._share_out(rows)]
            legends = [self._legend(part, list(part["series"].unique())) for _, part in parts]
            room = max(canvas.legend_height([text for text, _ in it], width) for it in legends)
            heading = "; ".join(filter(None, [whole.title, title]))
            for sheet in replace(whole, name=name, panels=parts).pages(columns, 1.95 + room):
                across = min(columns, len(parts))
                down = math.ceil(len(sheet.panels) / across)
                figure = canvas.new_figure(heading, self.width, (1.95 + room) * down, sheet.notes)
                cells = figure.subfigures(down, across, squeeze=False).flat
                for cell, (_, part) in zip(cells, sheet.panels, strict=False):
                    axes = cell.add_subplot()
                    self._draw_context(axes, rows.drop(part.index))
                    self._draw_lines(axes, part)
                    self._finish(axes, rows, rows, width)
                    entries = legends.pop(0)
                    canvas.add_legend(cell, entries, width, room)
                yield self._drawing(sheet.name, figure, rows)

    def _share_out(self, rows: pd.DataFrame) -> list[list[str]]:
        """Neighbours by name share a part, unless they also share a colour."""
        names = sorted(set(rows["series"]) - {"default"})
        parts: list[list[str]] = [[] for _ in range(max(1, math.ceil(len(names) / len(COLOURS))))]
        most = math.ceil(len(names) / len(parts))
        for name in names:
            colour = self.styles[name].colour
            roomy = [part for part in parts if len(part) < most]
            min(roomy, key=lambda it: [self.styles[n].colour for n in it].count(colour)).append(
                name
            )
        return [["default", *part] for part in parts]

    def _draw_context(self, axes: Axes, rows: pd.DataFrame) -> None:
        for _, line in rows.sort_values(self.curve.x).groupby("series"):
            axes.plot(line[self.curve.x], line[self.curve.y[0]], color="#d6d6d6", linewidth=0.5)

    def _draw_lines(self, axes: Axes, rows: pd.DataFrame) -> None:
        for name, line in rows.sort_values(self.curve.x).groupby("series"):
            style = self.styles[str(name)]
            x, y, low, high = (line[it].astype(float) for it in (self.curve.x, *self.curve.y))
            axes.add_line(_line(style, x, y)).set_label(name)
            if y.count() > 1:
                axes.fill_between(x, low, high, color=style.colour, alpha=0.13, linewidth=0)
            else:
                axes.vlines(x, low, high, color=style.colour, alpha=0.4)
            if (hollow := _fell_back(line)).any():
                axes.scatter(
                    x[hollow],
                    y[hollow],
                    s=14,
                    c="white",
                    marker=style.marker,
                    edgecolors=style.colour,
                    linewidths=0.7,
                    zorder=5,
                )

    def _legend(self, rows: pd.DataFrame, names: list[str]) -> list[tuple[str, Artist]]:
        names.sort(key=lambda name: name != "default")
        entries: list[tuple[str, Artist]] = [(name, _line(self.styles[name])) for name in names]
        if _fell_back(rows).any():
            hollow = _line(Line("#555555", "o", "none", 1))
            hollow.set_markerfacecolor("white")
            entries.append(("another algorithm ran", hollow))
        if rows[self.curve.y[1]].notna().any():
            entries.append(("95% interval", Patch(color="#555555", alpha=0.2, linewidth=0)))
        return entries

    def _finish(
        self, axes: Axes, scaled_to: pd.DataFrame, rows: pd.DataFrame, width: float
    ) -> None:
        curve = self.curve
        xs = rows[curve.x].tolist()
        margin = max((max(xs) / min(xs)) ** 0.05, 1.05)
        axes.set_xscale("log", base=2)
        axes.set_xlim(min(xs) / margin, max(xs) * margin)
        canvas.tick_values(axes.xaxis, xs, width - 0.6, are_sizes=curve.x == "bytes")
        axes.set_xlabel("Size" if curve.x == "bytes" else "Ranks")
        values = scaled_to[list(curve.y)].astype(float)
        high = values.max().max()
        if curve.scale == "linear":
            axes.set_ylim(0, high * 1.06)
        else:
            low = values[values > 0].min().min()
            if curve.scale == "factor":
                low, high = min(low, 1), max(high, 1)
                axes.axhline(1, color="#555555", linewidth=0.6)
            margin = max((high / low) ** 0.06, 1.04)
            axes.set_yscale("log")
            axes.set_ylim(low / margin, high * margin)
            canvas.tick_logarithms(axes.yaxis, 10, curve.below_one)
        # Tools that keep no samples report a mean.
        is_median = "p99_us" not in rows or rows["p99_us"].count() == rows["median_us"].count()
        axes.set_ylabel("Time" if curve.scale == "time" and not is_median else curve.y_label)

    def _drawing(self, name: str, figure: Figure, rows: pd.DataFrame) -> Drawing:
        shown = [*identity(rows), "status", "observed", "simulated", "launches", *self.curve.y]
        return Drawing(name, figure, rows[[column for column in shown if column in rows]])


def _line(style: Line, x: Iterable[float] = (), y: Iterable[float] = ()) -> Line2D:
    return Line2D(
        list(x),
        list(y),
        color=style.colour,
        marker=style.marker,
        markersize=3.5,
        markeredgewidth=0.6,
        linestyle=style.dashes,
        linewidth=style.width * 0.9,
        zorder=4 - style.width / 2,
    )


def _fell_back(rows: pd.DataFrame) -> pd.Series:
    marks = rows["fell_back"] if "fell_back" in rows else pd.Series(False, rows.index)
    return marks.fillna(False).astype(bool)
