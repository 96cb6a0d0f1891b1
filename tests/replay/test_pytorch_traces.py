"""Reading PyTorch's profiler and execution traces and its flight recorder, and Chakra's traces."""

import gzip
import json
import pickle
import shutil
from pathlib import Path

import pytest

from programs import collscope
from trace_files import kineto, nccl_kernel, refusal, saved_notes, sections, span, summary, totals

CASES = Path(__file__).parent / "cases"
GLOO = Path(__file__).parent / "gloo"
# The calls of gloo/make_traces.py. Gloo runs its reduce_scatter as an allreduce.
GLOO_CALLS = [
    ("allreduce", 4096, 0),
    ("bcast", 800, 1),
    ("allgather", 160, 0),
    ("allgather", 320, 0),
    ("allreduce", 480, 0),
    ("alltoall", 128, 0),
    ("reduce", 56, 2),
    ("gather", 80, 0),
    ("scatter", 96, 3),
    ("barrier", 0, 0),
]


def calls_by_rank(*arguments):
    return [
        [(it["call"], it["bytes"], it.get("root", 0)) for it in events if "call" in it]
        for _, events in sections(*arguments)
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("execution_trace.json", {("allreduce", "allreduce"): (None, 1, 4096)}),
        ("gloo_cpu.json", {("allreduce", "allreduce"): (None, 1, 4096)}),
        ("cpu_only_nccl.json", {("alltoall", "alltoall"): (None, 1, 4096)}),
        ("flight_recorder.pkl", {("allreduce", "0"): (4, 1, 4096)}),
    ],
)
def test_a_trace_without_kernels(name, expected):
    sums, times, notes = summary(CASES / name)
    assert sums == expected
    assert times == [20 if name == "gloo_cpu.json" else None]
    assert "Used 1 of 1 " in notes.splitlines()[-1]


def test_kernels_on_symmetric_memory_are_listed_without_a_size():
    sums, times, notes = summary(CASES / "symmetric_memory.json")
    assert sums == {("allgather", "1"): (4, 1, 2048), ("allreduce", "symm_mem"): (None, 3, None)}
    assert times == [10, 300]
    assert "3 communication events: calls without a size" in notes


def test_a_kernel_on_symmetric_memory_has_the_size_of_its_operator():
    shape = {"Input Dims": [[512], [], []], "Input type": ["c10::BFloat16", "", ""]}
    events = [
        span("cpu_op", "symm_mem::two_shot_all_reduce_", 10, 9, **shape),
        span("cuda_runtime", "cudaLaunchKernel", 12, 1, correlation=5),
        span("kernel", "void two_shot_all_reduce_kernel_inplace<Half>()", 50, 7, correlation=5),
        span("kernel", "triton_poi_fused_all_gather_into_tensor_0", 60, 7, correlation=6),
    ]
    sums, times, notes = summary(kineto(events))
    assert (sums, times) == ({("allreduce", "symm_mem"): (None, 1, 1024)}, [7])
    assert "count as computation (event 4 of trace.json)" in notes


def test_a_kernel_that_no_call_launched_is_named_with_its_time():
    sums, times, notes = summary(CASES / "kernel_without_launch.json")
    assert (sums, times) == ({("allreduce", "allreduce"): (None, 1, 4096)}, [40])
    assert "1 NCCL kernel (500 us)" in notes
    assert "Used 2 of 3 communication events" in notes


def test_the_records_of_one_call_make_one_call():
    kernel = nccl_kernel("broadcast", 50, 7)
    root = {"Input Dims": [[[100]], [], []], "Input type": ["TensorList", "", "Scalar"]}
    events = [
        span("cpu_op", "c10d::broadcast_", 10, 9, **root, **{"Concrete Inputs": ["", "", "1"]}),
        span("cpu_op", "record_param_comms", 11, 7, **kernel["args"]),
        span("user_annotation", "nccl:broadcast", 12, 5),
        span("cuda_runtime", "cudaLaunchKernel", 13, 1, correlation=5),
        span("cpu_op", "record_param_comms", 19, 1, **{"Collective name": "wait"}),
    ]
    kernel["args"]["correlation"] = 5
    assert calls_by_rank(kineto([kernel, *events]))[0] == [("bcast", 200, 1)]
    assert saved_notes()[-2] == "Used 4 of 5 communication events"


def test_sizes_that_contradict_the_group_are_not_used():
    kernel = nccl_kernel("_allgather_base", 0, 5)
    kernel["args"]["Out msg nelems"] = 300
    assert "input and output do not fit the size of the group" in refusal(kineto([kernel]))


def test_a_refusal_says_only_what_is_so():
    assert "nothing in it has the name of" in refusal(kineto([span("kernel", "gemm", 0, 1)]))
    message = refusal(kineto([span("user_annotation", "my_all_reduce", 0, 1)]))
    assert "none of its communication could be read" in message
    assert '"my_all_reduce"' in message


@pytest.mark.parametrize("pattern", ["profile_?.json", "execution_0.json", "dump_?", "recorder_*"])
def test_real_gloo_traces_give_the_program_s_calls(pattern):
    has_roots = pattern.startswith(("profile", "execution"))
    expected = [(name, size, root if has_roots else 0) for name, size, root in GLOO_CALLS]
    assert calls_by_rank(*GLOO.glob(pattern)) == 4 * [expected]
    assert not [note for note in saved_notes() if "not understood" in note]


def test_the_first_schema_of_execution_traces():
    def node(number, name, parent, *inputs):
        values, shapes, types = zip(*inputs, strict=True)
        own = {"inputs": values, "input_shapes": shapes, "input_types": types}
        return {"id": number, "name": name, "parent": parent} | own

    tensor = ([1, 1, 0, 12, 2, "cuda:0"], [3, 4], "Tensor(c10::Half)")
    numbers = [(number, [], "Int") for number in (7, 94594108284448, 0)]
    splits = 2 * [([4, 4, 4], [[], [], []], "GenericList[Int,Int,Int]")]
    nodes = [
        node(4, "nccl:all_to_all", 3, tensor),
        node(3, "record_param_comms", 1, tensor, *numbers, ("all_to_allv", [], "String"), *splits),
    ]
    Path("et.json").write_text(json.dumps({"schema": "1.0.1", "nodes": nodes}))
    assert totals("et.json") == {("alltoall", "pg1"): (3, 1, 24)}


def test_rings_that_have_wrapped_give_the_calls_that_all_ranks_hold():
    for rank in range(4):
        dump = pickle.loads((GLOO / f"dump_{rank}").read_bytes())
        dump["entries"] = dump["entries"][rank : rank + 5]
        Path(f"dump_{rank}").write_bytes(pickle.dumps(dump, protocol=2 + rank))
    assert calls_by_rank(*Path().glob("dump_?")) == 4 * [GLOO_CALLS[3:5]]
    notes = saved_notes()
    assert any("ring has wrapped" in note for note in notes)
    assert notes[-1].startswith("Left out 12 records: another rank's dump lacks the call")


def test_nothing_in_a_pickle_is_run():
    class Touch:
        def __reduce__(self):
            return open, ("touched", "w")

    Path("dump").write_bytes(pickle.dumps({"entries": [Touch()]}))
    assert "names or calls a Python object" in refusal("dump")
    assert not Path("touched").exists()


@pytest.mark.parametrize("kind", ["gztar", "xztar", "zip"])
def test_an_archive_reads_as_its_folder(kind):
    Path("job/deep").mkdir(parents=True)
    Path("job/README").write_text("Four ranks.\n")
    for trace in GLOO.glob("profile_?.json"):
        Path(f"job/deep/{trace.name}.gz").write_bytes(gzip.compress(trace.read_bytes()))
    archive = Path(shutil.make_archive("packed", kind, "job"))
    sums, _, notes = summary(archive)
    assert sums == totals("job")
    assert (sums["send", "0"], sums["receive", "0"]) == ((4, 1, 36), (4, 1, 36))
    assert "Used 4 of 5 files" in notes
    archive.write_bytes(archive.read_bytes()[:2000])
    assert "cut short or damaged" in refusal(archive)


def test_ranks_that_are_not_replayed_are_in_the_account():
    assert calls_by_rank(*GLOO.glob("profile_[12].json")) == 4 * [GLOO_CALLS]
    assert "since not every rank's trace was given (first at profile_2.json)" in saved_notes()[-1]
    assert "give the files of one kind" in refusal(GLOO / "profile_0.json", GLOO / "dump_1")


def test_tune_gives_the_account():
    done = collscope("tune", "--workload", GLOO / "dump_0", "--libraries=no", "--out=t", expect=2)
    assert "Used 10 of 10 records" in done.stderr


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(8 * number) + varint(value)
    return varint(8 * number + 2) + varint(len(value)) + value


def chakra_trace(*nodes):
    """Each node is its type, its duration and its attributes."""
    messages = [field(1, b"0.0.4")]
    for kind, duration, attributes in nodes:
        listed = [field(1, key.encode()) + field(9, value) for key, value in attributes.items()]
        messages.append(
            field(3, kind) + field(7, duration) + b"".join(field(10, a) for a in listed)
        )
    return b"".join(varint(len(message)) + message for message in messages)


def test_chakra_s_traces():
    trace = chakra_trace(
        (4, 30, {}),
        (7, 9, {"is_cpu_op": 1}),
        (5, 1, {"comm_size": 64}),
        (7, 5, {"comm_type": 2, "comm_size": 1024}),
        (7, 5, {"comm_type": 99, "comm_size": 8}),
    )
    for rank in range(2):
        Path(f"chakra.{rank}.et").write_bytes(trace)
    message = refusal("chakra.0.et")
    if "built without protozero" in message:
        pytest.skip("collscope was built without protozero")
    assert "add --group-size allgather=N" in message
    _, (call,) = sections("chakra.0.et", "chakra.1.et", "--group-size=2")[1]
    assert (call["bytes"], call["gap_ns"], call["time_ns"]) == (2048, 30_000, 5000)
    assert "Used 2 of 8 communication nodes" in saved_notes()
    Path("cut.et").write_bytes(trace[:-3])
    assert "node 5: the trace is cut short" in refusal("cut.et")
