"""The PyTorch back end against Gloo, at two ranks with one thread each."""

import argparse
import json
import os
from statistics import geometric_mean, median
from typing import Any

from instruments import ROOT, Word, output_of, with_interval

_PYTORCH = os.environ.get("COLLSCOPE_TEST_PYTORCH", ROOT / ".pytorch")
_PROGRAMS = ROOT / "tests/pytorch/programs"
_ONE_HOST: list[Word] = [
    f"{_PYTORCH}/bin/torchrun",
    "--nproc-per-node=2",
    "--master-addr=127.0.0.1",
]


def _timings(subject: str, *launcher: Word) -> Any:
    variables = [f"PYTHONPATH={ROOT / 'plot'}", "OMP_NUM_THREADS=1", "GLOO_SOCKET_IFNAME=lo"]
    variables.append(f"PATH={_PYTORCH}/bin:{os.environ['PATH']}")
    text = output_of("env", *variables, *(launcher or _ONE_HOST), _PROGRAMS / "timings.py", subject)
    return json.loads(text.splitlines()[-1])


def _print_allreduces(*launcher: Word) -> None:
    sizes = {
        size: {name: median(rounds) for name, rounds in times.items()}
        for size, times in _timings("allreduce", *launcher).items()
    }
    names = list(sizes["8"])
    print(*(f"{title:>10}" for title in ["bytes", *names]))
    for size, times in sizes.items():
        print(f"{size:>10}", *(f"{1e6 * times[name]:10.1f}" for name in names))
    for peer in names[1:]:
        ratio = geometric_mean(times[peer] / times["collscope"] for times in sizes.values())
        print(f"  {peer} / collscope, geometric mean: {ratio:.2f}")


def pytorch_allreduce(_options: argparse.Namespace) -> None:
    print("Allreduce of float32 from Python, in us. Target: 10 times as fast as Gloo.")
    print("Gloo's threads compete with the ranks for two cores, which inflates its times.")
    print("DeepSpeed's shared-memory allreduce is timed too, if that Python has it.")
    _print_allreduces()


def pytorch_hosts(_options: argparse.Namespace) -> None:
    """It needs root, to give each rank a host name."""
    for reducers in (0, 1):
        print(f"The same between two hosts over loopback, with COLLSCOPE_REDUCERS={reducers}.")
        _print_allreduces(
            f"COLLSCOPE_REDUCERS={reducers}", "python", _PROGRAMS / "forking.py", "ab"
        )


def pytorch_steps(_options: argparse.Namespace) -> None:
    print(
        "The share of Gloo's time over a back end that does nothing, which we remove. Target: 0.75."
    )
    output_of(f"{_PYTORCH}/bin/python", "-m", "pip", "install", "--quiet", "transformers>=5,<6")
    for subject in ("ddp", "fsdp2", "decoding"):
        figures = _timings(subject)
        ours, gloo, nothing = (figures["seconds"][it] for it in ("collscope", "gloo", "nothing"))
        shares = [(b - a) / (b - c) for a, b, c in zip(ours, gloo, nothing, strict=True)]
        is_equal = figures["results"][0] == figures["results"][1]
        print(
            f"  {subject:9} Gloo {1e3 * median(gloo):6.1f} ms, ours {1e3 * median(ours):6.1f} ms,",
            f"nothing {1e3 * median(nothing):6.1f} ms: {with_interval(shares)};",
            "the results equal Gloo's" if is_equal else "the results DIFFER from Gloo's",
        )
