"""Who is tied with the best, and what the table and the findings then say."""

import json
from pathlib import Path

from peer_files import imported, osu, pico
from programs import collscope, shared_data


def import_launches(**launches_by_algorithm):
    """Each launch maps sizes to microseconds."""
    for name, launches in launches_by_algorithm.items():
        Path(name).write_text("".join(osu(times, "Broadcast") for times in launches))
    names = list(launches_by_algorithm)
    return imported(*names, "--ranks=2", f"--algorithms={','.join(names)}")[0]


def at_8_bytes(*times_us):
    return [{8: time} for time in times_us]


def tied(rows):
    return {row["algorithm"] for row in rows if row["tied_with_best"]}


def findings():
    found = json.loads(collscope("show", "out", "--findings", "--json").stdout)
    kinds = {finding["kind"] for finding in found}
    return {kind: " ".join(it["text"] for it in found if it["kind"] == kind) for kind in kinds}


def test_a_lead_within_the_margin_is_a_tie_and_the_default_holds():
    rows = import_launches(
        default=at_8_bytes(*[231.01] * 6), near=at_8_bytes(*[231] * 6), far=at_8_bytes(*[1650] * 6)
    )
    assert tied(rows) == {"default", "near"}
    [line] = [it for it in collscope("show", "out").stdout.splitlines() if "8 B" in it]
    assert (line.split()[4], line.split()[-1]) == ("default", "near")
    assert "7.1x slower" in collscope("show", "out", "--all").stdout
    found = findings()
    assert "no algorithm is more than 3% faster than the default at 8 B" in found["hold"]
    assert "undecided" not in found


def test_a_noisy_best_does_not_shield_one_that_another_beats():
    rows = import_launches(
        default=at_8_bytes(*[20] * 6),
        steady=at_8_bytes(*[12] * 6),
        noisy=at_8_bytes(9, 9, 9, 9, 9, 30),
    )
    assert tied(rows) == {"steady", "noisy"}
    assert "slower than steady" in findings()["loss"]
    assert "which is tied with noisy" in findings()["loss"]


def test_one_launch_never_shows_that_the_default_holds():
    rows = import_launches(default=[{8: 100, 16: 100}], tree=[{8: 95, 16: 300}])
    assert [row["tied_with_best"] for row in rows] == [True, True, True, False]
    found = findings()
    assert not found.keys() & {"hold", "loss"}
    assert "it takes 6 launches to tell" in found["undecided"]


def test_without_a_default_the_fastest_is_named_with_its_ties():
    import_launches(a=[{8: 100, 16: 100, 32: 300}], b=[{8: 99, 16: 101, 32: 100}], c=[{8: 500}])
    assert findings()["fastest"].endswith(": b from 8 B to 32 B (tied at 2 sizes).")


def test_the_last_printed_digit_leads_no_finding():
    rows = import_launches(default=at_8_bytes(*[0.05] * 6), tree=at_8_bytes(*[0.04] * 6))
    assert tied(rows) == {"default", "tree"}
    assert (rows[1]["verdict"], rows[1]["timer_step_us"]) == ("inconclusive", 0.01)
    found = findings()
    assert not found.keys() & {"hold", "loss"}
    assert "within the last printed digit of 10 ns" in found["undecided"]


def test_one_step_of_the_clock_that_the_samples_show_leads_no_finding():
    ticks = {"default_ompi": (3, 3, 3, 2), "near": (2, 2, 2, 3), "far": (5, 5, 5, 6)}
    files = {f"8_{name}_int32.csv": [1000 * n for n in it * 10] for name, it in ticks.items()}
    rows, _ = imported(pico(files))
    assert {row["median_us"]: row["tied_with_best"] for row in rows} == {2: True, 3: True, 5: False}
    assert {row["timer_step_us"] for row in rows} == {1}
    assert "loss" not in findings()
    assert "within the timer's step of 1.00 us" in findings()["undecided"]


def test_ties_are_decided_again_among_chosen_cases():
    rows = import_launches(default=at_8_bytes(10), a=at_8_bytes(50), b=at_8_bytes(51))
    assert tied(rows) == {"default"}
    Path("ids").write_text("1 2\n")
    assert tied(json.loads(collscope("show", "out", "--among=ids", "--json").stdout)) == {"a", "b"}
    assert "of the 2 cases chosen" in collscope("show", "out", "--among=ids").stdout
    for text in ["3", "one", ""]:
        Path("ids").write_text(text)
        assert "counted from 0" in collscope("show", "out", "--among=ids", expect=2).stderr


def test_picos_scatter_has_a_winner_only_at_small_sizes():
    rows, _ = imported(shared_data("pico/mare_nostrum/2025_04_14___12_48_39.tar.gz"))
    defaults = [row for row in rows if row["algorithm"] == "default"]
    assert [row["bytes"] >= 2**20 for row in defaults] == [it["tied_with_best"] for it in defaults]
    assert "hold" not in findings()
