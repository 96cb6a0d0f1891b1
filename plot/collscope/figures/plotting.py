"""From the arguments of `collscope plot` to its files."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable

import matplotlib
import pandas as pd

from collscope.data.columns import SUMMARY_COLUMNS, advice, resolve
from collscope.data.loader import Results
from collscope.data.selection import select, select_algorithms
from collscope.errors import InputError
from collscope.figures import derived_curves, heat_maps
from collscope.figures.distribution import distribution
from collscope.figures.latency import latency
from collscope.figures.layout import Drawing, Request, identity, split
from collscope.figures.output import Folder
from collscope.figures.phases import phases
from collscope.figures.sample_order import sample_order
from collscope.figures.style import SETTINGS
from collscope.figures.tables import Table, tables
from collscope.figures.ties import is_baseline
from collscope.figures.traffic import traffic

# ACM's columns, which are a little narrower than IEEE's.
_WIDTHS = {"single": 3.33, "double": 7.0}

#: Each kind, and what it cannot do without.
_NEEDS = {
    "table": "a time",
    "traffic": "our own run of ref/* or of observed algorithms, with a size",
    "phases": "a run with --phases",
    "samples": "samples, which OMB, IMB and nccl-tests do not keep",
    "distribution": "samples, which OMB, IMB and nccl-tests do not keep",
    "matrix": "two algorithms",
    "winners": "two algorithms",
    "settings": "the same case under two libraries, settings or runs",
    "scaling": "a size at two rank counts, on one node or at equal ranks per node",
    "slowdown": "a run with --background",
    "overlap": "a run with --modes nonblocking or persistent",
    "speedup": "the default and another algorithm, with a size",
    "bandwidth": "a size, and two ranks",
    "latency": "a size",
}


def plot(arguments: Namespace) -> None:
    if not arguments.formats or not set(arguments.formats) <= {"png", "pdf", "svg"}:
        given = ",".join(arguments.formats)
        raise InputError(f'--format: "{given}" is unknown; choose from png, pdf, svg')
    for kind in arguments.kinds:
        if kind not in _NEEDS:
            raise InputError(f'--kind: "{kind}" is unknown; {advice(kind, list(_NEEDS)[::-1])}')
    results = Results(arguments.directories, refresh=True)
    if missing := SUMMARY_COLUMNS.difference(results.summary):
        raise InputError(f"summary.csv has no column {min(missing)}; `collscope show` renews it")
    cases = _chosen_cases(results.summary, arguments)
    folder = Folder(arguments.out, arguments.formats)
    request = Request(
        _width(arguments.width),
        [resolve(cases, name, "--facet") for name in arguments.facet] or None,
        [resolve(cases, name, "--series") for name in arguments.series] or None,
        arguments.title,
        folder.styles(results.summary),
        measured=results.summary,
        chosen=cases,
    )
    makers = _makers(results, cases, arguments, request)
    counts = dict.fromkeys(arguments.kinds or reversed(_NEEDS), 0)
    with matplotlib.rc_context(SETTINGS):
        for kind in counts:
            for item in makers[kind]():
                counts[kind] += 1
                _, *forms = folder.save(item)
                # All kinds together are hundreds of files, so the others are only counted.
                if arguments.kinds or kind == "latency":
                    print(*forms, sep="\n", flush=True)
    lacks = [f"{kind} needs {_NEEDS[kind]}" for kind, count in counts.items() if count == 0]
    if len(lacks) == len(counts):
        raise InputError("nothing to draw: " + "; ".join(lacks))
    for lack in lacks if arguments.kinds else []:
        warnings.warn(f"nothing to draw: {lack}", stacklevel=1)
    drawn = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
    print(f"info: {arguments.out} has {drawn}, each with its CSV", file=sys.stderr)


def _width(text: str) -> float:
    try:
        width = _WIDTHS.get(text.lower()) or float(text.removesuffix("in"))
    except ValueError:
        width = 0
    if not 2.5 <= width <= 30:
        raise InputError(f'--width: "{text}" is unknown; give single, double, or 2.5 to 30 inches')
    return width


def _chosen_cases(summary: pd.DataFrame, arguments: Namespace) -> pd.DataFrame:
    for flag, column in (("collectives", "collective"), ("sizes", "bytes"), ("ranks", "ranks")):
        if values := getattr(arguments, flag):
            summary = select(summary, f"{column}={','.join(values)}", f"--{flag}")
    for condition in arguments.where:
        summary = select(summary, condition)
    summary = select_algorithms(summary, arguments.algorithms)
    is_ok = summary["status"] == "ok"
    if not is_ok.any():
        raise InputError("nothing is left to draw: no chosen case has a time")
    for left_out, why in [
        (~is_ok, "that are not ok (`collscope show` says why)"),
        (is_ok & (summary["bytes"] == 0), "without a size, from figures with a log axis of sizes"),
    ]:
        if left_out.any():
            warnings.warn(f"left out {left_out.sum()} of the cases: those {why}", stacklevel=1)
    return summary


def _makers(
    results: Results, cases: pd.DataFrame, arguments: Namespace, request: Request
) -> dict[str, Callable[[], Iterable[Drawing | Table]]]:
    timed = cases[cases["status"] == "ok"]
    network = [
        f"--{n}={getattr(arguments, n)}" for n in ("topology", "groups") if getattr(arguments, n)
    ]

    def few() -> pd.DataFrame:
        """For the kinds that need a panel for each size."""
        return timed if arguments.sizes else _three_sizes(timed)

    def traffic_if_telling() -> Iterable[Drawing]:
        if arguments.kinds or network:
            return traffic(few(), network, request)
        rows = few()
        is_known = (
            rows["algorithm"]
            .str.startswith(("ref/", "msccl/"))
            .groupby(rows["run"])
            .transform("any")
        )
        return traffic(rows[is_known & (rows["nodes"] > 1).fillna(False)], network, request)

    return {
        "table": lambda: tables(cases, request),
        "traffic": traffic_if_telling,
        "phases": lambda: phases(results, few(), request),
        "samples": lambda: sample_order(
            results, few() if arguments.algorithms else _default_and_best(few()), request
        ),
        "distribution": lambda: distribution(results, few(), request),
        "matrix": lambda: heat_maps.matrix(cases, request),
        "winners": lambda: heat_maps.winners(cases, request),
        "settings": lambda: derived_curves.settings(cases, request),
        "scaling": lambda: derived_curves.scaling(cases, request),
        "slowdown": lambda: derived_curves.slowdown(cases, request),
        "overlap": lambda: derived_curves.overlap(cases, request),
        "speedup": lambda: derived_curves.speedup(cases, request),
        "bandwidth": lambda: derived_curves.bandwidth(cases, request),
        "latency": lambda: latency(cases, request),
    }


def _three_sizes(cases: pd.DataFrame) -> pd.DataFrame:
    """The smallest, the middle and the largest of each call."""
    kept = []
    for rows in split(cases, [it for it in identity(cases) if it not in ("bytes", "algorithm")]):
        sizes = sorted(set(rows["bytes"]))
        kept.append(rows[rows["bytes"].isin([sizes[0], sizes[len(sizes) // 2], sizes[-1]])])
    return pd.concat(kept).sort_index()


def _default_and_best(cases: pd.DataFrame) -> pd.DataFrame:
    """Or the best two, so that each size fills a row."""
    kept = []
    for candidates in split(cases, [name for name in identity(cases) if name != "algorithm"]):
        ranked = candidates.assign(late=~is_baseline(candidates)).fillna({"fell_back": False})
        kept += list(ranked.sort_values(["late", "fell_back", "median_us"]).index[:2])
    return cases.loc[kept]
