"""MSCCL programs: verified, run on real MPI, and written."""

import json
import re
from pathlib import Path

import pytest

from programs import EIGHT, collscope, measure, shared_data, summary
from tunings import invent_times, read_table, run_tuned

pytestmark = pytest.mark.one_core


def step(kind, source="i0", target="i0", wait=(-1, -1), awaited=0):
    return (
        f'type="{kind}" srcbuf="{source[0]}" srcoff="{source[1:]}" dstbuf="{target[0]}" '
        f'dstoff="{target[1:]}" cnt="1" depid="{wait[0]}" deps="{wait[1]}" hasdep="{awaited}"'
    )


def program(blocks, name="p.xml", in_place=1):
    """An allreduce of one chunk, in which both ranks run the same (sends, receives, steps)."""
    text = f'<algo name="p" nchunksperloop="1" ngpus="2" coll="allreduce" inplace="{in_place}">\n'
    for rank in (0, 1):
        text += f'<gpu id="{rank}" s_chunks="1">\n'
        for number, (sends, receives, steps) in enumerate(blocks):
            peers = [1 - rank if it else -1 for it in (sends, receives)]
            text += f'<tb id="{number}" send="{peers[0]}" recv="{peers[1]}" chan="0">\n'
            text += "".join(f'<step s="{i}" {it}/>\n' for i, it in enumerate(steps)) + "</tb>\n"
        text += "</gpu>\n"
    Path(name).write_text(text + "</algo>\n")
    return name


EXCHANGE = [(1, 1, [step("s"), step("rrc")])]


def verify(file, expect=0):
    return json.loads(collscope("verify", f"--algorithms={file}", "--json", expect=expect).stdout)


def export(*flags, expect=0):
    return collscope("export", "--format=msccl", *flags, expect=expect)


def test_a_program_is_an_algorithm_like_any_other():
    names = f"--algorithms=default,{program(EXCHANGE)},p.xml@overlap"
    rows = measure(names, "--sizes=8,1M", "--in-place=false,true", "--phases", "--observe=false")
    assert {(row["algorithm"], row["ranks"], row["status"]) for row in rows} == {
        (name, 2, "ok") for name in ["default", "msccl/p", "msccl/p@overlap"]
    }
    assert "reduction" in Path("out/phases.csv").read_text()
    flags = ["--algorithms=p.xml", "--groups=0x1 1x1", "--sizes=1K", "--json"]
    assert json.loads(collscope("traffic", *flags).stdout)[0]["global_bytes"] == 2048


def test_a_tuning_carries_its_program_to_the_application():
    measure(f"--algorithms=default,{program(EXCHANGE)}", "--sizes=8,1M", "--observe=false")
    invent_times(lambda case: 900 if case["algorithm"] == "default" else 100)
    collscope("tune", "--from=out", "--out=.")
    Path("p.xml").unlink()
    assert [rule["algorithm"] for rule in read_table(".")["rules"]] == ["msccl/p"]
    assert "by msccl/p" in run_tuned("openmpi", 2, "types")


@pytest.mark.parametrize(
    ("blocks", "flaw"),
    [
        (
            [(1, 0, [step("s")]), (0, 1, [step("rrc")])],
            r"race: rank 0, tb 1, step 0 \(rrc\) writes i\[0\]",
        ),
        ([(1, 1, [step("rrc"), step("s")])], "deadlock: rank"),
        ([(1, 1, [step("s"), step("s"), step("rrc")])], r"rank 0, tb 0, step 1 \(s\) is unmatched"),
        ([(1, 1, [step("s"), step("r")])], r"step 1 \(r\) leaves o\[0\] wrong: it holds 1 input,"),
        ([(1, 1, [step("s", "s0"), step("rrc")])], r"reads s\[0\], which nothing has written"),
        ([(1, 1, [step("s", "i1"), step("rrc")])], r"reads i\[1\], and that buffer has 1 chunk"),
        ([(1, 0, [step("s")]), (0, 1, [step("rrc", wait=(0, 0))])], "lacks hasdep"),
        ([(0, 1, [step("s"), step("rrc")])], "has no peer"),
    ],
)
def test_flaws_are_named_with_their_rank_and_step(blocks, flaw):
    assert re.search(flaw, verify(program(blocks), expect=1)[0]["reason"])
    assert re.search(flaw, collscope("run", "--algorithms=p.xml", expect=2).stderr)


def test_steps_may_be_ordered_by_a_wait_or_by_messages_alone():
    waits = [(1, 0, [step("s", awaited=1)]), (0, 1, [step("rrc", wait=(0, 0))])]
    assert verify(program(waits))[0]["status"] == "proved"
    # Rank 0 overwrites its chunk only once rank 1 has answered it.
    Path("reply.xml").write_text(f"""
        <algo name="r" nchunksperloop="1" ngpus="2" coll="allreduce" inplace="1">
        <gpu id="0" s_chunks="0">
          <tb id="0" send="1" recv="-1" chan="0"><step s="0" {step("s")}/></tb>
          <tb id="1" send="-1" recv="1" chan="0"><step s="0" {step("r")}/></tb></gpu>
        <gpu id="1" s_chunks="0"><tb id="0" send="0" recv="0" chan="0"><step s="0" {step("rrcs")}/>
        </tb></gpu></algo>""")
    assert verify("reply.xml")[0]["status"] == "proved"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda it: it.replace('"rrc"', '"ra"'), r"p.xml:5: rank 0, tb 0, step 1: type: .*ra"),
        (
            lambda it: it.replace('ngpus="2"', 'ngpus="3"'),
            "p.xml:1: ngpus is 3, and the file describes 2",
        ),
        (lambda it: it[:300], r"p.xml:\d: the XML is cut short"),
        (
            lambda it: '<!DOCTYPE algo [<!ENTITY n "2">]>' + it.replace('"2"', '"&n;"'),
            "ngpus: .*&n;",
        ),
        (lambda it: it.replace('loop="1"', 'loop="16000000"'), "limit"),
    ],
)
def test_bad_files_are_named_with_their_place(change, message):
    Path(program(EXCHANGE)).write_text(change(Path("p.xml").read_text()))
    assert re.search(message, collscope("verify", "--algorithms=p.xml", expect=2).stderr)


def test_another_rank_count_is_refused():
    for command in ["run", "verify"]:
        done = collscope(command, f"--algorithms={program(EXCHANGE)}", "--ranks=4", expect=2)
        assert "p.xml: ngpus is 2" in done.stderr


def test_every_schedule_is_exported_comes_back_and_runs():
    listed = json.loads(collscope("list", "--algorithms=ref/*", "--json").stdout)
    schedules = [
        (it["collective"], it["algorithm"]) for it in listed if it["collective"] in EIGHT.split(",")
    ]
    for collective, name in schedules:
        flags = [f"--collectives={collective}", f"--algorithms={name}", "--sizes=256K"]
        dialect = "rccl" if collective in ("gather", "scatter", "reduce_scatter") else "msccl"
        export(
            *flags,
            "--ranks=6",
            "--roots=2",
            f"--dialect={dialect}",
            f"--out={collective}-{name[4:]}.xml",
        )
        if collective in ("allreduce", "allgather", "alltoall", "reduce_scatter"):
            assert 'inplace="1"' in export(*flags, "--ranks=8", "--in-place").stdout
    assert [row["status"] for row in verify("*.xml")] == ["proved"] * len(schedules)
    rows = measure("--algorithms=*.xml", "--sizes=18K")
    assert {row["status"] for row in rows} == {"ok", "skipped"}
    assert sum(row["status"] == "ok" for row in rows) == len(schedules)


def test_a_runtime_s_limit_is_named():
    flags = ["--algorithms=ref/ring", "--ranks=70", "--out=ring.xml"]
    assert (
        "steps in a thread block, and RCCL's limit is 64"
        in export(*flags, "--dialect=rccl", expect=2).stderr
    )
    assert not Path("ring.xml").exists()
    flags = ["--collectives=alltoall", "--algorithms=ref/pairwise"]
    assert 'nchannels="2"' in export(*flags, "--ranks=40").stdout
    assert (
        "thread blocks, and MSCCL's limit is 216" in export(*flags, "--ranks=128", expect=2).stderr
    )


def test_the_compiler_s_and_rccl_s_programs_verify_and_run():
    folder = shared_data("msccl")
    patterns = f"{folder}/*.xml,{folder}/rccl/*.xml"
    assert [row["status"] for row in verify(patterns)] == ["proved"] * 19
    measure(f"--algorithms={patterns}", "--sizes=128,512K", "--in-place=false,true")
    assert [row["status"] for row in summary()] == ["ok"] * 19 * 4
    race, operand = (row["reason"] for row in verify(f"{folder}/invalid/*.xml", expect=1))
    assert re.match(r"race: rank 0, tb \d, step 0 .* o\[\d\]", race)
    assert operand.startswith("rank 0, tb 0, step 0 (rrcs) reads s[0]")
