import json
from pathlib import Path

from peer_files import imported, nccl, osu
from programs import collscope, measure


def run_of(name, factors, *flags, launches=6):
    """A size for each factor, with 1% between launches."""
    tables = (
        osu({8 << i: 100 * factor * (1 + launch / 500) for i, factor in enumerate(factors)})
        for launch in range(launches)
    )
    Path(f"{name}.txt").write_text("".join(tables))
    imported(f"{name}.txt", "--ranks=2", *flags, out=name)


def verdicts(*arguments, **options):
    return [
        row["verdict"]
        for row in json.loads(collscope("compare", *arguments, "--json", **options).stdout)
    ]


def test_each_case_gets_a_verdict_and_a_regression_fails():
    run_of("old", [1, 1, 1, 1, 1], "--libraries=MPI 1")
    run_of("new", [1.01, 1.3, 0.5, 1.05], "--libraries=MPI 2")
    expected = ["equivalent", "slower", "faster", "inconclusive", "missing"]
    assert verdicts("old", "new", expect=1) == expected
    assert verdicts("old", "new", "--threshold=40%")[1] == "equivalent"
    assert verdicts("old", "new", "--sizes=16,64") == ["equivalent", "faster"]
    collscope("compare", "old", "new", "--threshold=40%", "--strict", expect=1)
    text = collscope("compare", "old", "new", expect=1).stdout
    assert "+30.0%" in text
    assert "MPI 1  MPI 2" in text
    assert "REGRESSION in 1 case" in text
    collscope("compare", "old", "new", "--algorithms=default,typo", expect=2)
    assert "5%" in collscope("compare", "old", "new", "--threshold=much", expect=2).stderr


def test_single_launches_get_no_verdict_and_unrelated_runs_are_refused():
    run_of("old", [1], launches=1)
    run_of("new", [2], "--statistic=max", launches=1)
    done = collscope("compare", "old", "new")
    assert "3 launches" in done.stderr
    assert "methods differ" in done.stderr
    assert verdicts("old", "new", "--strict", expect=1) == ["inconclusive"]
    for name, wrong in (("right", 0), ("wrong", 1)):
        Path("nccl.txt").write_text(nccl({8: 10}, wrong=wrong))
        imported("nccl.txt", out=name, expect=wrong)
    assert set(verdicts("right", "wrong", expect=1)) == {"broken"}
    assert set(verdicts("wrong", "right")) == {"repaired"}
    assert "no measured case in common" in collscope("compare", "old", "right", expect=2).stderr


def test_real_runs_differ_only_in_what_was_changed():
    flags = ["--ranks=2", "--sizes=64", "--algorithms=default"]
    for name, more, env in (("a", [], {}), ("b", [], {}), ("c", ["--sync=batch"], {"UCX_X": "1"})):
        measure(*flags, *more, env=env)
        Path("out").rename(name)
    assert "environments are the same" in collscope("compare", "a", "b").stdout
    assert "sync was barrier, and is now batch" in collscope("compare", "a", "c").stderr
    changed = json.loads(collscope("compare", "a", "c", "--environment", "--json").stdout)
    assert changed == [{"property": "environment.UCX_X", "old": "(none)", "new": "1"}]
