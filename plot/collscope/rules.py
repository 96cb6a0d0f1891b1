"""The drawing half of `collscope rules --plot`: what each job shape and size gets."""

import argparse
import sys
from pathlib import Path

from collscope import command


def main() -> int:
    parser = argparse.ArgumentParser(prog="collscope rules", description=__doc__)
    parser.add_argument("tuning", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    arguments, flags = parser.parse_known_args()

    def work() -> None:
        from collscope.figures.rule_map import draw_maps

        draw_maps(arguments.tuning, flags, arguments.out)

    return command.run(work)


if __name__ == "__main__":
    sys.exit(main())
