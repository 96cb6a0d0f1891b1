"""Reading the logs of NCCL and RCCL, as people keep them."""

import json
from pathlib import Path

import pytest

from programs import collscope
from trace_files import nccl_line, refusal, summary, totals

CASES = Path(__file__).parent / "cases"


def read(text, *flags):
    Path("log").write_text(text)
    return summary("log", *flags)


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
        ("send", "comm1"): (4, 1, 10),
    }
    assert collscope("replay", "log", "--summary").stdout.splitlines()[-3:] == [
        "Used 10 of 12 logged calls.",
        "Left out 1 logged call: the line names another process (line 4 of log).",
        "Left out 1 logged call: sends and receives are listed by --summary, and not replayed "
        "(line 14 of log).",
    ]


def test_other_output_that_runs_into_an_nccl_line_loses_no_call():
    line = "{}:7:7 [0] NCCL INFO AllReduce: opCount 1 sendbuff 0x1 recvbuff 0x2 count 4 datatype 7 "
    line += "op 0 root 0 comm 0x5 [nranks=2] stream 0x9\n"
    hosts = ["Loading...n1", "n1", "loss=0.25n1", "n2"]
    Path("nccl.log").write_text("".join(map(line.format, hosts)))
    assert totals("nccl.log") == {("allreduce", "comm1"): (2, 3, 48)}
    assert (
        "1 logged call: the line names another process"
        in collscope("replay", "nccl.log", "--summary").stdout
    )


def test_the_gpus_of_one_process_are_ranks_of_one_group():
    sums, _, notes = summary(CASES / "one_process_two_gpus.log")
    assert sums == {("allreduce", "comm1"): (2, 5, 20480)}
    assert "5 logged calls: the call is another rank's" in notes


def test_without_init_the_gpus_of_one_process_are_told_apart_or_asked_for():
    def calls(second_device):
        first = nccl_line("AllReduce", 8, "0xa [nranks=2]")
        return 3 * (first + nccl_line("AllReduce", 8, "0xb [nranks=2]", 0, second_device))

    one_group = {("allreduce", "comm1"): (2, 3, 48)}
    assert read(calls("n1:7:10 [1]"))[0] == one_group
    assert read(calls("n1:7:9 [0]"), "--gpus-per-process=2")[0] == one_group
    assert len(totals("log", "--gpus-per-process=1")) == 2
    assert "line 2: 2 communicators" in refusal("log")


def test_sends_and_receives_are_listed_and_not_replayed():
    log = CASES / "sends_only.log"
    assert totals(log) == {("send", "comm1"): (2, 1, 4096), ("receive", "comm1"): (2, 1, 4096)}
    message = collscope("replay", log, expect=2).stderr
    assert "none of its communication can be replayed" in message
    assert "left out 2 logged calls: sends and receives" in message


def test_a_send_to_every_rank_is_no_alltoall_without_the_receives():
    sends = "".join(nccl_line("Send", 5, root=peer) for peer in range(4))
    assert ("alltoall", "comm1") not in read(sends + nccl_line("Recv", 5))[0]


@pytest.mark.parametrize("kept", ["1:7:9 [0]", ":7:9 [0]", "9 [0]", "[0]"])
def test_a_torn_first_line_goes_to_its_own_process(kept):
    own = nccl_line("AllReduce", 1, process="n1:7:9 [0]")
    other = nccl_line("AllReduce", 50, "0xb [nranks=4]", process="n2:8:9 [0]")
    sums, _, notes = read(nccl_line("AllReduce", 1, process=kept) + 3 * (other + own))
    assert sums == {("allreduce", "comm1"): (4, 4, 8)}
    assert "process n1:7" in notes


def test_a_torn_line_that_fits_two_processes_is_given_to_neither():
    lines = [nccl_line("AllReduce", 1, process=f"{host}:7:9 [0]") for host in ["1", "a1", "b1"]]
    sums, _, notes = read(lines[0] + 3 * (lines[1] + lines[2]))
    assert sums == {("allreduce", "comm1"): (4, 3, 6)}
    assert "its process is unknown (line 1 of log)" in notes


def test_hosts_whose_names_end_alike_stay_apart():
    lines = [nccl_line("AllReduce", 1, process=f"{host}:7:9 [0]") for host in ["gpu1", "biggpu1"]]
    assert read("".join(3 * lines))[0] == {("allreduce", "comm1"): (4, 3, 6)}


def test_the_parts_of_torn_lines_make_no_call():
    line = nccl_line("AllReduce", 1024)
    head, tail = line[: line.index("24 datatype")], line[line.index("sendbuff") :]
    sums, _, notes = read(tail + line[:-1] + line + head + line + head)
    assert sums == {("allreduce", "comm1"): (4, 3, 3 * 2048)}
    assert "3 logged calls: the line is cut short" in notes


def test_any_prefix_is_skipped():
    line = nccl_line("AllGather", 10).rstrip()
    forms = [
        "[pod/job-0/main] {}",
        "n1: {}",
        "[default0]:{}",
        "[1,0]<stdout>:{}",
        " 0: {}",
        "2025-01-02T10:00:00.123Z stdout F {}",
        "\x1b[36m(Worker pid=7)\x1b[0m {}",
        "> \t{}\r",
    ]
    lines = [json.dumps({"log": line + "\n"}), line.replace(" ", "\xa0")]
    lines += [form.format(line) for form in forms]
    sums, _, notes = read("\n".join(lines))
    assert sums == {("allgather", "comm1"): (4, 10, 800)}
    assert "Used 10 of 10" in notes


def test_rccl_s_own_fields_and_names():
    names = ["mscclFuncAllReduce", "AllToAllPivot", "mscclFuncAllToAllv", "Signal"]
    log = "".join(nccl_line(name, 10) for name in names).replace(" count", " acc (nil) count")
    sums, _, notes = read(log.replace("\n", " task 0 globalrank 0\n") + nccl_line("AllToAll", 10))
    assert sums["allreduce", "comm1"] == (4, 1, 20)
    assert "Used 3 of 5" in notes
    assert "1 logged call: calls without a size" in notes
    assert 'no operation "Signal"' in notes


def test_a_log_without_calls_names_the_setting():
    Path("log").write_text("n1:7:9 [0] NCCL INFO AllReduce: 4096 Bytes -> Algo 1 proto 2\n")
    assert "NCCL_DEBUG_SUBSYS=COLL" in refusal("log")
