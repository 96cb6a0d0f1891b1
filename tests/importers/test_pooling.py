"""Tables are launches of one case only when nothing tells them apart."""

from pathlib import Path

import pytest

from peer_files import imported, nccl, osu, read


def table(us, name="Allreduce"):
    return osu({8: us, 16: us + 1, 32: us + 2}, name)


def setups(rows):
    first = [row for row in rows if row["collective"] == "allreduce" and row["bytes"] == 8]
    return {row["settings"]: (row["launches"], row["median_us"]) for row in first}


@pytest.mark.parametrize(
    ("above", "expected"),
    [
        (["Plain:", "With SHARP:"], ["heading=Plain", "heading=With SHARP"]),
        (["## 1 rail\nOutput:", "## 2 rails\nOutput:"], ["heading=1 rail", "heading=2 rails"]),
        (["Run 2 rails", "Run 4 rails"], ["heading=Run 2 rails", "heading=Run 4 rails"]),
        (
            ["Up to 134217728", "Up to 1073741824"],
            ["heading=Up to 134217728", "heading=Up to 1073741824"],
        ),
        (["UCX 1.15", "UCX 1.16"], ["heading=UCX 1.15", "heading=UCX 1.16"]),
        (["export UCX_TLS=tcp", "export UCX_TLS=rc"], ["UCX_TLS=tcp", "UCX_TLS=rc"]),
        (
            [f"mpirun --mca pml {pml} osu_allreduce" for pml in ("ob1", "ucx")],
            ["OMPI_MCA_pml=ob1", "OMPI_MCA_pml=ucx"],
        ),
        (
            [f"./wrap --token {word} osu_allreduce" for word in ("hush", "hushed")],
            ["heading=log.txt:5", "heading=log.txt:13"],
        ),
    ],
)
def test_what_stands_above_tables_keeps_them_apart(above, expected):
    rows, _ = read(f"{above[0]}\n{table(10)}{above[1]}\n{table(30)}", "--ranks=2")
    assert setups(rows) == {expected[0]: (1, 10), expected[1]: (1, 30)}
    texts = [path.read_text() for path in Path("out0").rglob("*.*")]
    assert texts
    assert not any("hush" in text for text in texts)


def test_counters_clocks_and_messages_do_not():
    text = "Loading modules\n" + "".join(
        f"Run {i} of 3, at 10:0{i}:00\nWarning: slow disk {i}\n"
        f"{day} Dec {i + 7} 10:00:00 UTC 2030\n"
        f"[{i}/3] SLURM_JOB_ID=41{i} job on gpu{i}\n+ tee run{i}.log\n{table(10 + i)}real {i}.5\n"
        for i, day in enumerate(["Mon", "Tue", "Wed"])
    )
    assert setups(read(text, "--ranks=2")[0]) == {"": (3, 11)}


def test_alternating_setups_are_sorted_and_a_heading_covers_all_tables_below():
    text = "".join(
        f"{name}:\n$ osu_bcast\n{table(us, 'Broadcast')}$ osu_allreduce\n{table(us)}"
        for name, us in [("Old", 10), ("New", 30), ("Old", 12), ("New", 32)]
    )
    rows, warnings = read(text, "--ranks=2")
    assert setups(rows) == {"heading=Old": (2, 11), "heading=New": (2, 31)}
    assert "--pool" in warnings
    assert setups(read(text, "--ranks=2", "--pool")[0]) == {"": (4, 21)}


def test_in_a_folder_words_in_paths_tell_apart_and_numbers_do_not():
    for name, us in [("ring/1.txt", 10), ("ring/12.txt", 12), ("np64/1.txt", 30)]:
        Path("logs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("logs", name).write_text(table(us))
    assert setups(imported("logs", "--ranks=2")[0]) == {
        "path=ring/#": (2, 11),
        "path=np64/#": (1, 30),
    }
    named = imported(*Path("logs").rglob("*.txt"), "--ranks=2", out="named")
    assert setups(named[0]) == {"": (3, 12)}


def test_the_command_above_a_table_gives_its_ranks_and_a_template_gives_nothing():
    text = "".join(f"$ srun -n {n} osu_allreduce\n{table(n)}" for n in (8, 16))
    assert {(row["ranks"], row["median_us"]) for row in read(text)[0]} >= {(8, 8), (16, 16)}
    for above in ["NCCL_PROTO=$P all_reduce_perf\n", "NCCL_PROTO=LL all_reduce_perf\n## Others\n"]:
        assert {row["settings"] for row in read(above + nccl({2**20: 100}))[0]} == {""}


def test_a_command_that_contradicts_the_flag_is_not_guessed_at():
    _, message = read("# mpirun -np 2 osu_allreduce\n" + table(10), "--ranks=128", expect=2)
    assert "starts 2 ranks, and --ranks says 128" in message


@pytest.mark.parametrize(
    ("line", "launches"),
    [
        ("UCX_TLS=rc osu_allreduce; UCX_TLS=tcp osu_allreduce", 1),
        ("mpirun -np 2 osu_allreduce && mpirun -np 16 osu_allreduce", 1),
        ("for t in rc tcp; do UCX_TLS=$t osu_allreduce; done", 1),
        ("for t in 1 2; do srun osu_allreduce | tee $t.log; done", 2),
    ],
)
def test_tables_below_one_line_are_repetitions_only_if_it_is_one_command(line, launches):
    rows, _ = read(f"$ {line}\n{table(10)}{table(30)}", "--ranks=2")
    assert {row["launches"] for row in rows} == {launches}
    assert not any("UCX" in row["settings"] for row in rows)


@pytest.mark.parametrize(
    ("above", "values"),
    [
        ("srun --export=ALL,UCX_TLS={} osu_allreduce", ["rc,sm", "rc,tcp"]),
        ("srun -N{} -n 2 osu_allreduce", [1, 2]),
        ("mpirun --map-by {} osu_allreduce", ["node", "core"]),
        ("/opt/{}/bin/mpirun osu_allreduce", ["openmpi", "mpich"]),
        ("+ module load {}\nstarting", ["openmpi", "mpich"]),
        ("HOME=/h\nUCX_TLS={}", ["rc", "tcp"]),
        ("[0] MPI startup(): libfabric provider: {}\nstarting", ["mlx", "tcp"]),
        ("SHARP {}", ["on", "off"]),
    ],
)
def test_files_are_kept_apart_by_how_their_jobs_were_started(above, values):
    for number, value in enumerate([*values, values[0]]):
        Path(f"{number}.log").write_text(f"{above.format(value)}\n{table(10 + 4 * number)}")
    rows, _ = imported("0.log", "1.log", "2.log", "--ranks=2")
    found = setups(rows)
    assert list(found.values()) == [(2, 14), (1, 14)]
    assert all(str(value) in settings for value, settings in zip(values, found, strict=True))


def test_nccl_s_fall_back_to_sockets_is_another_setup():
    text = "".join(
        f"h:1:1 [0] NCCL INFO Using network {network}\n{nccl({2**20: us})}"
        for network, us in [("IB", 100), ("Socket", 900)]
    )
    assert {row["settings"] for row in read(text)[0]} == {"network=IB", "network=Socket"}


def test_an_excerpt_is_no_further_launch():
    times = {8: 10, 16: 11, 32: 12}
    rows, warnings = read(osu(times, "Allreduce") + osu(times | {64: 13}, "Allreduce"), "--ranks=2")
    assert (setups(rows), len(rows)) == ({"": (1, 10)}, 4)
    assert "left out 3 rows: a copy" in warnings


def test_a_job_s_log_is_read_although_pico_names_its_own_so():
    assert setups(read(table(10), "--ranks=2", name="slurm_12.out")[0]) == {"": (1, 10)}
