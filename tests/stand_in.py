"""A made-up allocation of 32,768 ranks, whose launcher is tests/scale/stand_in_launcher.cpp."""

import json
from pathlib import Path

RANKS = 32768
LATE_RANK = 20001


def allocation(build: Path, per_node: int = 128) -> tuple[list[str], dict[str, str]]:
    """Writes its site file here. Returns an experiment's flags, and the variables of its job."""
    nodes = RANKS // per_node
    launcher = {
        "program": str(build / "tests/stand_in_launcher"),
        "arguments": ["{ranks} {ranks_per_node}"],
    }
    scheduler = {"job_variable": "STAND_IN_JOB", "host_file_variable": "STAND_IN_HOSTS"}
    site = {
        "launcher": "stand_in",
        "launchers": {"stand_in": launcher},
        "scheduler": "stand_in",
        "schedulers": {"stand_in": scheduler},
        "cores_per_node": per_node,
    }
    Path("site.json").write_text(json.dumps(site))
    Path("hosts").write_text("".join(f"nid{1000 + node:06}\n" * per_node for node in range(nodes)))
    flags = ["--site=site.json", f"--nodes={nodes}", f"--ranks-per-node={per_node}"]
    return flags, {"STAND_IN_JOB": "7", "STAND_IN_HOSTS": str(Path("hosts").absolute())}
