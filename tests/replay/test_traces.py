"""Reading traces, and generating workloads."""

import gzip
import json
import re
from pathlib import Path

import pytest

from programs import collscope, shared_data
from trace_files import (
    AICB,
    kineto,
    nccl_kernel,
    nccl_line,
    refusal,
    sections,
    span,
    summary,
    totals,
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


def test_a_gzip_file_with_a_wrong_checksum_is_refused():
    packed = gzip.compress(AICB.encode(), compresslevel=0)
    digit = re.search(rb"\d{4}", packed).start()
    Path("packed").write_bytes(packed[:digit] + bytes([packed[digit] ^ 1]) + packed[digit + 1 :])
    done = collscope("replay", "packed", "--summary", expect=2)
    assert "packed is damaged: its checksum is wrong" in done.stderr


def test_a_truncated_file_is_named_with_its_place():
    Path("table").write_text(AICB)
    Path("log").write_text(nccl_line("AllReduce", 3) * 2)
    sections("log")
    Path("packed").write_bytes(gzip.compress(AICB.encode()))
    places = {
        "table": "line 6",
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


def test_a_table_accounts_for_every_row():
    rows = ["CommType.isend,CommGroup.pp_group,2,64,forward,1", "CommType.shuffle,,2,8,forward,1"]
    rows += ['CommType.all_reduce,CommGroup.tp_group,2,8,"forward,1', AICB.splitlines()[1] + '",1']
    Path("t.csv").write_text(AICB + "\n".join(rows))
    sums, _, notes = summary("t.csv")
    assert sums["send", "pp"] == (None, 1, 64)
    assert "Used 6 of 9 rows" in notes
    assert 'no operation "shuffle" (line 8 of t.csv)' in notes
    assert "1 row: not understood" in notes


def test_the_tables_of_a_pipeline_s_stages_are_not_pooled():
    Path("one.csv").write_text(AICB)
    Path("t.csv").write_text(f"[ pp_stage0: [rank0, rank1]]\n{AICB}[ pp_stage1: [rank2]]\n{AICB}")
    sums, _, notes = summary("t.csv")
    assert sums == totals("one.csv")
    assert "6 rows: only the first table is read" in notes


def test_a_table_s_sizes_are_confirmed_by_its_other_columns():
    header = "Collective name,dtype,In msg nelems,Group size,Full msg size (MB),count\n"
    Path("t.csv").write_text(header + "_allgather_base,Float,262144,4,4.0,3\n")
    assert totals("t.csv") == {("allgather", "of_4"): (4, 3, 12 << 20)}
    Path("t.csv").write_text(header.replace(" ", "_") + "_allgather_base,Float,262144,4,4.0,3\n```")
    assert totals("t.csv") == {("allgather", "of_4"): (4, 3, 12 << 20)}
    Path("t.csv").write_text(header + "_allgather_base,Half,262144,4,4.0,3\n")
    assert "line 2: full msg size (mb) is 4.0" in refusal("t.csv")
    Path("t.csv").write_text(header + "_allgather_base,Float,262,144,4,4.0,3\n")
    assert "line 2: the row has 7 cells" in refusal("t.csv")
    rows = "comm_type,comm_group,msg_size,_elapsed_time,algbw\n"
    Path("t.csv").write_text(rows + "all_reduce,dp,2000000,1,2.0\nall_reduce,dp,2000,1,2.0\n")
    assert "1 row: algbw is not msg_size over the time (line 3" in summary("t.csv")[2]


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


def test_aicb_s_times_are_found_under_a_retyped_header():
    header = "Comm Type,Comm Group,Comm Group Size,Msg Size,stage,Elapsed Time\n"
    Path("t.csv").write_text(header + "all_reduce,tp_group,2,1024,forward,0.25\n")
    (row,) = json.loads(collscope("replay", "t.csv", "--summary", "--json").stdout)
    assert row["traced_us"] == 250
