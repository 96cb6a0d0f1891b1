import json
from pathlib import Path

from peer_files import imported, osu
from programs import collscope


def findings(times_by_file, *flags):
    for name, launches in times_by_file.items():
        Path(name).write_text("".join(osu(times, "Broadcast") for times in launches))
    imported(*times_by_file, "--ranks=2", *flags)
    found = json.loads(collscope("show", "out", "--findings", "--json").stdout)
    return {finding["kind"]: finding["text"] for finding in found}


def test_a_loss_says_where_by_how_much_and_to_what():
    slow = [{8: 10, 16: 40 + i, 32: 20 + i} for i in range(6)]
    fast = [{8: 10, 16: 10 + i / 4, 32: 10 + i / 2} for i in range(6)]
    found = findings({"a": slow, "b": fast}, "--algorithms=default,tree")
    assert "at 16 B the default is 4.00× slower than tree (42.5 us against 10.6 us" in found["loss"]
    assert "2 of 3 sizes: to tree from 16 B to 32 B" in found["loss"]


def test_a_lower_median_within_the_noise_is_no_loss():
    noisy = [{8: time} for time in (5, 6, 7, 8, 14, 15)]
    found = findings({"a": [{8: 10}] * 6, "b": noisy}, "--algorithms=default,tree")
    assert "loss" not in found
    assert "hold" not in found
    assert "tree may be up to 2.00× faster (8 B); more launches would tell" in found["undecided"]
    assert "up to 133% (tree" in found["noise"]


def test_settings_are_compared_and_one_launch_is_unconfirmed():
    found = findings({"a": [{8: 10}], "b": [{8: 30}]}, "--settings=transport=shm,tcp")
    assert "transport=tcp is slower in 1 of 1 case, by up to 3.00×" in found["setting"]
    assert "unconfirmed" in found["setting"]
