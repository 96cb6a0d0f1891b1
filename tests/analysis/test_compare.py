import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from peer_files import imported, nccl, osu
from programs import ROOT, collscope, launches, measure, summary


def run_of(name, factors, *flags, count=6, step=0.002):
    """A size for each factor, with `step` from each launch to the next."""
    tables = (
        osu({8 << i: 100 * factor * (1 + step) ** launch for i, factor in enumerate(factors)})
        for launch in range(count)
    )
    Path(f"{name}.txt").write_text("".join(tables))
    imported(f"{name}.txt", "--ranks=2", *flags, out=name)


def column(name, *arguments, **options):
    rows = json.loads(collscope("compare", *arguments, "--json", **options).stdout)
    return [row[name] for row in rows]


def verdicts(*arguments, **options):
    return column("verdict", *arguments, **options)


def edit_cases(run, **keys):
    """Gives the keys to the run's last case."""
    path = Path(run, "manifest.json")
    manifest = json.loads(path.read_text())
    manifest["cases"][-1] |= keys
    path.write_text(json.dumps(manifest))


def test_each_case_gets_a_verdict_and_a_regression_fails():
    run_of("old", [1, 1, 1, 1, 1], "--libraries=MPI 1")
    run_of("new", [1.01, 1.3, 0.5, 1.05], "--libraries=MPI 2")
    expected = ["equivalent", "slower", "faster", "inconclusive", "missing"]
    assert verdicts("old", "new", expect=1) == expected
    assert verdicts("old", "new", "--threshold=40%", expect=4)[1] == "equivalent"
    assert verdicts("old", "new", "--sizes=16,64") == ["equivalent", "faster"]
    collscope("compare", "old", "new", "--threshold=40%", "--strict", expect=1)
    text = collscope("compare", "old", "new", expect=1).stdout
    assert "+30.0%" in text
    assert "2.0x faster" in text
    assert re.findall(r"^  (\w+) .* 2 ranks", text, re.MULTILINE) == ["slower", "missing", "faster"]
    assert "sorted by verdict, worst first" in text
    assert "MPI 1  MPI 2" in text
    assert "REGRESSION in 1 case" in text
    collscope("compare", "old", "new", "--algorithms=default,typo", expect=2)
    assert "5%" in collscope("compare", "old", "new", "--threshold=much", expect=2).stderr


def test_a_single_launch_that_is_seven_times_slower_does_not_pass():
    for name, times in (("old", {2**20: 100, 2**21: 160}), ("new", {2**20: 700, 2**21: 1120})):
        Path("nccl.txt").write_text(nccl(times))
        imported("nccl.txt", out=name)
    text = collscope("compare", "old", "new", expect=4).stdout
    assert "7.0x slower" in text
    assert "cannot judge 4 of 4 cases" in text
    assert "For new, run these cases again until there are 6 launches" in text
    assert "collscope resume" not in text
    assert set(verdicts("old", "new", "--strict", expect=1)) == {"inconclusive"}
    assert set(column("doubt", "old", "old", expect=4)) == {"few launches"}
    assert "by the medians" in collscope("compare", "old", "old", "--strict").stdout


def test_noise_passes_only_while_it_could_not_hide_a_large_slowdown():
    for name, factor, step in (("a", 1, 0.1), ("b", 1.1, 0.1), ("c", 1.6, 0.4), ("d", 0.7, 2)):
        run_of(name, [factor / (1 + step)], count=3, step=step)
    assert verdicts("a", "b", "--threshold=9%") == ["inconclusive"]
    assert "only one of 2x or more is ruled out" in collscope("compare", "a", "b").stdout
    assert column("doubt", "a", "c", expect=4) == ["looks slower"]
    assert column("enough_launches", "a", "c", expect=4) == [24]
    assert column("doubt", "a", "d", expect=4) == ["too noisy"]


def test_a_later_look_needs_stronger_evidence():
    run_of("old", [1], step=0.05)
    run_of("new", [1.22], step=0.05)
    (first,) = column("p_value", "old", "new", expect=1)
    edit_cases("new", launches=[3, 6])
    assert column("p_value", "old", "new", expect=4) == [pytest.approx(8 * first)]


def test_a_missing_or_skipped_case_does_not_pass_and_an_added_one_does():
    run_of("old", [1, 1])
    run_of("new", [1])
    assert verdicts("old", "new", expect=4) == ["equivalent", "missing"]
    assert verdicts("new", "old") == ["equivalent", "added"]
    manifest = json.loads(Path("new/manifest.json").read_text())
    manifest["cases"].append(manifest["cases"][0] | {"count": 32, "skipped": "it lacks memory"})
    Path("new/manifest.json").write_text(json.dumps(manifest))
    text = collscope("compare", "old", "new", expect=4).stdout
    assert re.search("missing .* skipped +it lacks memory", text)


def test_a_statistic_that_flatters_the_new_run_does_not_pass():
    run_of("max", [0.5], "--statistic=max")
    run_of("mean", [1])
    assert "methods differ" in collscope("compare", "mean", "max").stderr
    assert "can hide a slowdown" in collscope("compare", "max", "mean", expect=4).stdout


def test_failures_are_compared_and_unrelated_runs_are_refused():
    run_of("old", [1], count=1)
    for name, wrong in (("right", 0), ("wrong", 1)):
        Path("nccl.txt").write_text(nccl({8: 10}, wrong=wrong))
        imported("nccl.txt", out=name, expect=wrong)
    assert set(verdicts("right", "wrong", expect=1)) == {"broken"}
    assert set(verdicts("wrong", "right")) == {"repaired"}
    assert set(column("doubt", "wrong", "wrong", expect=4)) == {"fails in both runs"}
    assert "no measured case in common" in collscope("compare", "old", "right", expect=2).stderr


def test_real_runs_differ_only_in_what_was_changed():
    flags = ["--ranks=2", "--sizes=64", "--algorithms=default"]
    for name, more, env in (("a", [], {}), ("b", [], {}), ("c", ["--sync=batch"], {"UCX_X": "1"})):
        measure(*flags, *more, env=env)
        Path("out").rename(name)
    assert "environments are the same" in collscope("compare", "a", "b", expect=4).stdout
    assert "sync was barrier, and is now batch" in collscope("compare", "a", "c", expect=4).stderr
    changed = json.loads(collscope("compare", "a", "c", "--environment", "--json").stdout)
    assert changed == [{"property": "environment.UCX_X", "old": "(none)", "new": "1"}]


def offers(*arguments):
    text = collscope("compare", *arguments, expect=4).stdout
    return [shlex.split(line) for line in re.findall(r"(?m)^  collscope (resume .*)", text)]


def test_the_offered_command_measures_only_the_undecided_cases():
    measure("--ranks=2", "--sizes=8,64", "--algorithms=default", "--observe=false")
    shutil.copytree("out", "old run")
    for_old, for_new = offers("old run", "out", "--sizes=64")
    assert for_old == ["resume", "old run", "--launches", "6", "--cases", "1"]
    collscope(*for_new)
    assert [row["launches"] for row in summary()] == ["1", "6"]
    assert offers("old run", "out", "--sizes=64") == [for_old]
    assert column("p_value", "out", "out", "--sizes=64", expect=None) == [1]
    collscope("resume", "out")
    assert [launch["cases"] for launch in launches()] == [[0, 1]] + 5 * [[1]]
    assert "--cases" in collscope("resume", "out", "--launches=7", "--cases=2", expect=2).stderr

    collscope("resume", "old run", "--launches=2", env={"UCX_X": "1"})
    text = collscope("compare", "old run", "out", expect=4).stdout
    assert "added to old run differ from its first ones in environment.UCX_X," in text
    assert "added to out" not in text


def test_a_run_of_the_first_release_gets_an_offer():
    run = str(ROOT / "tests/formats/v1/run")
    assert offers(run, run, "--algorithms=-mpi/*")[0][2:] == [
        "--launches",
        "6",
        "--cases",
        "0,2:3,5",
    ]
