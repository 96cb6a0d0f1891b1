"""`collscope tune`. Where a test needs a winner, its times are simulated or made up."""

import csv
import json
from pathlib import Path

import pytest

from cluster import on_cluster
from programs import BUILD, MPIRUN, collscope, execute, launches, library, shared_data
from seeded import BRIEF, SEED, measure
from tunings import application, invent_times, launch, read_table, run_tuned

pytestmark = pytest.mark.one_core


def spans(rules):
    return [(it["algorithm"], it["from_bytes"], it["to_bytes"]) for it in rules]


def test_a_workload_is_tuned_within_a_budget_and_resumed():
    collscope("record", "--out=app", "--", *launch("openmpi", 2), application("openmpi"), "solver")
    flags = ["--workload=app", "--algorithms=mpi/rabenseifner,shm/flat", *BRIEF]
    slowed = {"LD_PRELOAD": library("faulty_rule"), "SLOW_ALLREDUCE": 1}
    done = collscope("tune", *flags, "--budget=1ms", "--out=out", env=slowed, expect=3)
    assert "collscope resume out" in done.stderr
    assert "resume" in collscope("exec", "--tuning=out", "--", "true", expect=2).stderr
    text = collscope("resume", "out", "--budget=0s", env=slowed).stdout
    assert text == collscope("show", "out").stdout
    cases = json.loads(Path("out/manifest.json").read_text())["cases"]
    assert {(it["collective"], it["datatype"], it["op"], it.get("mode")) for it in cases} == {
        ("allreduce", "float64", "max", None),
        ("bcast", "float32", "sum", "nonblocking"),
    }
    table = read_table()
    assert table["standing"] == "confirmed"
    assert {(it["algorithm"], it["layer"]) for it in table["rules"]} == {("shm/flat", "preload")}
    for rule in table["rules"]:
        assert rule["gain"]["launches"] >= 3
        assert any(it["fresh"] for it in rule["evidence"])
    assert "need the preload library" in text
    Path("tuning").symlink_to("out/tuning")
    run_tuned("openmpi", 2, "types")


def test_a_setting_gets_one_value_for_the_whole_table():
    flags = ["--collectives=bcast", "--algorithms=default", "--sizes=8,64K", "--ranks=2", *BRIEF]
    collscope("tune", *flags, "--settings=eager_limit=128KiB", "--out=fixed")
    assert "eager_limit=131072" in Path("fixed/tuning/env.sh").read_text()
    measure(*flags[:4], "--settings=eager_limit=default,128KiB", "--observe=false")
    invent_times(lambda case: 500 if "128" in str(case["settings"]) else 1000)
    collscope("tune", "--from=out")
    assert read_table()["settings_gain"]["speedup"] == pytest.approx(2)


def test_a_simulated_tuning_finds_the_best_at_each_size():
    if not (BUILD / "bin/collscope-runner-simgrid").exists():
        pytest.skip("this build has no SimGrid")
    flags = ["--libraries=simgrid", "--ranks=16", "--collectives=bcast", "--sizes=64:4M:x16"]
    flags += ["--algorithms=default,ref/binomial*,ref/scatter_allgather"]
    assert "SIMULATED" in collscope("tune", *flags, SEED, "--out=tuned").stdout
    rules = read_table("tuned")["rules"]
    assert rules
    rows = measure(*flags)
    for size in {row["bytes"] for row in rows}:
        times = {row["algorithm"]: row["median_us"] for row in rows if row["bytes"] == size}
        chosen = [name for name, low, high in spans(rules) if low <= size <= (high or size)]
        assert times[[*chosen, "default"][0].split(":")[0]] < 1.08 * min(times.values())


def made_up(case):
    quick = {
        "mpi/recursive_doubling": case["count"] > 2000,
        "mpi/rabenseifner": case["count"] < 2000,
    }
    return 500 if quick.get(case["algorithm"]) else 1000


def test_open_mpi_obeys_its_file_in_a_plain_program():
    flags = ["--ranks=4", "--sizes=256,4K,64K", "--algorithms=default,mpi/rabenseifner,mpi/rec*"]
    measure(*flags, "--observe=false")
    invent_times(made_up)
    assert "UNCONFIRMED" in collscope("tune", "--from=out").stdout
    first, second = read_table()["rules"]
    assert (first["algorithm"], second["algorithm"]) == (
        "mpi/rabenseifner",
        "mpi/recursive_doubling",
    )
    assert (first["obedience"], second["obedience"]) == ("obeyed", "obeyed")
    assert 4096 <= first["to_bytes"] == second["from_bytes"] - 1 < 65536

    # The spy's 4 KiB sum shows in which order the library adds.
    def rounding(prelude):
        command = [*MPIRUN, "-n", 4, "-x", f"LD_PRELOAD={library('spy')}", application("openmpi")]
        return execute("sh", "-c", prelude + '; exec "$@" bits', "sh", *command).stdout.split()[1]

    def forced(number):
        prefix = "OMPI_MCA_coll_tuned"
        return rounding(
            f"export {prefix}_use_dynamic_rules=1 {prefix}_allreduce_algorithm={number}"
        )

    assert rounding(". out/tuning/env.sh") == forced(6) != forced(1)


def test_a_file_that_the_library_ignores_gives_no_rule():
    measure("--ranks=4", "--sizes=4K", "--algorithms=default,mpi/rabenseifner", "--observe=false")
    invent_times(made_up)
    # Above tuned's 30. Above the 78 of coll/cuda, Open MPI 5.0 cannot start.
    collscope("tune", "--from=out", env={"OMPI_MCA_coll_basic_priority": 60})
    table = read_table()
    assert table["rules"] == []
    assert "file" in table["rejected"][0]["objection"]
    assert "export" not in Path("out/tuning/env.sh").read_text()


def test_mpich_s_own_tree_is_patched_and_obeyed():
    names = "--algorithms=default,mpi/recursive_doubling"
    measure("--libraries=mpich", "--ranks=2", "--sizes=64,256,1K", names, "--observe=false")
    invent_times(lambda case: 500 if case["algorithm"] != "default" and case["count"] < 99 else 999)
    collscope("tune", "--from=out")
    # On two ranks the file changes no traffic at other sizes, so no real time decides the outcome.
    assert not list(Path("out/proof").glob("timed-*"))
    (rule,) = read_table()["rules"]
    assert rule["obedience"] == "obeyed"
    tree = json.loads(Path("out/tuning/mpich.json").read_text())
    assert "collective=alltoall" in tree
    Path("tuning").symlink_to("out/tuning")
    assert "warning" not in run_tuned("mpich", 2, "types", "ops", "inter")


def test_intel_mpi_gets_variables():
    Path("site.json").write_text('{"launcher": "mpirun"}')
    text = "Intel(R) MPI Library 2021.10 for Linux* OS"
    variables = {"LD_PRELOAD": library("vendor"), "VERSION_TEXT": text}
    flags = ["--libraries=mpich", "--site=site.json", "--ranks=2", "--sizes=64,4K"]
    measure(*flags, "--algorithms=default,mpi/rabenseifner", env=variables)
    invent_times(made_up)
    collscope("tune", "--from=out", "--site=site.json", env=variables)
    assert "ALLREDUCE='2:0-4096;0'" in Path("out/tuning/env.sh").read_text()
    (rule,) = read_table()["rules"]
    assert (rule["obedience"], rule["checked"]) == ("unverified", True)


@pytest.mark.parametrize("status", ["wrong", "crashed"])
def test_one_failure_rules_an_algorithm_out_at_every_size(status):
    measure(
        "--ranks=2", "--sizes=8,4K,1M", "--algorithms=default,ref/ring,shm/flat", "--observe=false"
    )
    times = {"default": 900, "ref/ring": 600, "shm/flat": 100}
    invent_times(
        lambda it: status
        if (it["algorithm"], it["count"]) == ("shm/flat", 2)
        else times[it["algorithm"]]
    )
    assert (
        f"shm/flat is ruled out for allreduce: {status}" in collscope("tune", "--from=out").stdout
    )
    assert [rule["algorithm"] for rule in read_table()["rules"]] == ["ref/ring"]


@pytest.mark.parametrize("observe", ["true", "false"])
def test_an_algorithm_that_falls_back_is_not_chosen(observe):
    flags = ["--ranks=4", "--sizes=8", "--algorithms=default,mpi/rabenseifner"]
    rows = measure(*flags, f"--observe={observe}")
    assert bool(rows[1]["fell_back"]) == (observe == "true")
    invent_times(made_up)
    collscope("tune", "--from=out")
    assert read_table()["rules"] == []


def test_a_tuning_is_one_batch_job():
    flags = "--collectives=bcast --sizes=64 --algorithms=ref/linear --nodes=2 " + " ".join(BRIEF)
    text = on_cluster(
        f"collscope tune {flags} --submit --site=slurm --out=out; collscope show out --follow"
    )
    assert "Tuning for" in text
    assert len({launch["job"]["id"] for launch in launches()}) == 1


def test_pico_s_tables_give_rules_and_replay_within_three_percent():
    runs = []
    for number, archive in enumerate(sorted(shared_data("pico").glob("*/*.tar.gz"))):
        runs.append(f"{archive.parent.name}{number}")
        collscope("import", archive, "--out", runs[-1])
    rows = list(
        csv.DictReader(execute(BUILD / "tests/search_replay", 50, *runs).stdout.splitlines())
    )
    assert len(rows) == 10
    assert max(float(row["regret"]) for row in rows) < 1.03
    assert sum(float(row["time_share"]) for row in rows) / len(rows) < 0.2
    collscope("tune", "--from", runs[2])
    table = read_table(runs[2])
    assert table["standing"] == "unconfirmed"
    assert table["rules"]
    assert {"mpi/binomial", "ref/bine_bandwidth"} <= {rule["algorithm"] for rule in table["rules"]}
    assert any(note.startswith("UNCHECKED") for note in table["notes"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--margin=lots"], "lots"),
        (["--launches=2"], "at least 3"),
        (["--libraries=openmpi,mpich"], "one library"),
        (["--ranks=1"], "nothing can be tuned"),
        (["--workload=/dev/null"], "cut short"),
        (["--settings=OMPI_MCA_coll_tuned_bcast_algorithm=4"], "would force an algorithm"),
        (["--recheck=nowhere"], "cannot read"),
        (["--recheck=nowhere", "--ranks=2"], "only --timeout"),
    ],
)
def test_bad_input_runs_nothing(flags, cause):
    assert cause in collscope("tune", *flags, "--out=out", expect=2).stderr
    assert not Path("out").exists()
