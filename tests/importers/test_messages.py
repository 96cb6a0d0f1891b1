"""The point-to-point benchmarks of OMB, IMB and nccl-tests."""

from pathlib import Path

import pytest

from peer_files import imported, read

CASES = Path(__file__).with_name("cases")
IMB = "#    Intel(R) MPI Benchmarks 2021.11, MPI-1 part\n# Benchmarking {}\n# #processes = {}\n{}"
END = "\n# All processes entering MPI_Finalize\n"


def cases_of(rows):
    return [
        (row["collective"], row["ranks"], row["groups"], row["bytes"], row["median_us"])
        for row in rows
        if not row["in_place"]
    ]


@pytest.mark.parametrize(
    ("name", "collective", "times"),
    [
        ("osu_latency", "pingpong", {1: 1.7, 2: 1.8}),
        ("sendrecv_small", "sendrecv", {512: 40, 2048: 41}),
        ("sendrecv_unnamed", "sendrecv", {2**20: 50, 2**21: 80}),
    ],
)
def test_each_case_gives_its_times(name, collective, times):
    rows, warnings = imported(CASES / f"{name}.txt")
    assert cases_of(rows) == [(collective, 2, "1", size, us) for size, us in times.items()]
    assert "warning" not in warnings


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "# OSU MPI Bandwidth Test v7.4\n# Size      Bandwidth (MB/s)\n4096    2048.00\n",
            ("stream", 2, "1", 4096, 2),
        ),
        (
            "# OSU MPI Multiple Bandwidth / Message Rate Test v5.7\n"
            "# [ pairs: 4 ] [ window size: 64 ]\n"
            "# Size       MB/s    Messages/s\n4096    8192.00    2000000.00\n",
            ("stream", 2, "4:interleaved", 4096, 2),
        ),
        (
            "$ mpirun -n 8 osu_multi_lat\n# OSU MPI Multi Latency Test v7.4\n"
            "# Size       Avg Latency(us)\n8    1.25\n",
            ("pingpong", 2, "4:interleaved", 8, 1.25),
        ),
        (
            IMB.format(
                "PingPong", 2, "#bytes #repetitions t[usec] Mbytes/sec\n8 1000 0.50 16.00\n"
            ),
            ("pingpong", 2, "1", 8, 0.5),
        ),
        (
            IMB.format("Uniband", 4, "#bytes #repetitions Mbytes/sec Msg/sec\n0 10 0.00 4000000\n"),
            ("stream", 2, "2:interleaved", 0, 0.5),
        ),
        (
            IMB.format(
                "Sendrecv",
                3,
                "#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec] Mbytes/sec\n"
                "8 1000 0.50 0.80 0.60 20.00\n",
            ),
            ("sendrecv", 3, "1", 8, 0.8),
        ),
    ],
)
def test_a_rate_or_a_time_becomes_the_time_of_one_message(text, expected):
    assert cases_of(read(text + END)[0]) == [expected]


def test_other_patterns_and_rates_of_zero_are_named_and_left_out():
    table = "# Size      Bandwidth (MB/s)\n1     0.00\n"
    for title, reason in [
        ("Bi-Directional Bandwidth", "has another pattern"),
        ("Bandwidth Persistent", "has another pattern"),
        ("Bandwidth", "printed as 0"),
    ]:
        assert reason in read(f"# OSU MPI {title} Test v7.4\n{table}", expect=2)[1]
    assert "--collectives stream" in read(table, expect=2)[1]


def test_buffers_on_the_host_are_not_taken_for_a_gpus():
    head = "# OSU MPI-CUDA Bandwidth Test v7.5\n"
    table = "# Size      Bandwidth (MB/s)\n4096    2048.00\n"
    places = "# Send Buffer on HOST (H) and Receive Buffer on HOST (H)\n"
    assert read(head + places + table)[0][0]["memory"] == "host"
    assert read(f"$ srun ./osu_bw H H\n{head}{table}")[0][0]["memory"] == "host"
    assert read(f"$ srun ./osu_bw D D\n{head}{table}")[0][0]["memory"] == "device"
    assert "two kinds" in read(f"$ srun ./osu_bw -d cuda H D\n{head}{table}", expect=2)[1]
