"""The page for a recording: where the program's time went, and what a tuning could gain."""

import json
import shlex
from html import escape
from pathlib import Path
from typing import Any

from collscope import program
from collscope.data.columns import time_text
from collscope.figures.style import COLOURS

# The key of each share, its label and its colour.
_PARTS = [
    ("transfer_share", "Collectives: transfer, which a tuning shortens", COLOURS[1]),
    ("waiting_share", "Collectives: waiting for other ranks", COLOURS[4]),
    ("left_out_share", "Collectives that are left out of the recording", COLOURS[3]),
    ("point_to_point_share", "Point-to-point calls", COLOURS[0]),
    ("rest_share", "Computation and the rest", "#c8c8c8"),
]


def profile_page(recording: Path) -> tuple[str, str]:
    """The title and the body, as HTML."""
    profile = json.loads(program.ask("explain", recording, "--json"))
    title = escape(profile["program"])
    run = f"{profile['ranks']} ranks on {profile['library']}, {_seconds(profile['run_s'])}"
    notes = "".join(f"<p>Note: {escape(note)}.</p>" for note in profile["notes"])
    command = f"collscope tune --workload {shlex.quote(str(recording))} --out tuned"
    advice = f"<h2>Next</h2><pre>{escape(command)}</pre>" if profile["is_worth_tuning"] else ""
    body = f"""<header><h1>{title}</h1></header><main>
<p class="headline">{escape(profile["headline"])}.</p>
<h2>Where the time goes</h2>
<p>{escape(run)} from MPI_Init to MPI_Finalize. Times are those of the mean rank.</p>
{_shares(profile)}
<h2>Collective calls</h2>
<div class="scroll">{_calls(profile["calls"])}</div>{notes}{advice}</main>"""
    return title, body


def _seconds(seconds: float) -> str:
    return time_text(1e6 * seconds) if seconds else "0"


def _bar(share: float, colour: str) -> str:
    return f'<span style="width: {100 * share:.2f}%; background: {colour}"></span>'


def _shares(profile: dict[str, Any]) -> str:
    parts = [(label, colour, profile[key]) for key, label, colour in _PARTS if profile[key]]
    bars = "".join(_bar(share, colour) for _, colour, share in parts)
    rows = "".join(
        f'<tr><th><span class="swatch" style="background: {colour}"></span>{label}</th>'
        f"<td>{_seconds(share * profile['run_s'])}</td><td>{share:.1%}</td></tr>\n"
        for label, colour, share in parts
    )
    return f'<div class="bar whole">{bars}</div><table class="profile">{rows}</table>'


def _calls(calls: list[dict[str, Any]]) -> str:
    longest = max((it["transfer_s"] + it["waiting_s"] for it in calls), default=0) or 1
    rows = []
    for it in calls:
        cells = [it["ranks"], it["sizes"], f"{it['calls']:,.0f}"]
        cells += [_seconds(it["transfer_s"]), _seconds(it["waiting_s"])]
        bars = _bar(it["transfer_s"] / longest, COLOURS[1])
        bars += _bar(it["waiting_s"] / longest, COLOURS[4])
        rows.append(
            f"<tr><th>{escape(it['collective'])}</th>"
            + "".join(f"<td>{escape(str(cell))}</td>" for cell in cells)
            + f'<td><div class="bar">{bars}</div></td></tr>\n'
        )
    names = ["Call", "Ranks", "Sizes", "Calls", "Transfer", "Waiting", ""]
    head = "".join(f"<th>{name}</th>" for name in names)
    return f'<table class="profile"><thead><tr>{head}</tr></thead>{"".join(rows)}</table>'
