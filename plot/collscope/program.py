"""Asks the `collscope` program, which computes every estimate."""

import os
import shutil
import subprocess
import sysconfig
import warnings
from pathlib import Path

from collscope.errors import InputError, MachineError

_EXIT_STOPPED = 3


def find() -> str | None:
    """The one named in COLLSCOPE_PROGRAM, installed or built beside this package, or in PATH."""
    package = Path(__file__).resolve().parent
    candidates = [
        os.environ.get("COLLSCOPE_PROGRAM", ""),
        package / "../../../../bin/collscope",
        package / "../../build/bin/collscope",
        Path(sysconfig.get_path("scripts"), "collscope"),
        "collscope",
    ]
    return next(filter(None, (shutil.which(str(name)) for name in candidates if name)), None)


def ask(command: str, run: Path, *flags: str, quiet: bool = False) -> str:
    """The command's standard output. Its warnings become Python's."""
    program = find()
    if program is None:
        raise InputError("cannot find the collscope program; name it in COLLSCOPE_PROGRAM")
    done = subprocess.run(
        [program, command, str(run.absolute()), *flags], capture_output=True, check=False
    )
    messages = done.stderr.decode(errors="replace")
    cause = messages.rpartition("error: ")[2].strip()
    if done.returncode == _EXIT_STOPPED and done.stdout and (command, *flags) == ("show", "--csv"):
        # The table is printed before summary.csv is saved, so a run on a full disk can be drawn.
        warnings.warn(cause, stacklevel=2)
    elif done.returncode == _EXIT_STOPPED:
        raise MachineError(cause)
    # With 1, it reports that a case failed.
    elif done.returncode not in (0, 1) or not done.stdout:
        raise InputError(cause or f"{program} ended with status {done.returncode}")
    for line in messages.splitlines():
        if line.startswith("warning: ") and not quiet:
            warnings.warn(line.removeprefix("warning: "), stacklevel=2)
    return done.stdout.decode(errors="replace")
