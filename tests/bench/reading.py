"""The cost of reading a large run."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from instruments import BUILD, COLLSCOPE, output_of, seconds_of, usage_of


def large_run(_options: argparse.Namespace) -> None:
    print("10,000 cases and 10^8 samples. Targets: 2 s, 2 s, and 30 s with 1 GiB.")
    os.environ["PYTHONPATH"] = str(BUILD / "share/collscope/python")
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "run")
        output_of(BUILD / "tests/large_run", run)
        load = "import sys, collscope; assert len(collscope.load(sys.argv[1]).summary) == 10000"
        print(f"  show    {usage_of(COLLSCOPE, 'show', run)}")
        print(f"  load    {usage_of(sys.executable, '-c', load, run)}")
        (run / "summary.csv").unlink()
        print(f"  load without summary.csv  {usage_of(sys.executable, '-c', load, run)}")
        print(f"  report  {usage_of(COLLSCOPE, 'report', run)}")
        medians = (
            "import sys, pathlib, numpy\n"
            "for path in pathlib.Path(sys.argv[1]).glob('launches/*/samples.bin'):\n"
            "    numpy.median(numpy.fromfile(path, '<i8').reshape(2000, -1), axis=1)"
        )
        peer = seconds_of(lambda: output_of(sys.executable, "-c", medians, run))
        ours = seconds_of(lambda: output_of(COLLSCOPE, "show", run))
        print(f"  NumPy's medians take {peer:.1f} s; show takes {ours / peer:.2f} of it")
