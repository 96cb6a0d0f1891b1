"""Logs that are easily misread, and the account that each import ends with."""

import json
import re
from pathlib import Path
from random import Random

import pytest

from peer_files import imb, imported, nccl, osu, read, times_of
from programs import collscope

CASES = Path(__file__).with_name("cases")
TIMES = {1024: 12.0, 2**20: 150.0, 2**24: 2000.0}
SLOWER = {size: 2 * us for size, us in TIMES.items()}


def first_size(rows, *columns):
    least = min(row["bytes"] for row in rows)
    chosen = [row for row in rows if row["bytes"] == least and not row["in_place"]]
    return {tuple(row[column] for column in columns) for row in chosen}


def without_ranks(text):
    return re.sub(r".*(Rank|nThread|starting).*\n", "", text)


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        ("elided_ranks", ["ranks"], {(32, 100), (64, 200)}),
        (
            "command_line_variables",
            ["settings"],
            {("NCCL_PROTO=Simple", 100), ("NCCL_PROTO=LL", 300)},
        ),
        ("pasted_rows", ["launches"], {(1, 100)}),
        ("imb_ext_modes", ["settings"], {("mode=aggregate", 3), ("mode=non-aggregate", 601)}),
        ("rccl_version", ["library", "source"], {("RCCL 2.25.1", "rccl-tests", 100)}),
        ("prefix_kubectl", ["collective", "ranks", "nodes"], {("allreduce", 2, 2, 100)}),
        ("prefix_torchrun", ["collective", "ranks", "nodes"], {("allreduce", 2, 2, 100)}),
        ("osu_iallreduce", ["mode", "overlapped_us", "overlap"], {("nonblocking", 9, 0.4, 5)}),
    ],
)
def test_each_case_gives_its_right_value(name, columns, expected):
    rows, _ = imported(CASES / f"{name}.txt", *(["--ranks=2"] if "osu" in name else []))
    assert first_size(rows, *columns, "median_us") == expected


def test_a_single_launch_that_is_seven_times_slower_does_not_pass():
    imported(CASES / "estimate_times.txt", out="before")
    imported(CASES / "single_launch_slow.txt", out="after")
    text = collscope("compare", "before", "after", expect=4).stdout
    assert "cannot judge" in text
    assert "7.0x slower" in text


def test_the_account_comes_last_and_stays_with_the_run():
    done = collscope("import", CASES / "pasted_rows.txt", "--out=out")
    used, left_out = done.stderr.splitlines()[-2:]
    assert "used 2 of 4 rows" in used
    assert re.search(r"left out 2 rows: .*another run's.*pasted_rows.txt:16", left_out)
    assert "another run's" in Path("out/account.txt").read_text()
    assert "used 2 of 4 rows" in collscope("show", "out").stdout
    assert "used 2 of 2 rows" in collscope("import", CASES / "rccl_version.txt", "--out=2").stderr


@pytest.mark.parametrize("tool", [osu, imb, nccl])
def test_however_lines_are_lost_or_spoilt_each_row_is_right_or_counted(tool):
    random = Random(1)
    sizes = {2**power: 100.0 + power for power in range(18, 26)}
    lines = tool(sizes, **({} if tool is nccl else {"name": "Allreduce"})).splitlines()
    is_row = re.compile(r" *\d{6}").match
    losses = 0
    for _ in range(12):
        kept = [line for line in lines if is_row(line) or random.random() < 0.75]
        at = random.choice([i for i, line in enumerate(kept) if is_row(line)])
        kept[at] += random.choice(["", " 7", "x", "\nstray text"])
        flags = ["--ranks=4", "--collectives=allreduce"]
        rows, message = read("\n".join([*kept, ""]), *flags, expect=None)
        assert times_of(rows).items() <= sizes.items()
        assert {row["ranks"] for row in rows} <= {4}
        if len(times_of(rows)) < len(sizes) and "has no table" not in message:
            assert f"used {len(times_of(rows))} of {len(sizes)} rows" in message
            losses += 1
    assert losses > 0


def test_the_bandwidths_give_the_ranks_and_overrule_a_stale_list():
    bare = without_ranks(nccl(TIMES))
    rows, warnings = read(bare, "--ranks=8")
    assert first_size(rows, "collective", "ranks") == {("allreduce", 4)}
    assert "alone fits its figures" in warnings
    two_listed = re.sub(r".*Rank  [23].*\n", "", nccl(TIMES))
    assert first_size(read(two_listed)[0], "ranks", "nodes") == {(4, None)}
    only_rows = re.sub(r"#.*\n", "", bare)
    assert times_of(read(only_rows)[0]) == TIMES


def test_ranks_that_the_figures_leave_open_are_asked_for_with_the_line():
    vague = "text\n" + without_ranks(nccl({8: 10}, 2023)).replace("#", "$ all_reduce_perf\n#", 1)
    assert re.search(r"log.txt:3 does not say how many ranks.*--ranks", read(vague, expect=2)[1])
    assert first_size(read(vague, "--ranks=64")[0], "ranks") == {(64,)}
    started = vague.replace("$ all_reduce_perf", "$ mpirun -np 3 \\\n  all_reduce_perf -g 8")
    assert first_size(read(started)[0], "ranks") == {(24,)}


def test_a_row_that_contradicts_itself_is_left_out():
    for text, cause in [
        (nccl(TIMES).replace("150.000", "750.000"), "bandwidth does not agree"),
        (osu(TIMES, "Reduce").replace("150.00", "750.00"), "mean is not between"),
        (imb(TIMES, "Reduce").replace("150.00", " 15.00"), "mean is not between"),
    ]:
        rows, warnings = read(text, "--ranks=4")
        assert times_of(rows) == {1024: 12, 2**24: 2000}
        assert cause in warnings


def test_the_count_of_a_block_tells_the_collective_and_the_ranks():
    header = "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
    for op, check, collective in [
        ("none", "0", "allgather"),
        ("none", "N/A", "alltoall"),
        ("sum", "0", "reduce_scatter"),
    ]:
        row = f"4608 16 float {op} -1 90.00 0.05 0.05 0 90.00 0.05 0.05 {check}\n"
        assert first_size(read(header + row)[0], "collective", "ranks") == {(collective, 72)}


def test_a_lone_group_of_columns_is_in_place_only_where_the_log_says_so():
    table = "# size count type redop root time algbw busbw #wrong\n"
    table += "1048576 262144 float sum -1 100.00 10.49 15.73 0\n"
    rows, _ = read("# Collective test starting: all_reduce_perf\n#     in-place\n" + table)
    assert [(row["in_place"], row["ranks"]) for row in rows] == [(True, 4)]
    assert "whether that is in place" in read(table, expect=2)[1]


def test_the_interleaved_tables_of_two_hosts_are_sorted_out():
    pairs = zip(nccl(TIMES).splitlines(), nccl(SLOWER).splitlines(), strict=True)
    text = "".join(
        f"03:04:{i:02} n1: {a}\n03:04:{i:02} n2: {b}\n" for i, (a, b) in enumerate(pairs)
    )
    rows, _ = read(text)
    assert first_size(rows, "settings", "median_us") == {("prefix=n1:", 12), ("prefix=n2:", 24)}


@pytest.mark.parametrize("tool", [osu, nccl])
def test_tables_mixed_without_a_prefix_are_refused(tool):
    pairs = zip(tool(TIMES).splitlines(), tool(SLOWER).splitlines(), strict=True)
    _, message = read("".join(f"{a}\n{b}\n" for a, b in pairs), "--ranks=4", expect=2)
    assert "several runs are mixed" in message


@pytest.mark.parametrize("tool", [osu, imb, nccl])
@pytest.mark.parametrize("between", ["On 64 ranks:", "$ ./other --tail", "## Patched"])
def test_larger_sizes_below_a_heading_or_command_are_not_the_same_table(tool, between):
    row = next(line for line in tool(TIMES).splitlines() if str(2**24) in line)
    head = tool(TIMES).split(row)[0]
    rows, warnings = read(f"{head}{between}\n{row}\n", "--ranks=4")
    assert list(times_of(rows).values()) == [12, 150]
    assert "used 2 of 3 rows" in warnings


def test_other_figures_and_broken_ones_below_a_table_are_counted():
    table = "# OSU MPI Allreduce Latency Test\n# Size  Avg Latency(us)\n4                  1.50\n"
    for rest in ["Load of my hosts\n16 0.50", "My times\n16   0.50", "8                  -nan"]:
        rows, warnings = read(f"{table}{rest}\n", "--ranks=2")
        assert (times_of(rows), "used 1 of 2 rows" in warnings) == ({4: 1.5}, True)


@pytest.mark.parametrize("tool", [osu, imb, nccl])
def test_tables_side_by_side_are_refused(tool):
    pairs = zip(tool(TIMES).splitlines(), tool(SLOWER).splitlines(), strict=True)
    _, message = read("".join(f"{a:120} | {b}\n" for a, b in pairs), "--ranks=4", expect=2)
    assert "side by side" in message


def test_a_banner_holds_only_for_its_own_run():
    second = osu(SLOWER, "Broadcast", "MPI_INT").split("v7.4")[1]
    rows, _ = read(osu(TIMES) + second, "--ranks=4")
    assert first_size(rows, "collective", "datatype") == {
        ("allgather", it) for it in ("int8", "int32")
    }
    for pasted in ("Broadcast:" + second, second.replace("MPI_INT", "MPI_CHAR")):
        assert "--collectives" in read(osu(TIMES) + pasted, "--ranks=4", expect=2)[1]


def test_open_mpi_s_tag_may_recur_inside_a_row():
    tag = "[1,0]<stdout>:"
    text = "".join(tag + line for line in nccl(TIMES).splitlines(keepends=True))
    assert read(text.replace("      -1", "      -1" + tag)) == read(nccl(TIMES))


def test_tail_latencies_are_kept():
    text = "# OSU MPI Barrier Latency Test v7.4\n# Avg Latency(us)  P50 Tail Lat(us)  "
    text += "P99 Tail Lat(us)\n             1.07              1.00              1.59\n"
    rows, _ = read(text, "--ranks=2")
    assert first_size(rows, "median_us", "p99_us", "percentiles_us") == {
        (1.07, 1.59, "p50=1;p99=1.59")
    }
    assert "1.59" in collscope("show", "out0").stdout


def test_imb_s_nonblocking_tables_and_groups():
    text = """# Benchmarking Ialltoall
# #processes = 2
       #bytes #repetitions t_ovrl[usec] t_pure[usec]  t_CPU[usec]   overlap[%]
            4           20         2.19         2.11         0.58        23.77
# Benchmarking Multi-Bcast
# ( 2 groups of 3 processes each running simultaneous )
        Group       #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]
            0            8            5         0.61         8.01         4.31
            1            8            5         0.63         7.00         4.31
"""
    rows, warnings = read(text)
    columns = "collective", "mode", "ranks", "groups", "median_us", "overlapped_us", "overlap"
    assert (first_size(rows, *columns), warnings) == (
        {
            ("alltoall", "nonblocking", 2, "1", 2.11, 2.19, 0.2377),
            ("bcast", "blocking", 3, "2", 8.01, None, None),
        },
        "",
    )


def test_the_records_of_rccl_tests():
    record = {"name": "AllReduce", "nodes": 2, "ranks": 2, "ranksPerNode": 1, "gpusPerRank": 4}
    record |= {"size": 1000000, "type": "half", "redop": "sum", "inPlace": 0, "time": 100.0}
    record |= {"algBw": 10.0, "busBw": 17.5, "wrong": "0"}
    titles = "collective, ranks, rankspernode, gpusperrank, size, type, redop, inplace, time, "
    as_csv = titles + "algbw, busbw, #wrong\n" + ", ".join(map(json.dumps, record.values()))
    for text in (json.dumps(record), json.dumps([record], indent=2), as_csv):
        rows, warnings = read(text + "\n")
        columns = "library", "ranks", "nodes", "datatype", "median_us"
        assert (first_size(rows, *columns), warnings) == ({("RCCL", 8, 2, "float16", 100)}, "")
