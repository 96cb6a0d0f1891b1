"""Reading traces, and generating workloads."""

import gzip
import json
import re
from pathlib import Path

import pytest

from programs import collscope, shared_data

AICB = """comm_type,comm_group,comm_group_size,msg_size,stage,_elapsed_time
CommType.all_gather,CommGroup.tp_group,None,4096,forward,0.5
CommType.all_reduce,CommGroup.tp_group,2,1024,forward,0.25
CommType.all_to_all,CommGroup.ep_group,None,2048,forward,1
CommType.reduce_scatter,CommGroup.dp_group,4,8192,step,2
CommType.epoch_end,None,None,0,,9
"""


def totals(*arguments):
    rows = json.loads(collscope("replay", *arguments, "--summary", "--json").stdout)
    return {(it["collective"], it["group"]): (it["ranks"], it["calls"], it["bytes"]) for it in rows}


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


def test_the_totals_of_real_traces():
    folder = shared_data("traces")
    for kind in ["implicit_sync", "long"]:
        assert totals(folder / f"llama70b_fsdp_8gpu_{kind}.csv") == {
            ("allgather", "0"): (8, 320, 552601616384),
            ("reduce_scatter", "0"): (8, 162, 564429651968),
            ("allreduce", "0"): (8, 6, 24),
        }
    assert totals(folder / "aicb_megatron_moe_a100.csv.gz") == {
        ("allgather", "dp"): (4, 12, 178171412576),
        ("allgather", "tp"): (2, 3840, 118153564160),
        ("reduce_scatter", "dp"): (4, 10, 356342824960),
        ("reduce_scatter", "tp"): (2, 1920, 107374182400),
        ("alltoall", "ep"): (None, 1280, 42949672960),
        ("alltoall", "tp"): (2, 1280, 10737418240),
        ("allreduce", "dp"): (4, 24, 112),
        ("allreduce", "tp"): (2, 120, 671580200),
        ("bcast", "tp"): (2, 41, 329784),
    }
    trace = folder / "kineto_ddp_2gpu_rank0.json.gz"
    assert totals(trace) == {("allreduce", "0"): (2, 15, 306684384), ("bcast", "0"): (2, 6, 638712)}
    rows = json.loads(collscope("replay", trace, "--summary", "--json").stdout)
    assert [round(row["traced_us"], 1) for row in rows] == [46762.2, 114.3]


def test_a_kernel_overlaps_what_it_overlapped_in_the_trace():
    compute = [span("kernel", "gemm", 0, 100), span("kernel", "gemm", 150, 50)]
    calls = [nccl_kernel("_allgather_base", 40, 110), nccl_kernel("allreduce", 210, 30)]
    repeat = span("cpu_op", "record_param_comms", 0, 1, **calls[0]["args"])
    ranks = sections(kineto([*calls, repeat, *compute, nccl_kernel("send", 300, 1)]))
    assert [groups[0]["members"] for groups, _ in ranks] == ["0:2:+2", "1:3:+2"] * 2
    assert [
        (it.get("call"), it.get("bytes"), it["gap_ns"], it.get("blocking")) for it in ranks[3][1]
    ] == [
        ("allgather", 400, 40_000, False),
        (None, None, 60_000, None),
        ("allreduce", 200, 60_000, None),
    ]


def test_the_ranks_traces_combine_if_they_agree():
    Path("job").mkdir()
    for rank in range(4):
        kineto(
            [nccl_kernel("allreduce", 9, 1, "[0, 3]" if rank in (0, 3) else "[1, 2]")],
            rank,
            f"job/{rank}.json",
        )
    assert [groups[0]["members"] for groups, _ in sections("job")] == [
        "0:3:+3",
        "1:2",
        "1:2",
        "0:3:+3",
    ]
    kineto([nccl_kernel("broadcast", 9, 1, "[0, 3]")], 3, "job/3.json")
    assert "is bcast on rank 3" in collscope("export", "job", "--format=goal", expect=2).stderr


def test_the_older_layout_needs_a_group_size():
    shape = {"Input Dims": [[8, 16]], "Input type": ["c10::Half"]}
    trace = kineto(
        [
            span("kernel", "ncclKernel_SendRecv", 50, 7, correlation=5),
            span("user_annotation", "nccl:_all_gather_base", 10, 9, **shape),
            span("cuda_runtime", "cudaLaunchKernel", 12, 1, correlation=5),
            span("user_annotation", "nccl:all_reduce", 30, 9, **shape),
        ]
    )
    assert (
        "add --group-size allgather=N" in collscope("replay", trace, "--summary", expect=2).stderr
    )
    assert totals(trace, "--group-size=2") == {("allgather", "allgather"): (2, 1, 512)}


def test_an_nccl_log_gives_one_process_s_calls():
    log = (
        "loading modules\nn1:7:7 [0] NCCL INFO comm 0xb rank 0 nranks 2 cudaDev 0 - Init COMPLETE\n"
    )
    log += nccl_line("AllGather", 10) + nccl_line("AllGather", 10, process="n1:8:8 [1]")
    log += "[2025-01-02 10:00:00] " + nccl_line("ReduceScatter", 10, comm="0xb")
    log += "".join(nccl_line(it, 5, root=peer) for peer in range(4) for it in ["Send", "Recv"])
    Path("log").write_text(log + nccl_line("Send", 5, root=1))
    assert totals("log") == {
        ("allgather", "comm1"): (4, 1, 80),
        ("alltoall", "comm1"): (4, 1, 40),
        ("reduce_scatter", "comm2"): (2, 1, 40),
    }
    assert "1 call of Send" in collscope("replay", "log", "--summary").stdout


def test_a_group_size_is_asked_for_and_never_guessed():
    Path("aicb.csv").write_text(AICB)
    assert "add --group-size ep=N" in collscope("replay", "aicb.csv", expect=2).stderr
    groups, _ = sections("aicb.csv", "--group-size=ep=2")[5]
    assert [(it["name"], it["members"]) for it in groups] == [
        ("tp", "4:5"),
        ("ep", "5:7:+2"),
        ("dp", "1:7:+2"),
    ]
    assert "do not divide" in collscope("replay", "aicb.csv", "--group-size=ep=3", expect=2).stderr


@pytest.mark.parametrize(
    "encode",
    [
        lambda it: it.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda it: it.encode("utf-16"),
        lambda it: gzip.compress(it.encode()),
    ],
)
def test_saved_forms_read_the_same(encode):
    Path("table").write_text("A title\n" + AICB)
    Path("log").write_text(nccl_line("AllReduce", 3))
    sections("log")
    for name in ["table", "log", "saved.jsonl", kineto([nccl_kernel("allreduce", 1, 1)])]:
        Path("other").write_bytes(encode(Path(name).read_text()))
        assert totals("other") == totals(name)


def test_a_truncated_file_is_named_with_its_place():
    Path("table").write_text(AICB)
    Path("log").write_text(nccl_line("AllReduce", 3) * 2)
    sections("log")
    Path("packed").write_bytes(gzip.compress(AICB.encode()))
    places = {
        "table": "line 6",
        "log": "line 2",
        "saved.jsonl": r"line \d+",
        "packed": r"after \d+ bytes",
    }
    for name, place in (
        places | {kineto([nccl_kernel("allreduce", 1, 1)]): r"line \d+, column"}
    ).items():
        Path(name).write_bytes(Path(name).read_bytes()[:-16])
        message = collscope("replay", name, "--summary", expect=2).stderr
        assert re.search(f"{name}.*{place}", message), message
        assert "cut short" in message


def test_generated_steps_move_what_the_models_hold():
    # Llama 2 7B has 6,738,415,616 weights; 4096 of them, its last norm, are not generated.
    weights = 2 * (6_738_415_616 - 4096)
    sharded = totals("llama-7b")
    assert sharded["allgather", "dp"] == (64, 68, 2 * weights)
    assert sharded["reduce_scatter", "dp"] == (64, 34, weights)
    assert totals("llama-7b", "--set=sharded=false", "--ranks=8") == {
        ("allreduce", "dp"): (8, 516, weights + 4)
    }
    activations = 2 * 4096 * 8192
    big = totals("llama-70b")
    assert big["allgather", "tp"] == (8, 8 * 81, 8 * 81 * activations)
    assert big["send", "pp"] == (2, 32, 32 * activations // 8)
    assert totals("moe-8x7b")["alltoall", "ep"] == (8, 256, 256 * 2 * 2 * 4096 * 4096)
    assert "(generated)" in collscope("replay", "moe-8x7b", "--summary").stdout
    for change, cause in [("pipeline=5", "does not divide"), ("layer=2", "layers")]:
        assert (
            cause in collscope("replay", "llama-7b", "--summary", "--set", change, expect=2).stderr
        )


def test_other_output_that_runs_into_an_nccl_line_loses_no_call():
    line = "{}:7:7 [0] NCCL INFO AllReduce: opCount 1 sendbuff 0x1 recvbuff 0x2 count 4 datatype 7 "
    line += "op 0 root 0 comm 0x5 [nranks=2] stream 0x9\n"
    hosts = ["Loading...n1", "n1", "loss=0.25n1", "n2"]
    Path("nccl.log").write_text("".join(map(line.format, hosts)))
    assert totals("nccl.log") == {("allreduce", "comm1"): (2, 3, 48)}
    assert "other processes': 1 call" in collscope("replay", "nccl.log", "--summary").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trace.json", "trace.json"], "a second trace of rank 0"),
        (["trace.json", "--ranks=8"], "has 4 ranks, and 8 are asked for"),
        (["t.csv", "--group-size=ep=2,dpp=4"], 'no group "dpp"; did you mean "dp"?'),
        (["t.csv", "--group-size=ep=2,tp=4"], "group tp has 2 ranks"),
    ],
)
def test_a_summary_refuses_what_contradicts_the_trace(arguments, message):
    kineto([nccl_kernel("allreduce", 0, 5)])
    Path("t.csv").write_text(AICB)
    assert message in collscope("replay", *arguments, "--summary", expect=2).stderr


def test_a_saved_workload_keeps_its_caveats_and_is_never_overwritten():
    Path("t.csv").write_text(AICB)
    command = ["replay", "t.csv", "--group-size=ep=2", "--save=saved.jsonl"]
    collscope(*command)
    assert "has no computation" in collscope("replay", "saved.jsonl", "--summary").stdout
    assert "never overwritten" in collscope(*command, expect=2).stderr
