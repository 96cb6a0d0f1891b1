"""Puts the page together. All text from a run passes through `escape`, or is JSON for a script."""

import base64
import hashlib
import json
import shlex
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import Any

from collscope import program
from collscope.data.loader import Results
from collscope.files import require_replaceable, write_file
from collscope.report.data import page_data
from collscope.report.profile import profile_page

_SCRIPTS = ["common.js", "chart.js", "figures.js", "table.js"]
_MOST_OPEN = 6
# An earlier report is known by this.
_TITLE_END = " – collscope</title>"

_CONTROLS = """<section id="figures"><h2>Figures</h2>
<noscript><p>The figures and the table need JavaScript.</p></noscript>
<div class="controls"><label>Show <select id="view"></select></label>
<label>of <select id="call"></select></label></div>
<div id="cards"></div><button id="more-cards" hidden></button>
<p id="uncharted"></p></section>
<section id="cases"><h2>Cases</h2>
<div class="controls"><label>Filter <input id="filter" type="search"
placeholder="words, such as: allreduce &quot;1 MiB&quot; -default"></label>
<label><input id="only-best" type="checkbox"> only the best of each size, with ties</label>
<span id="count" role="status"></span></div>
<div class="scroll"><table id="table"><thead></thead><tbody></tbody></table></div>
<button id="more-rows" hidden></button></section>"""


def write_report(directories: Sequence[Path], out: Path) -> Path:
    path = out / "report.html" if out.is_dir() else out
    require_replaceable(path, _is_report)
    if directories[0].is_file():
        page = _document(*profile_page(directories[0]))
    else:
        page = _page(Results(directories, refresh=True))
    path.parent.mkdir(parents=True, exist_ok=True)
    # Reading a large run takes long enough for a file to appear.
    require_replaceable(path, _is_report)
    write_file(path, page.encode(errors="replace"))
    return path


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(1 << 16)
    return head.startswith(b"<!DOCTYPE html>\n") and _TITLE_END.encode() in head


def _document(title: str, body: str, script: str = "") -> str:
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    policy += f"script-src 'sha256-{digest}'"
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,"><title>{title}{_TITLE_END}
<style>{(files("collscope.report") / "report.css").read_text("utf-8")}</style></head>
<body>{body}
<script>{script}</script></body></html>
"""


def _page(results: Results) -> str:
    runs = results.runs
    manifests = [json.loads((run / "manifest.json").read_bytes()) for run in runs]
    title = escape(", ".join(dict.fromkeys(manifest["name"] for manifest in manifests)))
    assets = files("collscope.report")
    script = "".join((assets / name).read_text("utf-8") for name in _SCRIPTS)
    data = json.dumps(page_data(results.summary), separators=(",", ":")).replace("<", "\\u003c")

    def section(name: str, heading: str, parts: list[str]) -> str:
        labels = [
            f'<h3 class="run">{escape(str(run))}</h3>' if len(runs) > 1 else "" for run in runs
        ]
        body = "".join(label + part for label, part in zip(labels, parts, strict=True))
        return f'<section id="{name}"><h2>{heading}</h2>\n{body}</section>'

    body = f"""<header><h1>{title}</h1>
<nav><a href="#findings">Findings</a> <a href="#figures">Figures</a> <a href="#cases">Cases</a>
<a href="#system">System</a> <a href="#repeat">Repeat</a></nav></header><main>
{section("findings", "Findings", [_findings(run) for run in runs])}
{_CONTROLS}
{section("system", "System", [_system(*pair) for pair in zip(runs, manifests, strict=True)])}
{section("repeat", "Repeat the run", [f"<pre>{escape(_repeat(it))}</pre>" for it in manifests])}
</main><div id="tip" role="tooltip" hidden></div>
<script id="data" type="application/json">{data}</script>"""
    return _document(title, body, script)


def _findings(run: Path) -> str:
    findings = json.loads(program.ask("show", run, "--findings", "--json", quiet=True))
    parts = []
    for (kind, heading), group in groupby(findings, lambda it: (it["kind"], it["section"])):
        texts = [escape(finding["text"]) for finding in group]
        if kind == "headline":
            parts.append(f'<p class="headline">{texts[0]}.</p>')
            continue
        if kind in ("loss", "hold", "undecided", "fastest"):
            texts = ["<b>" + text.replace(": ", ":</b> ", 1) for text in texts]
        items = [f"<li>{text}</li>\n" for text in texts]
        shown = len(items) if kind == "caveat" or len(items) == _MOST_OPEN + 1 else _MOST_OPEN
        parts.append(f'<h3 class="{escape(kind)}">{escape(heading)}</h3>')
        parts.append(f"<ul>{''.join(items[:shown])}</ul>")
        if rest := items[shown:]:
            parts.append(
                f"<details><summary>{len(rest)} more</summary><ul>{''.join(rest)}</ul></details>"
            )
    return "\n".join(parts)


def _system(run: Path, manifest: dict[str, Any]) -> str:
    properties = {"created": manifest["created"]} | {
        row["property"]: row["value"]
        for row in json.loads(program.ask("show", run, "--system", "--all", "--json"))
    }

    def table(names: list[str], prefix: str = "") -> str:
        rows = "".join(
            f"<tr><th>{escape(name.removeprefix(prefix))}</th><td>{escape(properties[name])}</td></tr>\n"
            for name in names
        )
        return f'<table class="system">{rows}</table>'

    prefix = "library_variables."
    text = table([name for name in properties if not name.startswith(prefix)])
    if variables := [name for name in properties if name.startswith(prefix)]:
        heading = f"The library's {len(variables)} variables"
        text += f"<details><summary>{heading}</summary>{table(variables, prefix)}</details>"
    return text


def _repeat(manifest: dict[str, Any]) -> str:
    if imported_by := manifest.get("imported_by"):
        return f"{imported_by} --out imported-again"
    source = manifest["site"].get("source")
    site = f" --site {shlex.quote(source)}" if source and source != "local" else ""
    # JSON has no line that could end the here-document.
    keys = [f"  {json.dumps(key)}: {json.dumps(it)}" for key, it in manifest["experiment"].items()]
    experiment = ",\n".join(keys)
    return f"collscope run /dev/stdin{site} <<'EOF'\n{{\n{experiment}\n}}\nEOF"
