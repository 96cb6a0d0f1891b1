"""The best algorithm of each size against the default, as CSV, LaTeX and Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from collscope.columns import size_text, time_text
from collscope.heat_maps import fastest
from collscope.layout import Request, identity, merge_runs, sheets, split

_TEXT_COLUMNS = ("Best", "Verdict")
_LATEX = {
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*-`'!?"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "µ": r"$\mu$",
    "×": r"$\times$",
    "–": "--",
}


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    #: The numbers, and their text.
    data: pd.DataFrame
    cells: pd.DataFrame

    def latex(self) -> str:
        """A `tabular` for booktabs, to be put into a `table` with the caption of its comment."""
        sides = "".join("l" if name in _TEXT_COLUMNS else "r" for name in self.cells)
        head, *body = (" & ".join(map(_latex_text, row)) + r" \\" for row in self._lines())
        lines = [f"% {_latex_text(self.caption)}", rf"\begin{{tabular}}{{{sides}}}", r"\toprule"]
        return "\n".join([*lines, head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])

    def markdown(self) -> str:
        head, *body = ("| " + " | ".join(map(_markdown_text, row)) + " |" for row in self._lines())
        rule = (
            "|" + "|".join("---" if name in _TEXT_COLUMNS else "--:" for name in self.cells) + "|"
        )
        caption = [_markdown_text(self.caption), ""] if self.caption else []
        return "\n".join([*caption, head, rule, *body, ""])

    def _lines(self) -> list[list[str]]:
        return [list(self.cells.columns), *self.cells.to_numpy().tolist()]


def tables(summary: pd.DataFrame, request: Request) -> Iterator[Table]:
    rows = summary.dropna(subset="median_us")
    within = ["ranks", "nodes", "bytes", "algorithm", *merge_runs(rows)]
    for sheet in sheets("table", rows, within, [], request):
        best = []
        for rivals in split(sheet.rows, ["ranks", "nodes", "bytes"]):
            baseline = rivals["median_us"][rivals["speedup"].notna() & (rivals["verdict"] == "")]
            best.append(fastest(rivals).assign(default_us=baseline.min()))
        data = pd.concat(best)
        numbers = ["default_us", "median_us", "ci_low_us", "ci_high_us", "busbw_gbs", "speedup"]
        cells = pd.DataFrame([_cells(row) for row in data.to_dict("records")])
        yield Table(
            sheet.name,
            f"{sheet.title} {sheet.panels[0][0]}".strip(),
            data[[*identity(data), *numbers, "speedup_low", "speedup_high", "verdict"]],
            cells.loc[:, (cells != "").any()],
        )


def _cells(row: dict[Any, Any]) -> dict[str, str]:
    def has(column: str) -> bool:
        return bool(pd.notna(row[column]))

    return {
        "Ranks": str(row["ranks"]),
        "Nodes": str(row["nodes"]) if has("nodes") else "",
        "Size": size_text(row["bytes"]) if row["collective"] != "barrier" else "",
        "Default": time_text(row["default_us"]) if has("default_us") else "",
        "Best": row["algorithm"],
        "Time": time_text(row["median_us"]),
        "95% interval": (
            f"{time_text(row['ci_low_us'])} – {time_text(row['ci_high_us'])}"
            if has("ci_low_us")
            else ""
        ),
        "Speed-up": f"{row['speedup']:.2f}×" if row["verdict"] else "",
        "Verdict": row["verdict"] if has("speedup_low") or row["simulated"] else "",
    }


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in " ".join(text.split()))


def _markdown_text(text: str) -> str:
    # An underscore inside a word starts no emphasis.
    return re.sub(r"[\\`*\[\]<>|&~$#]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
