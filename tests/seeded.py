"""Measurements for the tests of tuning, with their cases in a fixed order."""

import programs

SEED = "--seed=1"
BRIEF = ["--launches=3", "--iterations=3", "--time-per-case=1ms", SEED]


def measure(*arguments, **options):
    return programs.measure(SEED, *arguments, **options)
