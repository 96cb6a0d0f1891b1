"""Runs shell scripts on the nodes of scripts/cluster: four, unless NODES says otherwise."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from programs import COLLSCOPE, ROOT, execute, lacks_privilege
from skips import expected

REMOTE_SHELL = '#!/bin/sh\nhost=$1; shift; exec unshare --uts sh -c "hostname $host; $*"\n'
PRELUDE = f"""
set -eu
PATH={COLLSCOPE.parent}:$PATH
await() {{ for _ in $(seq 1200); do eval "$1" && return; sleep 0.1; done; return 99; }}
status() {{ "$@" && echo "exit 0" || echo "exit $?"; }}
"""

_STAND_INS = TemporaryDirectory(prefix="no-slurm-")


def keep_clients_inside():
    """Outside the cluster SLURM's clients would look for a controller, so stand-ins fail."""
    for name in filter(shutil.which, ["srun", "sbatch", "squeue", "sinfo", "scontrol", "sacct"]):
        path = Path(_STAND_INS.name, name)
        path.write_text(f"#!/bin/sh\necho '{name}: error: no controller here' >&2\nexit 1\n")
        path.chmod(0o755)
    os.environ["PATH"] = f"{_STAND_INS.name}:{os.environ['PATH']}"


def on_cluster(script, **variables):
    """What the script prints on the head node. It must leave no runner behind."""
    script = PRELUDE + script + "\n! pgrep -a collscope-run"
    path = str(variables.get("PATH", os.environ["PATH"]))
    variables["PATH"] = path.replace(f"{_STAND_INS.name}:", "")
    done = execute(ROOT / "scripts/cluster", "bash", "-c", script, env=variables, expect=None)
    if done.returncode == 77:
        pytest.skip(expected(done.stderr, when=lacks_privilege("--net", "--mount")))
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def hosts(launch):
    return " ".join(rank["host"] for rank in launch["ranks"])
