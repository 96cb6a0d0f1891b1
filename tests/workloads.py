"""Small workloads for tests."""

import json
from pathlib import Path

# Every kind of parallelism, on 8 ranks.
TINY_MODEL = "--set=layers=2,hidden=64,heads=8,ffn=64,vocabulary=256,sequence=32,tensor=2,expert=2"


def call(collective, size, gap_us=0, **more):
    return {
        "call": collective,
        "bytes": size,
        "datatype": "float32",
        "gap_ns": gap_us * 1000,
    } | more


def write_workload(events, ranks=2, name="work.jsonl"):
    """All ranks make the same calls, together."""
    lines = [{"workload_format": 1, "name": "test", "source": "written", "ranks": ranks}]
    for rank in range(ranks):
        lines += [{"rank": rank}, {"members": f"0:{ranks - 1}"}, *events]
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in [*lines, {"end": True}]))
    return name
