"""Two hosts in network namespaces, `n1` and `n2`, and the PyTorch that scripts/setup installs."""

import os
import shutil
from pathlib import Path

import pytest

from cluster import PRELUDE
from programs import COLLSCOPE, IS_SANITIZED, PRIVATE_NETWORK, ROOT, execute, require_namespaces
from skips import expected

# `on HOST COMMAND...` runs there. Each host has a second interface, which the job must not use.
_HOSTS = """
mount -t tmpfs tmpfs /run
echo 127.0.0.1 localhost >/run/hosts
for n in 1 2; do ip netns add n$n; echo 10.77.0.$n n$n >>/run/hosts; done
mount --bind /run/hosts /etc/hosts
ip link add eth0 netns n1 type veth peer name eth0 netns n2
for n in 1 2; do
  ip -netns n$n -batch - <<<"link add other0 type veth peer name other1
    address add 10.88.0.$n/24 dev other0
    address add 10.77.0.$n/24 dev eth0
    link set other0 up
    link set other1 up
    link set eth0 up
    link set lo up"
done
on() { ip netns exec "$1" unshare --uts sh -c 'hostname "$0" && exec "$@"' "$@"; }
"""


def on_two_hosts(script, **variables):
    """What the script prints. It must leave no runner behind."""
    require_namespaces()
    spaces = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    script = PRELUDE + _HOSTS + script + "\n! pgrep -a collscope"
    done = execute(*spaces, "bash", "-c", script, env=variables)
    return done.stdout + done.stderr


def pytorch():
    """The variables that put its python and torchrun first on PATH, with our package."""
    if IS_SANITIZED:
        pytest.skip(expected("Python cannot load a library that needs the sanitizers' runtime"))
    prefix = Path(os.environ.get("COLLSCOPE_TEST_PYTORCH", ROOT / ".pytorch"))
    if not (prefix / "bin/torchrun").exists():
        pytest.skip(
            expected("PyTorch is installed with micromamba", when=not shutil.which("micromamba"))
        )
    return {
        "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}",
        "PYTHONPATH": ROOT / "plot",
        "COLLSCOPE_PROGRAM": COLLSCOPE,
        "OMP_NUM_THREADS": 1,
        "PYTHONWARNINGS": "ignore::FutureWarning",
    }


def on_loopback(*command, env=None, expect=0):
    """In a network of its own, since PyTorch's store listens on every interface."""
    require_namespaces()
    variables = {"GLOO_SOCKET_IFNAME": "lo", **(env or {})}
    return execute(*PRIVATE_NETWORK, *command, env=variables, expect=expect)
