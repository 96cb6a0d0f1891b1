"""Generated legal programs must leave the same bytes in every buffer with a tuning as without.

COLLSCOPE_PROGRAMS sets how many are run; the default is 400.
"""

import json
import os
import random
import re
from collections import defaultdict
from functools import cache
from itertools import zip_longest
from pathlib import Path

import pytest

from programs import BUILD, COLLSCOPE, collscope, execute, library, version_of
from tunings import PRIVATE_COUNTS, SPLIT, launch, rule, write_table

PROGRAMS_PER_LAUNCH = 40
LAUNCHES = int(os.environ.get("COLLSCOPE_PROGRAMS", "400")) // PROGRAMS_PER_LAUNCH
# The library, ranks and nodes.
JOBS = [
    ("openmpi", 3, 1),
    ("mpich", 2, 1),
    ("openmpi", 4, 1),
    ("openmpi", 5, 2),
    ("mpich", 2, 1),
    ("openmpi", 2, 1),
    ("openmpi", 4, 2),
]


@cache
def algorithms():
    found = defaultdict(list)
    for row in json.loads(collscope("list", "--json").stdout):
        collective, name = row["collective"], row["algorithm"]
        needs_all_counts = collective in PRIVATE_COUNTS and re.search("bine|bruck|nomial", name)
        if re.fullmatch(r"(ref|shm)/\w+", name) and not needs_all_counts:
            found[collective].append(name)
    return found


def random_rules(dice, most_ranks):
    """Three ranges of sizes for each collective and rank count; some are left to the library."""
    for collective, names in algorithms().items():
        for ranks in range(2, most_ranks + 1):
            first, second = sorted(2**power for power in dice.sample(range(3, 18), 2))
            ranges = [(0, first), (first + 1, second), (second + 1, None)]
            for low, high in [(0, None)] if collective in PRIVATE_COUNTS else ranges:
                family = dice.choice(["ref/"] * 3 + ["shm/"] * 3 + [None])
                if family:
                    name = dice.choice(sorted({it for it in names if it.startswith(family)}))
                    yield rule(collective, ranks, name, low, high)
            for mode in ["nonblocking", "persistent"] if collective in SPLIT else []:
                yield rule(collective, ranks, "shm/auto", 0, dice.choice([first, None]), mode=mode)


def run_programs(name, number, *prefix, env=None):
    mpi, ranks, _ = JOBS[number % len(JOBS)]
    program = [BUILD / f"tests/random_programs-{mpi}", name]
    seeds = [number * PROGRAMS_PER_LAUNCH, PROGRAMS_PER_LAUNCH]
    command = [
        "timeout",
        120,
        *prefix,
        *launch(mpi, ranks),
        *program,
        *seeds,
    ]
    return execute(*command, env=env, expect=None)


def first_difference(ranks):
    for rank in range(ranks):
        plain, tuned = (Path(f"{it}.{rank}").read_text().splitlines() for it in ["plain", "tuned"])
        assert sum(line.startswith("program") for line in plain) == PROGRAMS_PER_LAUNCH
        for expected, got in zip_longest(plain, tuned):
            if expected.startswith("program"):
                program = expected
            if got not in (expected, expected.replace(" (wrote beyond the result)", "")):
                return f"{program}, rank {rank}: {expected!r} became {got!r}"
    return None


@pytest.mark.parametrize("number", range(LAUNCHES))
def test_a_tuning_changes_no_buffer(number):
    mpi, ranks, nodes = JOBS[number % len(JOBS)]
    write_table(list(random_rules(random.Random(number), ranks)), mpi)
    plain = run_programs("plain", number)
    assert plain.returncode == 0, plain.stderr
    variables = {"LD_PRELOAD": library("two_nodes")} if nodes == 2 else {}
    tuning = [COLLSCOPE, "exec", "--tuning=tuning", "--report", "--"]
    tuned = run_programs("tuned", number, *tuning, env=variables)
    assert first_difference(ranks) is None, tuned.stderr
    assert tuned.returncode == 0, tuned.stderr
    assert sum(map(int, re.findall(r"(\d+) calls? by", tuned.stderr))) > PROGRAMS_PER_LAUNCH
    assert "arguments" not in tuned.stderr
    replaced = " ".join(re.findall(r"^  (\w+), .* calls? by", tuned.stderr, re.MULTILINE))
    assert re.search(r"v\b", replaced)
    assert nodes > 1 or re.search(r"\bi", replaced)
    assert nodes > 1 or "_init" in replaced or version_of(mpi).startswith("MPICH 4.0")


def test_one_wrong_byte_is_a_difference():
    run_programs("plain", 0)
    run_programs("tuned", 0, env={"LD_PRELOAD": library("stray_write")})
    assert "bcast" in first_difference(JOBS[0][1])
