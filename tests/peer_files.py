"""Made-up results in the layouts of other tools."""

import json
import re
from pathlib import Path

from programs import collscope

PICO_RUN = "2030_01_02___03_04_05"


def osu(times, name="Allgather", datatype="MPI_CHAR"):
    """`times` maps sizes to microseconds."""
    head = f"\n# OSU MPI {name} Latency Test v7.4\n# Datatype: {datatype}.\n"
    head += "# Size       Avg Latency(us)   Min Latency(us)   Max Latency(us)  Iterations\n"
    return head + "".join(
        f"{size:<10}{us:18.2f}{us / 2:18.2f}{us * 2:18.2f}{100:12}\n" for size, us in times.items()
    )


def imb(times, name="Reduce_scatter"):
    text = "#    Intel(R) MPI Benchmarks 2021.11, MPI-1 part\n"
    text += "# MPI_Datatype                   :   MPI_BYTE \n"
    text += "# MPI_Datatype for reductions    :   MPI_FLOAT \n"
    text += f"#------\n# Benchmarking {name} \n# #processes = 4 \n#------\n"
    text += "       #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]\n"
    for size, us in times.items():
        text += f"{size:13}{1000:13}{us / 4:13.2f}{us:13.2f}{us / 2:13.2f}\n"
    return text + "\n# All processes entering MPI_Finalize\n"


def nccl(times, year=2025, wrong=0):
    """An allreduce on two nodes of two GPUs. In place takes twice as long."""
    text = "# Collective test starting: all_reduce_perf\n" if year > 2024 else ""
    text += "# nThread 1 nGpus 1 minBytes 8 maxBytes 64 step: 2(factor) warmup iters: 5 iters: 20\n"
    for rank in range(4):
        origin = {2017: "", 2019: "Pid 77 "}.get(year, "Group  0 Pid 77 ")
        text += (
            f"#  Rank  {rank} {origin}on  7gpu{rank // 2} device  {rank % 2} [0x07] Made-up GPU\n"
        )
    text += {
        2017: "#  bytes  N  type  op  time  algbw  busbw  res  time  algbw  busbw  res\n",
        2019: "#  size  count  type  redop  time  algbw  busbw  error  time  algbw  busbw  error\n",
    }.get(year, "#  size count type redop root  time algbw busbw #wrong  time algbw busbw #wrong\n")
    for size, us in times.items():
        text += f"{size:12}{size // 4:14}     float     sum" + ("      -1" if year > 2021 else "")
        for time in (us, 2 * us):
            check = wrong if year > 2021 else "2e-07"
            shown = time / 1e3 if year == 2017 else time
            text += f"{shown:9.3f}{size / time / 1e3:8.2f}{1.5 * size / time / 1e3:8.2f}{check:>7}"
        text += "\n"
    return text + f"# Out of bounds values : {wrong} {'FAILED' if wrong else 'OK'}\n"


def nccl_json(times):
    devices = [{"rank": r, "hostname": f"7gpu{r}", "device_info": "GPU"} for r in range(2)]
    results = [
        {"size": size, "count": size // 4, "type": "float", "redop": "sum", "root": "    -1"}
        | {"out_of_place": {"time": us, "nwrong": 0}, "in_place": {"time": 2 * us, "nwrong": None}}
        for size, us in times.items()
    ]
    head = {"args": ["./all_reduce_perf"], "env": ["NCCL_DEBUG=WARN", "NCCL_TOKEN=hush", "PW=hush"]}
    config = {"iterations": 20, "ngpus": 2, "devices": devices}
    return json.dumps(head | {"nccl_version": 22809, "config": config, "results": results})


def pico(files, root="pico", nodes=2, notes="null", run=PICO_RUN):
    """`files` maps names to samples in nanoseconds. Returns the run's folder."""
    folder = Path(root, "made_up", run)
    (folder / "0").mkdir(parents=True)
    metadata = Path(root, "made_up_metadata.csv")
    head = "timestamp,test_id,nnodes,tasks_per_node,collective_type,mpi_lib,mpi_lib_version,notes\n"
    earlier = metadata.read_text() if metadata.exists() else head
    metadata.write_text(f"{earlier}{run},0,{nodes},2,BCAST,OMPI,4.1.6,{notes}\n")
    hosts = "".join(f"{rank},n{rank // 2}\0\0\n" for rank in range(2 * nodes - 1))
    (folder / "alloc.csv").write_text("MPI_Rank,allocation\n" + hosts)
    for name, samples in files.items():
        (folder / "0" / name).write_text("".join(f"{row}\n" for row in ["highest", *samples]))
    return folder


def imported(*arguments, out="out", **options):
    """The rows, and all messages but an account that leaves nothing out."""
    done = collscope("import", *arguments, f"--out={out}", "--json", **options)
    return json.loads(done.stdout or "[]"), re.sub(
        r"(?m)^info: used (\d+) of \1 rows?\n", "", done.stderr
    )


def read(text, *flags, name="log.txt", **options):
    """Imports a log into a new directory."""
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return imported(name, *flags, out=f"out{len(list(Path().glob('out*')))}", **options)


def times_of(rows):
    return {row["bytes"]: row["median_us"] for row in rows if not row["in_place"]}
