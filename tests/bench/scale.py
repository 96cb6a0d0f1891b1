"""The commands on the records of 32,768 ranks, which a stand-in launcher writes."""

import argparse
import os
from pathlib import Path

from instruments import BUILD, COLLSCOPE, output_of, scratch_directory, usage_of
from stand_in import allocation


def scale(_options: argparse.Namespace) -> None:
    print("32,768 ranks. Targets: 30 s and 2 GiB for each command; 1 MB for a launch's metadata.")
    with scratch_directory():
        flags, job = allocation(BUILD)
        os.environ.update(job)
        eight = "allreduce,allgather,alltoall,bcast,gather,reduce,reduce_scatter,scatter"
        usage = usage_of(COLLSCOPE, "plan", *flags, "--collectives", eight)
        print(f"  plan of 8 collectives  {usage}")
        output_of(COLLSCOPE, "run", *flags, "--phases", "--out=run")
        cases = len(Path("run/summary.csv").read_text().splitlines()) - 1
        print(f"  a run of {cases} cases with phases")
        for command in ("show", "explain", "report"):
            print(f"  {command:22} {usage_of(COLLSCOPE, command, 'run')}")
        tuning = ["--collectives=allreduce,bcast,reduce", "--no-preload", "--out=tuned"]
        print(f"  tune, with its proof   {usage_of(COLLSCOPE, 'tune', *flags, *tuning)}")
        for name in ("metadata.json", "details.jsonl"):
            largest = max(it.stat().st_size for it in Path("run").glob(f"launches/*/{name}"))
            print(f"  {name:22} {largest / 1e6:.3f} MB")
        for name in job:
            del os.environ[name]
