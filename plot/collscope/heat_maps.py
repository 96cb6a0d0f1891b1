"""Heat maps: each size and rank count's winner, and every algorithm's distance from the best."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from collscope import canvas
from collscope.columns import size_text
from collscope.layout import Drawing, Request, Sheet, identity, label, merge_runs, sheets, split

_CELL_WIDTH = 0.36


@dataclass(frozen=True)
class _Cell:
    text: str
    #: None is white.
    factor: float | None = None


_Cells = dict[tuple[str, str], _Cell]


def fastest(rivals: pd.DataFrame) -> pd.DataFrame:
    """The best row. One that fell back is not the algorithm that it names."""
    timed = rivals.dropna(subset="median_us").fillna({"fell_back": False})
    return timed.sort_values(["fell_back", "median_us"], kind="stable").head(1)


def winners(summary: pd.DataFrame, request: Request) -> Iterator[Drawing]:
    rows = _contested(summary)
    within = ["bytes", "ranks", "nodes", "algorithm", *merge_runs(rows)]
    for sheet in _single_panels("winners", rows, within, request):
        places = split(sheet.rows, ["ranks", "nodes"])
        names = [_place(place, sheet.rows) for place in places]
        best = pd.concat(
            fastest(rivals).assign(place=name)
            for name, place in zip(names, places, strict=True)
            for rivals in split(place, ["bytes"])
        )
        counts = best["algorithm"].value_counts().drop("default", errors="ignore")
        keys = {name: _letters(i) for i, name in enumerate(counts.index)}
        cells = {
            (row["place"], size_text(row["bytes"])): _winner_cell(row, keys)
            for _, row in best.iterrows()
        }
        notes = [f"{key}: {name}" for name, key in keys.items()]
        if any("(" in cell.text for cell in cells.values()):
            notes.append("(…): not shown to be faster")
        if not _bar_width(request) and best["verdict"].any():
            notes.append("×: speed-up over the default")
        sizes = [size_text(size) for size in sorted(set(best["bytes"]))]
        shown = ["algorithm", "median_us", "speedup", "speedup_low", "speedup_high", "verdict"]
        grid = _Grid(cells, names, sizes, "Ranks", 0.31)
        if len(sizes) * 0.42 + 1.4 > request.width and len(sizes) > len(names):
            grid = grid.transposed()
        yield Drawing(
            sheet.name,
            grid.draw(sheet, request, "Blues", "Speed-up over the default", notes),
            best[list(dict.fromkeys([*identity(best), *shown]))],
        )


def matrix(summary: pd.DataFrame, request: Request) -> Iterator[Drawing]:
    for whole in _single_panels("matrix", _contested(summary), ["bytes", "algorithm"], request):
        rows = whole.rows
        order = rows["over_best"].map(math.log).groupby(rows["algorithm"]).mean().sort_values()
        names = list(order.dropna().index)
        sizes = sorted(set(rows["bytes"]))
        labels = min(max(map(canvas.inches, names)), request.width / 2)
        parts = math.ceil(
            len(sizes) / max(1, int((request.width - labels - _bar_width(request) - 0.1) / 0.27))
        )
        each = math.ceil(len(sizes) / parts)
        for part, first in enumerate(range(0, len(sizes), each)):
            chosen = sizes[first : first + each]
            shown = rows[rows["bytes"].isin(chosen)]
            cells = {
                (row["algorithm"], size_text(row["bytes"])): _matrix_cell(row)
                for _, row in shown.iterrows()
            }
            notes = ["*: another algorithm ran"] if shown["fell_back"].any() else []
            notes += [] if _bar_width(request) else ["Numbers: time over the best"]
            present = [name for name in names if name in set(shown["algorithm"])]
            grid = _Grid(cells, present, [size_text(size) for size in chosen], "", 0.16)
            yield Drawing(
                whole.name + (f"-part-{part + 1}" if parts > 1 else ""),
                grid.draw(whole, request, "Oranges", "Time over the best", notes),
                shown[[*identity(shown), "status", "median_us", "over_best", "observed"]],
            )


def _contested(summary: pd.DataFrame) -> pd.DataFrame:
    case = [name for name in identity(summary) if name != "algorithm"]
    rivals = summary.groupby(case, dropna=False)["median_us"].transform("count")
    return summary[rivals > 1]


def _single_panels(
    kind: str, rows: pd.DataFrame, within: list[str], request: Request
) -> Iterator[Sheet]:
    return iter(()) if rows.empty else sheets(kind, rows, within, [], request)


def _place(rows: pd.DataFrame, among: pd.DataFrame) -> str:
    """The nodes go without saying where each rank has its own."""
    is_plain = (among["ranks"] == among["nodes"]).fillna(True).all()
    return (
        str(rows["ranks"].iloc[0])
        if is_plain
        else label(rows, ["ranks", "nodes"])
        .replace(" ranks", "")
        .replace(" rank", "")
        .replace(" on ", " on\n")
    )


def _bar_width(request: Request) -> float:
    """The cells hold their numbers, so a narrow figure does without a colour bar."""
    return 0.75 if request.width > 5 else 0


def _letters(number: int) -> str:
    return ascii_uppercase[number % 26] + (str(number // 26 + 1) if number >= 26 else "")


def _factor_text(factor: float) -> str:
    return f"{factor:.{2 if factor < 1.995 else 1 if factor < 99.95 else 0}f}"


def _winner_cell(row: pd.Series, keys: dict[str, str]) -> _Cell:
    key = keys.get(row["algorithm"], "default")
    if not row["verdict"]:
        return _Cell(key)
    gain = _factor_text(row["speedup"])
    is_refuted = row["verdict"] != "faster" and (pd.notna(row["speedup_low"]) or row["simulated"])
    return _Cell(f"{key}\n({gain})") if is_refuted else _Cell(f"{key}\n{gain}×", row["speedup"])


def _matrix_cell(row: pd.Series) -> _Cell:
    if pd.isna(row["over_best"]):
        return _Cell("" if row["status"] in ("skipped", "pending") else "fail")
    mark = "*" if pd.notna(row["fell_back"]) and row["fell_back"] else ""
    text = "best" if row["over_best"] == 1 else _factor_text(row["over_best"])
    return _Cell(text + mark, row["over_best"])


@dataclass(frozen=True)
class _Grid:
    cells: _Cells
    rows: Sequence[str]
    columns: Sequence[str]
    rows_label: str
    row_height: float
    columns_label: str = "Size"

    def transposed(self) -> "_Grid":
        cells = {(column, row): cell for (row, column), cell in self.cells.items()}
        return _Grid(
            cells, self.columns, self.rows, self.columns_label, self.row_height, self.rows_label
        )

    def draw(
        self, sheet: Sheet, request: Request, colours: str, meaning: str, notes: list[str]
    ) -> Figure:
        names = [
            "\n".join(canvas.shortened(line, request.width / 2) for line in row.split("\n"))
            for row in self.rows
        ]
        widest = max(canvas.inches(line) for name in names for line in name.split("\n"))
        cell_width = (
            request.width - widest - _bar_width(request) - (0.3 if self.rows_label else 0.1)
        ) / len(self.columns)
        longest = max(canvas.inches(line) for it in self.columns for line in it.split("\n"))
        is_slanted = longest > cell_width - 0.02
        height = max(self.row_height * len(self.rows), 0.55) + (0.75 if is_slanted else 0.5)
        doubts = sheet.panels[0][0]
        height += canvas.legend_height(notes, request.width) + (0.2 if doubts else 0)
        figure = canvas.new_figure(sheet.title, request.width, height)
        [axes] = canvas.panel_grid(figure, [doubts], 1)
        factors = [cell.factor for cell in self.cells.values() if cell.factor]
        # The darkest shades would hide the grid, and the palest look like no value.
        shades = ListedColormap(colormaps[colours]([0.06 + i / 300 for i in range(256)]))
        scale = ScalarMappable(LogNorm(1, max([2, *factors])), shades)
        self._fill(
            axes, scale, min(6.5, 6.5 * cell_width / (_CELL_WIDTH if self.rows_label else 0.27))
        )
        slant: dict[str, Any] = (
            {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_slanted else {}
        )
        axes.set_xticks(range(len(self.columns)), self.columns, **slant)
        axes.set_yticks(range(len(self.rows)), names)
        axes.set(xlabel=self.columns_label, ylabel=self.rows_label)
        if factors and _bar_width(request):
            rows_height = max(self.row_height * len(self.rows), 0.55)
            bar = figure.colorbar(
                scale, ax=axes, pad=0.015, fraction=0.04, aspect=rows_height / 0.09
            )
            bar.set_label(canvas.wrapped(meaning, max(rows_height, 0.8), 7), fontsize=7)
            canvas.tick_logarithms(bar.ax.yaxis, min(8, int(rows_height / 0.13)), are_times=False)
        blank: Artist = Line2D([], [], visible=False)
        canvas.add_legend(figure, [(note, blank) for note in notes], request.width)
        return figure

    def _fill(self, axes: Axes, scale: ScalarMappable, points: float) -> None:
        for y, row in enumerate(self.rows):
            for x, column in enumerate(self.columns):
                cell = self.cells.get((row, column), _Cell(""))
                depth = math.log(cell.factor, scale.get_clim()[1]) if cell.factor else 0
                fill = scale.cmap(depth) if cell.factor else "white"
                axes.add_patch(
                    Rectangle((x - 0.5, y - 0.5), 1, 1, fc=fill, ec="#d0d0d0", linewidth=0.4)
                )
                ink = "white" if depth > 0.68 else "black"
                axes.text(
                    x,
                    y,
                    cell.text,
                    color=ink,
                    fontsize=points,
                    ha="center",
                    va="center",
                    in_layout=False,
                )
        axes.set(xlim=(-0.5, len(self.columns) - 0.5), ylim=(len(self.rows) - 0.5, -0.5))
        axes.grid(False)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
