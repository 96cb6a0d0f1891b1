"""Seeded faults on the links of scripts/cluster, inside which this runs. A line is a trial."""

import csv
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from instruments import COLLSCOPE

NODES = int(os.environ.get("NODES", "8"))
MEGABITS = 200
KINDS = ["node", "direction", "uplink", "two"]
# A link's queue holds back what leaves by it, so each direction has a device of its own.
Link = tuple[str, str]


def set_rates(halved: set[Link]) -> None:
    devices = {("s0", "out"): ["trunk0"], ("s0", "in"): ["trunk1"]}
    for n in range(1, NODES + 1):
        devices |= {(f"n{n}", "in"): [f"port{n}"], (f"n{n}", "out"): ["eth0", "-netns", f"n{n}"]}
    for link, (device, *where) in devices.items():
        rate = f"{MEGABITS // 2 if link in halved else MEGABITS}mbit"
        shape = ["root", "tbf", "rate", rate, "burst", "16kb", "latency", "400ms"]
        subprocess.run(["tc", *where, "qdisc", "replace", "dev", device, *shape], check=True)


def draw_fault(kind: str, dice: random.Random) -> set[Link]:
    node, other = (f"n{n}" for n in dice.sample(range(1, NODES + 1), 2))
    one_way = [dice.choice(["in", "out"])]
    both = ["in", "out"]
    places = {
        "none": [],
        "node": [(node, both)],
        "direction": [(node, one_way)],
        "uplink": [("s0", dice.choice([one_way, both]))],
        "two": [(node, both), (dice.choice([other, "s0"]), dice.choice([one_way, both]))],
    }[kind]
    return {(place, way) for place, ways in places for way in ways}


def links_named(faults: list[dict[str, str]]) -> set[Link]:
    """The two switches have one link between them, which either may stand for."""
    links = set()
    for fault in faults:
        ways = ["in", "out"] if fault["direction"] == "both" else [fault["direction"]]
        where = fault["where"]
        if (fault["kind"], where) == ("uplink", "s1,s0"):
            ways = [{"in": "out", "out": "in"}[it] for it in ways]
        if fault["kind"] == "uplink" and where in ("s0,s1", "s1,s0"):
            where = "s0"
        elif fault["kind"] != "node":
            where = f"{fault['kind']} {where}"
        links |= {(where, way) for way in ways}
    return links


def judge_by_fixed_share(pairs: Path, halved: set[Link]) -> tuple[int, bool]:
    """ClusterKit's rule: the pairs under 93% of the best, and whether they are the faulty ones."""

    def is_hit(sender: str, receiver: str) -> bool:
        is_first, to_first = (int(it[1:]) <= NODES // 2 for it in (sender, receiver))
        trunk = {("s0", "out" if is_first else "in")} if is_first != to_first else set()
        return bool(halved & {(sender, "out"), (receiver, "in"), *trunk})

    with pairs.open() as file:
        rates = {(it["from"], it["to"]): float(it["bandwidth_gbs"]) for it in csv.DictReader(file)}
    bad = {pair for pair, rate in rates.items() if rate < 0.93 * max(rates.values())}
    return len(bad), bad == {pair for pair in rates if is_hit(*pair)}


def run_trial(kind: str, seed: int, flags: list[str]) -> None:
    halved = draw_fault(kind, random.Random(seed))
    set_rates(halved)
    with TemporaryDirectory() as folder:
        test = Path(folder, "test")
        command = [str(COLLSCOPE), "fabric", "--json", f"--out={test}", f"--seed={seed}", *flags]
        # The heat map would only cost time.
        variables = os.environ | {"COLLSCOPE_PYTHON": "/bin/true"}
        done = subprocess.run(command, capture_output=True, text=True, check=False, env=variables)
        if done.returncode not in (0, 1, 4):
            sys.exit(done.stderr)
        is_right = links_named(json.loads(done.stdout)) == halved and done.returncode != 4
        bad_pairs, is_exact = judge_by_fixed_share(test / "pairs.csv", halved)
        result = {"kind": kind, "seed": seed, "right": is_right}
        result |= {"bad_pairs": bad_pairs, "exact": is_exact}
        print(json.dumps(result), flush=True)
        if not is_right:
            print(seed, sorted(halved), done.stdout, done.stderr, file=sys.stderr)
            print((test / "retests.csv").read_text(), file=sys.stderr)


def main() -> None:
    first, last, *flags = sys.argv[1:]
    # Five trials in seven have a fault.
    for seed in range(int(first), int(last)):
        faulty_before = seed - 2 * (seed // 7)
        run_trial("none" if seed % 7 > 4 else KINDS[faulty_before % 4], seed, flags)


if __name__ == "__main__":
    main()
