"""`collscope exec` beside other tools, the user's own variables and the launchers' flags."""

import shutil
import sys
from pathlib import Path

import pytest

from cluster import on_cluster
from programs import BUILD, COLLSCOPE, IS_SANITIZED, ROOT, execute, launcher_of, library
from tunings import case, launch, replaced, tune_all, under_tuning

# How LD_PRELOAD arrives is the subject here, also where the user has not set it.
pytestmark = pytest.mark.stock("LD_PRELOAD")
both = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
PROFILE = "profiled 40 allreduces and 0 others\n"
TUNED = {"allreduce": 40}
PYTHON_SCRIPT = """#!{python}
import os, subprocess
os.environ["LD_PRELOAD"] = "{tool}"
words = ["{program}"]
"""


@both
@pytest.mark.parametrize("family", ["shm", "ref"])
def test_a_linked_profiler_sees_the_programs_calls_and_none_of_ours(mpi, family):
    tune_all(mpi, family)
    done = under_tuning(*launch(mpi, 2), case("profiled", mpi))
    assert (done.stdout, replaced(done.stderr)) == (PROFILE, TUNED)


@pytest.mark.stock
def test_reading_the_parameter_files_loads_none_of_open_mpis_components():
    tune_all("openmpi", "shm")
    tracing = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(Path.cwd() / "loaded")}
    under_tuning(*launch("openmpi", 2), case("same_bits", "openmpi"), env=tracing)
    traces = [path.read_text() for path in Path().glob("loaded.*")]
    [trace] = [text for text in traces if "/ompi_info" in text]
    assert "/mca_" not in trace


@pytest.mark.parametrize(
    ("mpi", "flags", "variables"),
    [
        ("openmpi", "", {"LD_PRELOAD": "{tool}"}),
        ("openmpi", "-x LD_PRELOAD={tool}", {}),
        ("openmpi", "env LD_PRELOAD={tool}", {}),
        ("openmpi", "--mca mca_base_env_list FOO=1;LD_PRELOAD={tool}", {}),
        ("openmpi", "", {"OMPI_MCA_mca_base_env_list": "LD_PRELOAD={tool}"}),
        ("openmpi", "", {"OMPI_MCA_mca_base_param_files": "{directory}/parameters"}),
        ("mpich", "", {"LD_PRELOAD": "{tool}"}),
        ("mpich", "-genv LD_PRELOAD {tool}", {}),
        ("mpich", "-env LD_PRELOAD={tool}", {}),
        ("mpich", "-genvnone", {"LD_PRELOAD": "{tool}"}),
        ("mpich", "-envlist LD_PRELOAD", {"LD_PRELOAD": "{tool}"}),
    ],
)
def test_the_users_own_preload_and_ours_both_arrive(mpi, flags, variables):
    names = {"tool": library(f"profiler-{mpi}"), "directory": Path.cwd()}
    Path("parameters").write_text("mca_base_env_list = LD_PRELOAD={tool}\n".format(**names))
    tune_all(mpi, "shm")
    done = under_tuning(
        *launch(mpi, 2),
        *[word.format(**names) for word in flags.split()],
        case("same_bits", mpi),
        env={name: value.format(**names) for name, value in variables.items()},
    )
    assert (done.stdout, replaced(done.stderr)) == (PROFILE, TUNED)


@both
@pytest.mark.parametrize(
    ("script", "profile"),
    [
        ("#!/bin/bash\nexport LD_PRELOAD={tool}\n{program}\ntrue", PROFILE),
        ("#!/bin/sh\nunset LD_PRELOAD\nexec {program}", ""),
        ("#!/bin/sh\nenv LD_PRELOAD={tool} {program}", PROFILE),
        (PYTHON_SCRIPT + "os.execv(words[0], words)", PROFILE),
        (PYTHON_SCRIPT + "subprocess.run(words, close_fds=False, env=os.environ)", PROFILE),
        (PYTHON_SCRIPT + "os.waitpid(os.posix_spawnp(words[0], words, os.environ), 0)", PROFILE),
    ],
    ids=["export", "unset", "env", "execv", "subprocess", "posix_spawnp"],
)
def test_a_script_that_sets_the_preload_anew_keeps_the_tuning(mpi, script, profile):
    names = {"tool": library(f"profiler-{mpi}"), "program": case("same_bits", mpi)}
    Path("wrapper").write_text(script.format(python=sys.executable, **names))
    Path("wrapper").chmod(0o755)
    tune_all(mpi, "shm")
    done = under_tuning(*launch(mpi, 2), "./wrapper")
    assert (done.stdout, replaced(done.stderr)) == (profile, TUNED)


def test_a_script_that_drops_the_tuning_too_is_left_alone():
    tune_all("openmpi", "shm")
    done = under_tuning("sh", "-c", "unset LD_PRELOAD COLLSCOPE_TUNING; env")
    assert "PATH=" in done.stdout
    assert "LD_PRELOAD=" not in done.stdout


def test_a_program_with_static_mpi_runs_untuned_and_is_told_why():
    compiler = launcher_of("mpich").replace("mpirun", "mpicc")
    source = ROOT / "tests/preload/cases/same_bits.c"
    if execute(compiler, "-static-mpi", source, "-o", "sums", expect=None).returncode:
        pytest.skip("this MPICH cannot be linked statically")
    tune_all("mpich", "shm")
    for command in (
        [COLLSCOPE, "exec", "--tuning=tuning", "--", *launch("mpich", 2), "./sums"],
        [*launch("mpich", 2), COLLSCOPE, "exec", "--tuning=tuning", "--", "./sums"],
    ):
        assert execute(*command).stderr.count("./sums has MPI linked statically") == 1
    assert "statically" not in under_tuning(*launch("mpich", 2), case("same_bits", "mpich")).stderr


def test_one_program_of_several_may_have_a_preload_of_its_own():
    tune_all("openmpi", "shm")
    program = case("same_bits", "openmpi")
    first = ["-x", f"LD_PRELOAD={library('profiler-openmpi')}", program]
    done = under_tuning(*launch("openmpi", 1), *first, ":", "-n", 1, program)
    assert (done.stdout, replaced(done.stderr)) == (PROFILE, TUNED)


def test_srun_may_limit_the_variables_that_it_exports():
    tune_all("openmpi", "shm")
    output = on_cluster(
        f"""for list in NONE ALL,LD_PRELOAD={library("profiler-openmpi")}; do
          collscope exec --tuning tuning --report -- \\
            srun --mpi=pmix -N 2 -n 2 --export=$list {case("same_bits", "openmpi")}
        done"""
    )
    assert (output.count("40 calls by shm/auto"), output.count(PROFILE)) == (2, 1)


@both
def test_a_job_in_which_some_ranks_lack_the_library_stops_with_a_message(mpi):
    tune_all(mpi, "shm")
    program = case("same_bits", mpi)
    first = [COLLSCOPE, "exec", "--tuning=tuning", "--", program]
    command = [*launch(mpi, 1), *first, ":", "-n", 1, program]
    done = execute(*command, env={"COLLSCOPE_START_TIMEOUT": 1}, expect=3)
    assert "some of them lack the preload library" in done.stderr


def test_a_recording_of_some_ranks_is_refused_with_a_message():
    tune_all("openmpi", "shm")
    program = case("same_bits", "openmpi")
    first = [COLLSCOPE, "exec", "--tuning=tuning", "--", program]
    second = [COLLSCOPE, "record", "--out=app", "--", program]
    done = execute(*launch("openmpi", 1), *first, ":", "-n", 1, *second)
    assert "only some ranks run under `collscope record`" in done.stderr


@both
@pytest.mark.parametrize("inside", [[], ["sh", "-c", 'ASAN_OPTIONS=detect_leaks=0 exec "$0"']])
def test_a_program_with_address_sanitizer_is_tuned(mpi, inside):
    if IS_SANITIZED:
        pytest.skip("this build has another compiler's sanitizer")
    compiler = launcher_of(mpi).replace("mpirun", "mpicc")
    if execute(compiler, "--version", expect=None).returncode:
        pytest.skip("the library's compiler wrapper has no compiler")
    execute(compiler, "-fsanitize=address", ROOT / "tests/preload/cases/same_bits.c", "-o", "sums")
    tune_all(mpi, "ref")
    done = under_tuning(*launch(mpi, 2), *inside, "./sums", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert replaced(done.stderr) == TUNED


def test_a_library_with_the_standard_abi_gets_none_of_our_handles():
    tune_all("openmpi", "shm")
    command = [*launch("openmpi", 2), case("same_bits", "openmpi")]
    report = under_tuning(*command, env={"LD_PRELOAD": library("standard_abi")}).stderr
    assert (replaced(report), report.count("binary interface")) == ({}, 1)


def test_an_engine_that_does_not_load_is_named_with_the_loaders_reason():
    shim = shutil.copy(BUILD / "lib/libcollscope-preload.so", Path.cwd())
    Path("libcollscope-preload-openmpi.so").write_text("cut short")
    command = [*launch("openmpi", 2), "-x", f"LD_PRELOAD={shim}", case("same_bits", "openmpi")]
    assert execute(*command).stderr.count("preload-openmpi.so: file too short") == 1


@both
def test_the_engine_does_not_need_the_programs_cxx_library(mpi):
    if IS_SANITIZED:
        pytest.skip("the sanitizers need the shared one")
    needed = execute("readelf", "-d", BUILD / f"lib/libcollscope-preload-{mpi}.so").stdout
    assert "libc.so" in needed
    assert "libstdc++" not in needed
    assert "libcollscope.so" not in needed
