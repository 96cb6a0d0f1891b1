"""No program or library looks for libraries in the current directory."""

import re
from pathlib import Path

import pytest

from programs import BUILD, execute


def elf_files(*directories):
    def is_elf(path):
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    files = [path for it in directories for path in it.rglob("*") if "CMakeFiles" not in path.parts]
    return [path for path in files if path.is_file() and is_elf(path)]


def unsafe_entries(file):
    """Those that are empty or relative. $ORIGIN stands for the file's own directory."""
    paths = re.findall(r"\(R(?:UN)?PATH\).*?\[(.*)\]", execute("readelf", "-d", file).stdout)
    entries = [entry for path in paths for entry in path.split(":")]
    return [entry for entry in entries if not entry.startswith(("/", "$ORIGIN/"))]


def test_nothing_built_or_installed_has_an_empty_or_relative_entry():
    execute("cmake", "--install", BUILD, "--prefix", Path("prefix").absolute())
    files = elf_files(BUILD / "bin", BUILD / "lib", BUILD / "tests", Path("prefix"))
    assert {BUILD / "lib/libcollscope-preload.so", Path("prefix/bin/collscope")} <= set(files)
    assert [file for file in files if unsafe_entries(file)] == []


@pytest.mark.parametrize(("runpath", "unsafe"), [("/usr/lib:", [""]), ("$ORIGIN/a:lib", ["lib"])])
def test_such_an_entry_is_noticed(runpath, unsafe):
    execute("cc", "-shared", "-x", "c", "/dev/null", f"-Wl,-rpath,{runpath}", "-o", "a.so")
    assert unsafe_entries(Path("a.so")) == unsafe
