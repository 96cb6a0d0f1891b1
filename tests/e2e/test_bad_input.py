"""Bad input exits 2 with the cause, and nothing is run or written."""

import shutil
from pathlib import Path

import pytest

from programs import MPIRUN, QUICK, ROOT, by_hand, collscope, library


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"sizs": 8}', 'e.json:2: sizs: unknown key "sizs"; did you mean "sizes"?'),
        ('{"sizes": "4 KiBs"}', 'did you mean "KiB"?'),
        ('{\n\n"algorithms": "mpi/rign"}', 'e.json:3: algorithms: "mpi/rign": no algorithm'),
        ('{"datatypes": "flaot32"}', 'did you mean "float32"?'),
        ('{"ops": "band"}', "not defined on float32"),
        ('{"ranks": [2\n4]}', "e.json:2:1: broken JSON"),
        (" " * 2**24 + "{}", "16 MiB"),
    ],
    ids=range(7),
)
def test_a_bad_experiment(text, message):
    Path("e.json").write_text(text)
    assert message in collscope("run", "e.json", "--out=out", expect=2).stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rnu"], 'did you mean "run"?'),
        (["run", "--rank", "2"], 'did you mean "--ranks"?'),
        (["run", "missing.json"], "there is no file missing.json"),
        (["run", "--sync=barier"], 'did you mean "barrier"?'),
        (["run", "--collectives=bcast", "--algorithms=ref/knomial:radix=1"], "out of range"),
        (["run", "--algorithms=none.so:symbol=f"], "there is no file none.so"),
        (["run", f"--algorithms={library('functions')}:symbol=f"], 'has no symbol "f"'),
        (["run", f"--algorithms={library('functions')}"], ":symbol=NAME"),
        (["show", "."], "not a run directory"),
        (["plot", "."], "not a run directory"),
        (["verify", "--algorithms=mpi/ring"], "no schedule to prove"),
        (["verify", "--ranks=2", "--roots=7"], "no rank 7 among 2"),
        (["run", "--algorithms=ref/knomial"], "bcast, gather, reduce, scatter"),
        (["run", "--algorithms=f.c:symbol=f"], "shared library"),
        (["run", "--sizes", "8", "64"], "commas"),
        (["verify", "--ranks=0"], "--ranks: 0 is out of range"),
    ],
)
def test_bad_arguments(arguments, message):
    assert message in collscope(*arguments, expect=2).stderr
    assert not list(Path().iterdir())


def test_a_file_that_is_no_library():
    Path("text.so").write_text("not a library")
    assert "cannot load" in collscope("run", "--algorithms=text.so:symbol=f", expect=2).stderr


def test_an_existing_directory_is_never_overwritten():
    Path("out").mkdir()
    Path("out/summary.csv").write_text("mine")
    assert "never overwritten" in collscope("run", "--out=out", expect=2).stderr
    assert "never overwritten" in by_hand(2, "--out=out", expect=2).stderr
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]


def test_another_world_size_by_hand():
    done = by_hand(3, "--ranks=2", "--out=out", expect=2)
    assert done.stderr.count("asks for 2 ranks, but this launch has 3") == 1
    assert not Path("out").exists()


def test_a_launcher_that_starts_another_world_size():
    launcher = Path("launcher")
    launcher.write_text(f'#!/bin/bash\nexec {" ".join(MPIRUN)} -n 1 "${{@: -3}}"\n')
    launcher.chmod(0o755)
    variables = {"COLLSCOPE_MPIRUN": launcher.absolute()}
    done = collscope("run", *QUICK, "--ranks=2", env=variables, expect=2)
    assert "asked for 2 ranks, but the launcher started 1 rank" in done.stderr


def test_a_tuning_leaves_a_folder_called_proof_alone():
    Path("proof").mkdir()
    stored = ROOT / "tests/formats/v1/run"
    assert "proof exists" in collscope("tune", f"--from={stored}", "--out=.", expect=2).stderr


def test_a_misspelt_algorithm_for_a_workload():
    flags = [f"--workload={ROOT}/tests/formats/v1/workload.jsonl", "--algorithms=ref/rnig"]
    assert "ref/ring" in collscope("tune", *flags, expect=2).stderr


def test_output_goes_through_a_link():
    Path("link").symlink_to("file")
    collscope("export", "--format=goal", "--ranks=2", "--algorithms=ref/ring", "--out=link")
    assert Path("file").read_text().startswith("num_ranks 2")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"count":2,', f'"count":{2**62},'),
        ('"root":0', '"root":2'),
        ('"launches": 2', '"launches": "2"'),
        ('"platforms": {}', '"deep": ' + "[" * 10**5 + "]" * 10**5),
    ],
    ids=range(4),
)
def test_a_damaged_manifest(old, new):
    manifest = Path(shutil.copytree(ROOT / "tests/formats/v1/run", "run"), "manifest.json")
    manifest.write_text(manifest.read_text().replace(old, new))
    assert "damaged" in collscope("show", "run", expect=2).stderr
