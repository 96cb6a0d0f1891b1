"""The report, in Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from peer_files import imported, osu
from programs import BUILD, collscope, execute, measure, summary
from workloads import call, write_workload

HOSTILE = "</script><img src=//x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--no-sandbox"])


@pytest.fixture
def open_report(browser):
    page = browser.new_context(offline=True).new_page()
    events = []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("dialog", lambda dialog: events.append("dialog"))
    page.on("request", lambda it: it.url.endswith("/report.html") or events.append(it.url))

    def opened(*runs):
        page.goto(Path(collscope("report", *runs).stdout.strip()).absolute().as_uri())
        return page

    yield opened
    assert events == []


def test_the_controls_work_and_names_stay_text(open_report):
    files = {"a": 40, "b": 10, "c": 80, "d": 50}
    for name, us in files.items():
        Path(name).write_text(osu({4096: us, 65536: 3 * us}, "Broadcast"))
    flags = ["--ranks=2,2,4,2", f"--algorithms=,{HOSTILE},,", "--settings=t=shm,shm,shm,tcp"]
    imported(*files, *flags, f"--name={HOSTILE}")
    page = open_report("out")
    expect(page.locator("h1")).to_have_text(HOSTILE)
    expect(page.locator("#findings li").first).to_contain_text(f"4.00× slower than {HOSTILE}")

    card = page.locator("figure").first
    expect(card.locator(".series")).to_have_count(2)
    card.locator(".series .point").first.hover(force=True)
    expect(page.locator("#tip")).to_contain_text("40 µs")
    card.get_by_role("button", name="default").click()
    expect(card.locator(".series")).to_have_count(1)
    card.locator(".series .point").last.hover(force=True)
    expect(page.locator("#tip")).to_contain_text(f"{HOSTILE}, 64 KiB")
    card.get_by_role("button", name="all", exact=True).click()
    expect(card.locator(".series")).to_have_count(2)

    counts = {}
    for view in page.locator("#view option").all_inner_texts():
        page.select_option("#view", view)
        counts[view.split()[0]] = page.locator("figure").count()
    assert counts == {
        "latency": 3,
        "speed-up": 1,
        "bus": 3,
        "winners": 1,
        "scaling": 2,
        "settings": 1,
    }

    expect(page.locator("#uncharted")).to_contain_text("4 of 8 cases give no such figure")

    rows = page.locator("#table tbody tr")
    for first in ("10 µs", "240 µs"):
        page.locator("#table").get_by_role("button", name="time").click()
        expect(rows.first).to_contain_text(first)
    page.fill("#filter", "4 KiB -tcp")
    expect(rows).to_have_count(3)
    page.check("#only-best")
    expect(rows).to_have_count(2)


def test_ties_losses_and_what_is_left_out_are_said(open_report):
    times = {"a": {0: 5, 8: 231.01, 16: 10, 32: 9}, "b": {0: 5, 8: 231, 16: 71}}
    for name, table in times.items():
        Path(name).write_text(osu(table, "Broadcast"))
    imported(*times, "--ranks=2", "--algorithms=default,tree")
    page = open_report("out")
    expect(page.locator("#findings")).not_to_contain_text("Where the default holds")
    latency, speedup = page.locator("figure").all()
    expect(latency).to_contain_text("not shown: 2 cases (default, tree at 0 B)")
    expect(speedup.locator("svg.chart")).to_contain_text("5× slower")
    latency.get_by_role("button", name="tree").click()
    expect(latency).to_contain_text("1 of 2 lines are switched off")
    page.select_option("#view", "winners")
    cells = [" ".join(it.split()) for it in page.locator(".winners td").all_inner_texts()]
    assert cells == [*["default tied with tree"] * 2, "default", "default no rival"]
    expect(page.locator("#table")).to_contain_text("7.1× slower")
    page.check("#only-best")
    expect(page.locator("#table tbody tr")).to_have_count(6)


def test_a_measured_run_shows_its_fallbacks_and_system_and_its_command_repeats_it(open_report):
    flags = ["--ranks=2", "--sizes=8", "--collectives=allreduce,barrier", "--name=it's $HOME"]
    measure(*flags, "--algorithms=default,mpi/segmented_ring")
    page = open_report("out")
    expect(page.locator("#findings")).to_contain_text("the library ran mpi/")
    expect(page.locator("#system")).to_contain_text("Open MPI")
    script = f'PATH={BUILD}/bin:$PATH\n{page.inner_text("#repeat pre")}'
    assert "it's $HOME" in execute("sh", "-c", script).stdout
    [again] = Path("results").iterdir()
    cases = [
        [(row["collective"], row["algorithm"]) for row in summary(it)] for it in ("out", again)
    ]
    assert cases[0] == cases[1]
    expect(open_report("out", again).locator("#findings h3.run")).to_have_count(2)


def test_a_recordings_page_opens_with_what_a_tuning_could_gain(open_report):
    path = Path(
        write_workload([call("allreduce", 64, gap_us=1, time_ns=1000)], name="report.jsonl")
    )
    path.write_text(path.read_text().replace('"written"', '"record"').replace("test", HOSTILE))
    page = open_report(path)
    expect(page.locator(".headline")).to_contain_text(f"{HOSTILE} spends 50.0% of its time")
    expect(page.locator("table").last).to_contain_text("64 B")
    expect(page.locator("pre")).to_contain_text("collscope tune --workload")
