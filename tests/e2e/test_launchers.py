"""Launchers and schedulers as data. PALS, Flux, jsrun, PBS and LSF are scripts that stand in."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from programs import MPIRUN, QUICK, collscope, launches, measure, summary

SMALL = ["--sizes=64", "--algorithms=default", "--observe=false"]


def program(name, text):
    path = Path("bin", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/bin/bash\n" + text)
    path.chmod(0o755)
    return {"PATH": f"{path.parent.absolute()}:{os.environ['PATH']}"}


def command_of(*flags, **options):
    """The words between the launcher and the runner."""
    line = collscope("plan", *SMALL, *flags, **options).stdout.splitlines()[-1]
    words = [word for word in shlex.split(line)[:-3] if not re.match("[A-Z_]+=", word)]
    return " ".join(words[1:])


@pytest.mark.parametrize(
    ("site", "flags"),
    [
        ("pals", "--envall -n 8 --ppn 2 --cpu-bind core"),
        ("flux", "run -n 8 -N 4 --exclusive -o cpu-affinity=per-task"),
        ("jsrun", "-n 4 -r 1 -c ALL_CPUS -a 2 -b packed:1"),
    ],
)
def test_each_shipped_launcher_gets_its_own_flags(site, flags):
    Path("site.json").write_text(json.dumps({"inherits": site, "cores_per_node": 8}))
    assert command_of("--site=site.json", "--nodes=4", "--ranks-per-node=2") == flags


def test_pals_is_known_by_its_path_and_not_taken_for_hydra():
    program("pals/1.6/mpiexec", "echo 'mpiexec version 1.6'")
    variables = {"COLLSCOPE_MPIRUN": Path("bin/pals/1.6/mpiexec").absolute()}
    done = collscope("plan", *SMALL, "--libraries=mpich", "--ranks=2", env=variables)
    assert "--cpu-bind core" in done.stdout
    assert "pals is described from its manual, and untested" in done.stderr


def test_a_user_s_own_launcher_runs_and_its_values_stay_whole():
    variables = program(
        "go", f'printf "%s\\n" "$@" > words; exec {shlex.join(MPIRUN)} -n "$2" "${{@:5}}"'
    )
    arguments = ["--count {ranks}", "--note {plugin}", "--hosts {nodes}", "{if_gpus}--gpus"]
    site = {"launcher": "mine", "plugin": "two words"}
    site["launchers"] = {"mine": {"program": "go", "arguments": arguments}}
    Path("site.json").write_text(json.dumps(site))
    assert measure(*SMALL, "--ranks=2", "--site=site.json", env=variables)[0]["status"] == "ok"
    assert Path("words").read_text().splitlines()[:4] == ["--count", "2", "--note", "two words"]


def test_a_template_that_would_take_the_rank_count_with_it_is_refused():
    mine = {"program": "go", "arguments": ["-n {ranks} -N {ranks_per_node}"]}
    Path("site.json").write_text(json.dumps({"launcher": "mine", "launchers": {"mine": mine}}))
    done = collscope("plan", *SMALL, "--ranks=2", "--site=site.json", expect=2)
    assert "would get no rank count" in done.stderr


def test_a_job_is_not_sized_by_the_cores_of_the_login_node():
    flags = ["submit", "--dry-run", "--site=pbs", *SMALL]
    done = collscope(*flags, "--nodes=2", "--ranks-per-node=1000")
    assert "select=2:ncpus=1000:mpiprocs=1000" in done.stdout
    assert "oversubscribed" not in done.stderr
    assert 'give the site "cores_per_node"' in collscope(*flags, "--ranks=2000", expect=2).stderr


def test_a_rehearsal_on_one_node_says_that_it_does_not_cover_several():
    done = collscope("doctor", "--rehearse", *SMALL, "--nodes=4")
    assert "the rehearsal has only one" in done.stdout


@pytest.mark.parametrize(
    ("site", "message"),
    [
        ({"launchers": {"srun": {"argumnets": []}}}, 'did you mean "arguments"?'),
        ({"launchers": {"srun": {"arguments": ["-n {rank}"]}}}, "unknown field {rank}; did you"),
        ({"launchers": {"srun": {"arguments": ["-n {ranks"]}}}, "no closing brace"),
        ({"launchers": {"mine": {"program": "go"}}}, "how many {ranks}"),
        ({"launchers": {"srun": {"arguments": ["-n\u00a0{ranks}"]}}}, "no-break space"),
        ({"launchers": {"srun": {"arguments": ["-n {ranks}", "-N", "{nodes}"]}}}, "one template"),
        ({"launchers": {"srun": {"environment": ["FOO"]}}}, "as NAME=value"),
        ({"launchers": {"srun": {"bindings": {"cores": "core"}}}}, "core, socket, numa or none"),
        ({"schedulers": {"mine": {"job_variable": "JOB"}}}, '"host_file_variable" or'),
        ({"inherits": "pbs", "qos": "high"}, 'no option for the qos "high"'),
        ({"schedulers": {"pbs": {"options": ["-q {queue}"]}}}, "unknown field {queue}"),
        ({"schedulers": {"pbs": {"state": "(open"}}}, "no regular expression"),
        ({"scheduler": "psb"}, "unknown scheduler"),
        ({"scheduler": "flux"}, 'without "submit"'),
        ({"inherits": "jsrun", "binding": "numa"}, "no binding to a numa"),
        ({"inherits": "pbs", "partition": "q", "partitions": {"q": {"max_nodes": 2}}}, "at most 2"),
    ],
)
def test_a_bad_description_or_request_queues_nothing(site, message):
    variables = program("qsub", "touch queued")
    Path("site.json").write_text(json.dumps(site | {"cores_per_node": 4}))
    flags = [*SMALL, "--nodes=2,4", "--site=site.json", "--out=out"]
    assert message in collscope("submit", *flags, env=variables, expect=2).stderr
    assert not Path("queued").exists()
    assert not Path("out").exists()


@pytest.mark.parametrize(("typed", "meant"), [("sruun", "srun"), ("mpirn", "mpirun")])
def test_a_misspelt_launcher_gets_a_suggestion(typed, meant):
    Path("site.json").write_text(json.dumps({"launcher": typed}))
    done = collscope("run", *SMALL, "--site=site.json", "--out=out", expect=3)
    assert f'did you mean "{meant}"?' in done.stderr


# Each runs its job at once, from another directory, and then says what the real one would.
SCHEDULERS = {
    "pbs": {
        "qsub": 'script=$PWD/${@: -1}; printf "%s\\n" "$@" > "$SEEN"; cd /\n'
        'PBS_JOBID=41.server PBS_NODEFILE=$HOSTS bash "$script"; echo 41.server',
        "qstat": '[ -e "$DONE" ] && { echo "qstat: Unknown Job Id $2" >&2; exit 153; }\n'
        'printf "Job Id: $2\\n    job_state = Q\\n"',
    },
    "lsf": {
        "bsub": 'printf "%s\\n" "$@" > "$SEEN"\n'
        'LSB_JOBID=41 LSB_DJOB_HOSTFILE=$HOSTS "${@: -2}"\n'
        'echo "Job <41> is submitted to default queue <normal>."',
        "bjobs": '[ -e "$DONE" ] && echo "Job <41> is not found" >&2 || echo PEND',
    },
}


@pytest.mark.parametrize(
    ("scheduler", "job", "options"),
    [
        (
            "pbs",
            "41.server",
            "-l select=1:ncpus=2:mpiprocs=2 -l place=scatter:excl -l walltime=00:09:00 -A me",
        ),
        ("lsf", "41", "-n 2 -R span[ptile=2] -x -W 9 -P me"),
    ],
)
def test_submit_show_and_the_job_itself(scheduler, job, options):
    for name, text in SCHEDULERS[scheduler].items():
        variables = program(name, text)
    Path("hosts").write_text(f"{os.uname().nodename}\n" * 2)
    variables |= {name: Path(name.lower()).absolute() for name in ["SEEN", "HOSTS", "DONE"]}
    # Open MPI would look for the real scheduler.
    variables |= {"OMPI_MCA_ras": "^tm,lsf", "OMPI_MCA_plm": "^tm,lsf"}
    flags = [*SMALL, *QUICK, f"--site={scheduler}", "--ranks=2", "--account=me", "--time=9min"]
    collscope("submit", *flags, "--after=7", "--out=o u t", env=variables)
    seen = " ".join(Path("seen").read_text().split())
    assert options in seen
    assert {"pbs": "-W depend=afterany:7", "lsf": "-w ended(7)"}[scheduler] in seen
    assert "pending" in collscope("show", "o u t", env=variables).stdout
    Path("done").touch()
    assert "ended" in collscope("show", "o u t", "--follow", env=variables).stdout
    assert summary("o u t")[0]["status"] == "ok"
    assert launches("o u t")[0]["job"]["id"] == job
    assert "measured and checked" in Path(f"o u t/jobs/1-node-{job}.log").read_text()


def test_someone_else_s_run_cannot_choose_the_command_that_show_runs():
    collscope("run", *SMALL, *QUICK, "--ranks=2", "--out=out")
    scheduler = {"job_variable": "X", "status": ["touch pwned"]}
    Path("out/site.json").write_text(json.dumps({"schedulers": {"mine": scheduler}}))
    manifest = json.loads(Path("out/manifest.json").read_text())
    manifest["site"]["source"] = str(Path("out/site.json").absolute())
    Path("out/manifest.json").write_text(json.dumps(manifest))
    Path("out/jobs").mkdir()
    job = {"job": "1", "nodes": 1, "log": "", "scheduler": "mine"}
    Path("out/jobs/submitted.jsonl").write_text(json.dumps(job) + "\n")
    assert "COLLSCOPE_SITE" in collscope("show", "out").stdout
    assert not Path("pwned").exists()
