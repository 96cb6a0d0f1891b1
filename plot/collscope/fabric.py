"""The drawing half of `collscope fabric`: the heat map of a finished test."""

import argparse
import sys
from pathlib import Path

from collscope import command


def main() -> int:
    parser = argparse.ArgumentParser(prog="collscope plot", description=__doc__)
    parser.add_argument("test", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--formats", default="png,pdf")
    parser.add_argument("--title")
    parser.add_argument("--quiet", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    formats = arguments.formats.split(",")
    if not set(formats) <= {"png", "pdf", "svg"}:
        parser.error("--formats takes png, pdf and svg")

    def work() -> None:
        from collscope.figures.fabric_map import draw_map

        files = draw_map(arguments.test, arguments.out, formats, arguments.title)
        if not arguments.quiet:
            print(*files[1:], sep="\n")

    return command.run(work)


if __name__ == "__main__":
    sys.exit(main())
