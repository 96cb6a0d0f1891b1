"""Importing the output of OMB, IMB and nccl-tests."""

import gzip
import json
import re
from pathlib import Path

import pytest

from peer_files import imb, imported, nccl, nccl_json, osu, read, times_of
from programs import collscope, shared_data

TIMES = {1024: 12.0, 2**20: 150.0, 2**24: 2000.0}
LOGS = {"osu": osu(TIMES), "imb": imb(TIMES), "nccl": nccl(TIMES)}


@pytest.mark.parametrize(
    ("text", "collective", "blocks", "statistic"),
    [
        (osu(TIMES), "allgather", 4, "mean over ranks"),
        (osu(TIMES, "All-to-All Personalized Exchange"), "alltoall", 4, "mean over ranks"),
        (osu(TIMES, "Reduce_scatter", "MPI_INT"), "reduce_scatter", 1, "mean over ranks"),
        (osu(TIMES, "Broadcast"), "bcast", 1, "mean over ranks"),
        (imb(TIMES), "reduce_scatter", 4, "maximum over ranks"),
        (imb(TIMES).replace("2021.11", "2018"), "reduce_scatter", 1, "maximum over ranks"),
        (imb(TIMES, "Allreduce"), "allreduce", 1, "maximum over ranks"),
        *[(nccl(TIMES, year), "allreduce", 1, "back-to-back") for year in (2017, 2019, 2023, 2025)],
        (nccl_json(TIMES), "allreduce", 1, "back-to-back"),
    ],
    ids=range(12),
)
def test_sizes_get_our_meaning_and_no_interval_is_invented(text, collective, blocks, statistic):
    rows, warnings = read(text, "--ranks=4")
    assert times_of(rows) == {size * blocks: us for size, us in TIMES.items()}
    assert not warnings
    for row in rows:
        ours = "nccl/default" if row["memory"] == "device" else "default"
        assert (row["collective"], row["algorithm"], row["ranks"]) == (collective, ours, 4)
        assert statistic in row["statistic"]
        assert (row["ci_low_us"], row["p99_us"], row["launches"]) == (None, None, 1)
    assert "hush" not in "".join(path.read_text() for path in Path().glob("out*/**/*.json"))


@pytest.mark.parametrize("tool", LOGS)
def test_a_log_reads_the_same_however_it_was_saved(tool):
    text = LOGS[tool]
    lines = text.splitlines(keepends=True)
    clean, _ = read(text, "--ranks=4")
    for variant in [
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.encode("utf-16"),
        gzip.compress(text.encode()),
        "Results of 3 May\n" + text.rstrip("\n"),
        "".join(f" 0: {line}12: Loading module gcc/12\n" for line in lines),
        "".join(f"[1,0]<stdout>:{line}" for line in lines),
        "".join(f"2030-01-02T03:04:{i:02}.5Z [pod/x-7/main] {it}" for i, it in enumerate(lines)),
        "".join(f"{i + 8:6}\t{line}" for i, line in enumerate(lines)),
        "".join(f"[{9.5 + i:7.3f}] node-1.cluster: {line}" for i, line in enumerate(lines)),
        "".join(f"> {line}" for line in ["```\n", *lines, "```\n"]),
        "".join(f"    {line}\n" for line in lines),
        "".join(json.dumps({"log": line, "stream": "stdout"}) + "\n" for line in lines),
        text.replace(" ", "\u00a0").replace("#", "\\#").replace("_", "\\_"),
        re.sub(r"(?m)^#+", "", re.sub(" +", " ", text)).rstrip(),
        "".join(f"\x1b[32m{line}7gpu0:77:78 [0] NCCL INFO 4 coll channels\n" for line in lines),
    ]:
        assert read(variant, "--ranks=4") == (clean, "")


def test_nccls_messages_are_taken_out_of_rows_and_give_its_settings():
    text = (
        "7gpu0:77:77 [0] NCCL INFO NCCL_ALGO set by environment to Tree\nNCCL version 2.18.1+cuda\n"
    )
    text += nccl(TIMES).replace("-1", "-17gpu0:77:78 [0] NCCL INFO Connected all rings\n")
    rows, warnings = read(text)
    assert (times_of(rows), warnings) == (TIMES, "")
    assert {(row["library"], row["settings"], row["nodes"], row["memory"]) for row in rows} == {
        ("NCCL 2.18.1", "NCCL_ALGO=Tree", 2, "device")
    }


@pytest.mark.parametrize("text", [*LOGS.values(), nccl_json(TIMES)], ids=[*LOGS, "json"])
def test_a_truncated_log_gives_its_complete_rows_and_a_warning(text):
    last = text.rindex(str(2**24))
    end = text.find("\n", last)
    for cut in (last + 3, last + 27, end - 1 if end > 0 else last + 100):
        rows, warnings = read(text[:cut], "--ranks=4")
        assert list(times_of(rows).values()) == [12, 150]
        assert "truncated" in warnings


def test_what_a_file_does_not_say_is_asked_for_and_nothing_is_written():
    assert "--ranks" in read(osu(TIMES), expect=2)[1]
    assert "--collectives" in read(nccl({8: 10}, 2019), expect=2)[1]
    assert "notes.txt has no table" in read("1 2 3\n", name="notes.txt", expect=2)[1]
    assert "PingPing" in read(imb(TIMES, "PingPing"), expect=2)[1]
    assert "2 values for 1 path" in read(osu(TIMES), "--ranks=2,4", expect=2)[1]
    assert not list(Path().glob("out*"))
    assert (
        read(nccl({8: 10}, 2019), name="reduce_scatter.log")[0][0]["collective"] == "reduce_scatter"
    )


def test_the_tests_of_one_nccl_log_do_not_run_into_each_other():
    allreduce = nccl(TIMES, 2023)
    died = "# nThread 1\n#  Rank  7 Pid 1 on  other device 0 [0x07] GPU\n"
    bcast = nccl({8: 10}, 2023).replace("sum      -1", "none      0")
    graphs = allreduce.replace("iters: 20", "iters: 20 agg iters: 1 graph: 5")
    rows, warnings = read(died + allreduce + graphs + bcast, "--collectives=bcast")
    assert "1 test of nccl-tests began" in warnings
    assert {
        (row["collective"], row["ranks"], row["settings"], row["launches"]) for row in rows
    } == {
        ("allreduce", 4, "", 1),
        ("allreduce", 4, "graph=5", 1),
        ("bcast", 4, "", 1),
    }
    assert "cannot be of gather" in read(nccl({8: 10}, 2023), "--collectives=gather", expect=2)[1]


def test_8_bit_floats_are_read_by_nccl_tests_names():
    (row, _), _ = read(nccl({64: 10}).replace("16     float", "64    f8e5m2"))
    assert (row["datatype"], row["count"]) == ("float8_e5m2", 64)


def test_repeated_runs_are_launches_and_copies_are_not():
    for name, factor in (("default", 2), ("ring", 1)):
        tables = [osu({size: factor * (us + i) for size, us in TIMES.items()}) for i in range(6)]
        Path(name).write_text("".join([*tables, tables[0]]))
    rows, warnings = imported(
        "default", "ring", "--ranks=2", "--algorithms=,ring", "--statistic=max"
    )
    assert "copy" in warnings
    ring = rows[1]
    assert (ring["launches"], ring["ci_low_us"], ring["ci_high_us"]) == (6, 24, 34)
    assert (ring["speedup"], ring["verdict"]) == (2, "faster")
    assert "imported" in collscope("resume", "out", expect=2).stderr


def test_a_result_that_the_tool_rejected_is_never_ranked():
    rows, _ = read(nccl(TIMES, wrong=3), expect=1)
    assert {(row["status"], row["median_us"]) for row in rows} == {("wrong", None)}


def test_real_output_of_omb_and_imb():
    paths = sorted(shared_data("peer-output").glob("*.txt"))
    assert paths
    for path in paths:
        rows, warnings = imported(path, "--ranks=4", out=path.stem)
        lines = [line.split() for line in path.read_text().splitlines() if re.match(r" *\d", line)]
        column = 3 if path.name.startswith("imb") else 1
        assert sorted((row["block_bytes"], row["median_us"]) for row in rows) == sorted(
            (int(cells[0]), float(cells[column])) for cells in lines
        )
        assert not warnings
