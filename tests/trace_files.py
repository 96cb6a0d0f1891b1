"""Small traces of other tools, and what `replay` reads in them."""

import json
from pathlib import Path

from programs import collscope

AICB = """comm_type,comm_group,comm_group_size,msg_size,stage,_elapsed_time
CommType.all_gather,CommGroup.tp_group,None,4096,forward,0.5
CommType.all_reduce,CommGroup.tp_group,2,1024,forward,0.25
CommType.all_to_all,CommGroup.ep_group,None,2048,forward,1
CommType.reduce_scatter,CommGroup.dp_group,4,8192,step,2
CommType.epoch_end,None,None,0,,9
"""


def summary(*arguments):
    """The ranks, calls and bytes by collective and group; the traced times; and the notes."""
    done = collscope("replay", *arguments, "--summary", "--json")
    rows = {(it["collective"], it["group"]): it for it in json.loads(done.stdout)}
    sums = {key: (it["ranks"], it["calls"], it["bytes"]) for key, it in rows.items()}
    return sums, [it["traced_us"] for it in rows.values()], done.stderr


def totals(*arguments):
    return summary(*arguments)[0]


def refusal(*arguments):
    return collscope("replay", *arguments, "--summary", expect=2).stderr


def sections(*arguments):
    """By rank: its groups, and its events."""
    collscope("replay", *arguments, "--save=saved.jsonl")
    ranks = []
    for line in map(json.loads, Path("saved.jsonl").read_text().splitlines()[1:-1]):
        if "rank" in line:
            ranks.append(([], []))
        else:
            ranks[-1]["members" not in line].append(line)
    return ranks


def saved_notes():
    return json.loads(Path("saved.jsonl").read_text().splitlines()[0])["notes"]


def span(category, name, start, length, **args):
    return {
        "cat": category,
        "name": name,
        "pid": 1,
        "tid": 2,
        "ts": start,
        "dur": length,
        "args": args,
    }


def kineto(events, rank=0, name="trace.json"):
    info = {"rank": rank, "world_size": 4}
    Path(name).write_text(json.dumps({"traceEvents": events, "distributedInfo": info}, indent=1))
    return name


def nccl_kernel(collective, start, length, members="[0, 2]"):
    args = {"Collective name": collective, "In msg nelems": 100, "dtype": "BFloat16"}
    args |= {"Group size": 2, "Process Group Name": "1", "Process Group Ranks": members}
    return span("kernel", "ncclKernel", start, length, **args)


def nccl_line(name, count, comm="0xa [nranks=4]", root=0, process="n1:7:9 [0]"):
    return (
        f"{process} NCCL INFO {name}: opCount 1f sendbuff 0x1 recvbuff 0x2 count {count} "
        f"datatype 9 op 0 root {root} comm {comm} stream 0x3\n"
    )
