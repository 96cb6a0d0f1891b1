"""The best algorithm of each size against the default, as CSV, LaTeX and Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from collscope.data.columns import size_text, speedup_text, time_text
from collscope.figures import ties
from collscope.figures.layout import Request, identity, split

_TEXT_COLUMNS = ("Best", "Verdict", "Tied with")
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
    rows = ties.with_ties_among_shown(summary, request).dropna(subset="median_us")
    for sheet in ties.sheets_of_leaders("table", rows, request):
        best = []
        for candidates in split(sheet.rows, ["ranks", "nodes", "bytes"]):
            default_us = candidates["median_us"][ties.is_baseline(candidates)].min()
            others = _names_text(list(ties.leaders(candidates)["algorithm"].iloc[1:]))
            best.append(ties.first_leader(candidates).assign(default_us=default_us, others=others))
        data = pd.concat(best)
        data["is_unopposed"] = (data["shown"] == 1) & bool((data["shown"] > 1).any())
        numbers = ["default_us", "median_us", "ci_low_us", "ci_high_us", "busbw_gbs", "speedup"]
        numbers += ["speedup_low", "speedup_high"]
        cells = pd.DataFrame([_cells(row) for row in data.to_dict("records")])
        title = f"{sheet.title} {sheet.panels[0][0]}".strip()
        notes = " ".join([*ties.notes_on_leaders(sheet.rows), *sheet.notes])
        yield Table(
            sheet.name,
            ". ".join(filter(None, [title, notes])),
            data[[*identity(data), *numbers, "verdict", "tied_with"]],
            cells.loc[:, (cells != "").any()],
        )


def _names_text(names: list[str]) -> str:
    return " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} more"


def _cells(row: dict[Any, Any]) -> dict[str, str]:
    def has(column: str) -> bool:
        return bool(pd.notna(row[column]))

    return {
        "Ranks": str(row["ranks"]),
        "Nodes": str(row["nodes"]) if has("nodes") else "",
        "Size": size_text(row["bytes"]) if row["collective"] != "barrier" else "",
        "Default": time_text(row["default_us"]) if has("default_us") else "",
        "Best": row["algorithm"] + (" (no rival)" if row["is_unopposed"] else ""),
        "Time": time_text(row["median_us"]),
        "95% interval": (
            f"{time_text(row['ci_low_us'])} – {time_text(row['ci_high_us'])}"
            if has("ci_low_us")
            else ""
        ),
        "Speed-up": speedup_text(row["speedup"]) if row["verdict"] else "",
        "Verdict": row["verdict"] if has("speedup_low") or row["simulated"] else "",
        "Tied with": row["others"],
    }


def _latex_text(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in " ".join(text.split()))


def _markdown_text(text: str) -> str:
    # An underscore inside a word starts no emphasis.
    return re.sub(r"[\\`*\[\]<>|&~$#]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))
