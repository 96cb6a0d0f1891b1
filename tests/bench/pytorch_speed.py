"""The PyTorch back end against Gloo, at two ranks with one thread each."""

import argparse
import json
import os
from statistics import geometric_mean, median
from typing import Any

from instruments import ROOT, output_of, with_interval

_PYTORCH = os.environ.get("COLLSCOPE_TEST_PYTORCH", ROOT / ".pytorch")


def _timings(subject: str) -> Any:
    variables = [f"PYTHONPATH={ROOT / 'plot'}", "OMP_NUM_THREADS=1", "GLOO_SOCKET_IFNAME=lo"]
    launcher = [f"{_PYTORCH}/bin/torchrun", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    program = ROOT / "tests/pytorch/programs/timings.py"
    return json.loads(output_of("env", *variables, *launcher, program, subject).splitlines()[-1])


def pytorch_allreduce(_options: argparse.Namespace) -> None:
    print("Allreduce of float32 from Python, in us. Target: 10 times as fast as Gloo.")
    print("Gloo's threads compete with the ranks for two cores, which inflates its times.")
    sizes = {
        size: {name: median(rounds) for name, rounds in times.items()}
        for size, times in _timings("allreduce").items()
    }
    names = list(sizes["8"])
    print(*(f"{title:>10}" for title in ["bytes", *names]))
    for size, times in sizes.items():
        print(f"{size:>10}", *(f"{1e6 * times[name]:10.1f}" for name in names))
    for peer in names[1:]:
        ratio = geometric_mean(times[peer] / times["collscope"] for times in sizes.values())
        print(f"  {peer} / collscope, geometric mean: {ratio:.2f}")
    if "deepspeed" not in names:
        print("  DeepSpeed is timed too if that Python has it.")


def pytorch_steps(_options: argparse.Namespace) -> None:
    print("The share of Gloo's time over a back end that does nothing, which we remove. Target: 0.75.")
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
