"""A command replaces its own earlier output, and never any other file."""

import shutil
from pathlib import Path

import pytest

from programs import COLLSCOPE, ROOT, collscope, execute
from workloads import call, write_workload

GOAL = ["export", "--format=goal", "--ranks=2", "--out"]
MSCCL = ["export", "--format=msccl", "--algorithms=ref/ring", "--ranks=2", "--out"]
TIMELINE = ["explain", "run", "--timeline"]
HOSTS = ["traffic", "--algorithms=ref/ring", "--groups=0x1 1x1", "--hosts=a,b", "--reorder"]
SAVE = ["replay", "work.jsonl", "--save"]
REPORT = ["report", "run", "--out"]
WRITERS = {"goal": GOAL, "msccl": MSCCL, "timeline": TIMELINE, "hosts": HOSTS, "save": SAVE}


@pytest.fixture(autouse=True)
def _inputs(_in_a_scratch_directory):
    shutil.copytree(ROOT / "tests/formats/v1/run", "run")
    write_workload([call("allreduce", 8)])


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refuses(*command, expect=2):
    before = contents()
    message = collscope(*command, expect=expect).stderr
    assert contents() == before
    return message


@pytest.mark.parametrize("name", WRITERS)
def test_another_file_is_kept_whatever_path_leads_to_it(name):
    Path("link").symlink_to("run/launches/0001/index.jsonl")
    Path("trace.json").write_text('{"displayTimeUnit":"ns","traceEvents":[\n{"name":"mine"}]}')
    Path("mine.goal").write_text("num_ranks 2\n// mine\n")
    for victim in ["link", "trace.json", "mine.goal", "run/launches/0001/samples.bin"]:
        assert "remove it, or give --" in refuses(*WRITERS[name], victim)
    assert "manifest.json" in refuses(*WRITERS[name], "run/manifest.json")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (GOAL, ["export", "--format=goal", "--ranks=3", "--out"]),
        (MSCCL, ["export", "--format=msccl", "--algorithms=ref/ring", "--ranks=3", "--out"]),
        (TIMELINE, ["explain", "run", "--algorithms=default", "--timeline"]),
    ],
)
def test_earlier_output_is_refreshed_through_a_link_that_stays(first, second):
    Path("link").symlink_to("file")
    collscope(*first, "link")
    earlier = Path("file").read_text()
    collscope(*second, "link")
    assert Path("link").is_symlink()
    assert Path("file").read_text() != earlier
    refuses(*SAVE, "file")


def test_a_host_file_is_replaced_only_by_the_same_list():
    Path("hosts").touch()
    for _ in range(2):
        collscope(*HOSTS, "hosts")
    assert Path("hosts").read_text() == "a\nb\n"
    Path("hosts").write_text("b\na\n")
    refuses(*HOSTS, "hosts")


@pytest.mark.parametrize("name", WRITERS)
def test_standard_output_is_written_where_it_stands(name):
    collscope(*WRITERS[name], "file")
    expected = Path("file").read_text()
    assert expected in collscope(*WRITERS[name], "/dev/stdout").stdout
    script = '{ echo before; "$@" /dev/stdout; echo after; } > log'
    execute("sh", "-c", script, "sh", COLLSCOPE, *WRITERS[name])
    log = Path("log").read_text()
    assert (log[:7], expected in log, log[-6:]) == ("before\n", True, "after\n")
    collscope(*WRITERS[name], "/dev/null")


def test_a_user_s_file_in_a_run_directory_is_kept():
    for name in ["summary.csv", "timeline.json"]:
        Path("run", name).write_text("mine\n")
    assert "summary.csv was not written by collscope" in refuses("show", "run", expect=0)
    assert "give --timeline a new file" in refuses("explain", "run")
    shutil.copy(ROOT / "tests/formats/v1/summary.csv", "run")
    Path("run/phases.csv").write_text("mine\n")
    assert "phases.csv was not written by collscope" in collscope("show", "run").stderr
    assert Path("run/phases.csv").read_text() == "mine\n"


def test_a_link_to_nowhere_counts_as_a_file_where_only_new_ones_are_written():
    for name in ["site.json", "app.jsonl", "run/tuning"]:
        Path(name).symlink_to("elsewhere")
    assert "exists" in refuses("init", "--yes")
    assert "exists" in refuses("record", "--out=app.jsonl", "--", "true")
    assert "exists" in refuses("tune", "--from=run")


def test_a_report_replaces_only_a_report():
    Path("run/report.html").write_text("<!DOCTYPE html>\n<title>mine</title>")
    Path("link.html").symlink_to("run/manifest.json")
    assert "never overwritten" in refuses("report", "run")
    assert "never overwritten" in refuses(*REPORT, "link.html")
    execute("sh", "-c", '"$@" /dev/stdout > page', "sh", COLLSCOPE, *REPORT)
    assert Path("page").read_text().endswith("</html>\n/dev/stdout\n")
    Path("page").chmod(0o600)
    collscope(*REPORT, "page")
    assert Path("page").stat().st_mode & 0o777 == 0o600
    assert Path("page").read_text().endswith("</html>\n")


def test_a_plot_replaces_only_what_was_drawn_and_not_edited_since():
    command = ["plot", "run", "--kind=table", "--out=paper"]
    table = Path(collscope(*command, "--title=first").stdout.split()[0])
    collscope(*command, "--title=second")
    assert "second" in table.read_text()
    table.write_text(table.read_text() + "% mine\n")
    assert f"{table} exists" in refuses(*command, "--title=third")
