"""An installation works wherever it is put. scripts/test-installs tries those that compile anew."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from programs import BUILD, IS_SANITIZED, QUICK, ROOT, execute, summary
from tunings import application, invent_times, launch

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="a sanitized build is not for installing")


def installed():
    execute("cmake", "--install", BUILD, "--prefix", Path("first").absolute())
    return "first"


def packed():
    execute("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path("packed").absolute())
    (archive,) = Path("packed").glob("collscope-*.tar.gz")
    shutil.unpack_archive(archive, "unpacked")
    return next(Path("unpacked").iterdir())


@pytest.mark.parametrize("make", [installed, packed])
def test_a_moved_installation_measures_reports_and_tunes(make):
    prefix = Path(make()).rename("moved").absolute()
    program = prefix / "bin/collscope"
    assert str(ROOT) not in execute("readelf", "-d", program, *prefix.glob("lib/*.so")).stdout
    flags = ["--sizes=8", "--algorithms=default,shm/flat", "--observe=false", "--out=out"]
    execute(
        program,
        "run",
        prefix / "share/collscope/configs/experiments/quickstart.json",
        *QUICK,
        *flags,
    )
    assert [row["status"] for row in summary()] == ["ok", "ok"]
    assert str(ROOT) not in json.dumps(json.loads(Path("out/manifest.json").read_text())["site"])
    execute(program, "report", "out", env={"COLLSCOPE_PYTHON": sys.executable})
    assert "shm/flat" in Path("out/report.html").read_text()
    invent_times(lambda case: 900 if case["algorithm"] == "default" else 100)
    execute(program, "tune", "--from=out")
    command = [*launch("openmpi", 2), application("openmpi"), "types"]
    assert (
        "by shm/flat" in execute(program, "exec", "--tuning=out", "--report", "--", *command).stderr
    )
