"""The cases as the page's scripts take them: columns, with each text stored once."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from collscope.data.columns import CALL, setting_columns, words
from collscope.figures.layout import merge_runs, with_placement
from collscope.figures.style import line_styles

_TEXTS = ["algorithm", "status", "reason", "observed", "verdict"]
_NUMBERS = ["ranks", "bytes", "launches", "samples", "median_us", "ci_low_us", "ci_high_us"]
_NUMBERS += ["p99_us", "busbw_gbs", "speedup", "speedup_low", "speedup_high", "over_best"]
_NUMBERS += ["fell_back", "simulated", "oversubscribed", "tied_with_best"]


def page_data(summary: pd.DataFrame) -> dict[str, Any]:
    setup = ["library", *setting_columns(summary), *([] if merge_runs(summary) else ["run"])]
    texts = {
        **{name: summary[name] for name in _TEXTS},
        "call": _labels(summary, CALL),
        "setup": _labels(summary, setup),
        "run": summary["run"],
        "place": _labels(summary, ["ranks", "nodes"]),
        "placement": with_placement(summary)["placement"],
    }
    candidates = [rows["algorithm"] for _, rows in summary.groupby(["collective", "library"])]
    styles = line_styles(summary["algorithm"], candidates)
    return {
        "texts": {
            name: {"codes": codes.tolist(), "values": list(values)}
            for name, (codes, values) in ((name, it.factorize()) for name, it in texts.items())
        },
        "numbers": {name: [_plain(value) for value in summary[name]] for name in _NUMBERS},
        "styles": [[name, asdict(style)] for name, style in styles.items()],
    }


def _labels(summary: pd.DataFrame, columns: Sequence[str]) -> Any:
    kinds = summary[list(columns)].drop_duplicates()
    labels = [", ".join(words(row, columns)) for row in kinds.to_dict("records")]
    return summary[list(columns)].merge(kinds.assign(label=labels), how="left")["label"]


def _plain(value: Any) -> float | None:
    if pd.isna(value):
        return None
    return int(value) if value == int(value) else float(f"{value:.6g}")
