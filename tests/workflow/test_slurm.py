"""The demo study on a real one-node Slurm. Opt in with LAYERLAB_TEST_SLURM=1, as root.

It needs slurmctld, slurmd, slurm-client and the `slurm` extra, and starts its own daemons on
loopback. Jobs lose SLURM_CONF, so it writes /etc/slurm/slurm.conf, and only where there is none.
"""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not os.environ.get("LAYERLAB_TEST_SLURM"), reason="opt-in")
CONFIG = Path("/etc/slurm/slurm.conf")
TRAINING = ("supernet", "search", "inherit", "pretrain", "finetune", "probe")


def output(*arguments):
    return subprocess.run(arguments, capture_output=True, text=True).stdout


def wait_for(condition, seconds):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


@pytest.fixture
def slurm(tmp_path_factory):
    state, host = tmp_path_factory.mktemp("slurm"), socket.gethostname().partition(".")[0]
    with CONFIG.open("x") as file:
        file.write(f"""
            ClusterName=test
            SlurmctldHost={host}(127.0.0.1)
            CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
            AuthType=auth/none
            CredType=cred/none
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            MpiDefault=none
            MinJobAge=43200
            SelectType=select/cons_tres
            SelectTypeParameters=CR_Core
            SchedulerParameters=batch_sched_delay=0
            SlurmdParameters=config_overrides
            StateSaveLocation={state}
            SlurmdSpoolDir={state}
            SlurmctldPidFile={state}/slurmctld.pid
            SlurmdPidFile={state}/slurmd.pid
            NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000
            PartitionName=all Nodes={host} Default=YES
        """)
    daemons = []
    try:
        daemons += [subprocess.Popen([name, "-D"]) for name in ("slurmctld", "slurmd")]
        wait_for(lambda: "idle" in output("sinfo"), 60)
        yield
    finally:
        output("scancel", "--me")
        for daemon in daemons:
            daemon.terminate()
            daemon.wait()
        CONFIG.unlink()


@pytest.mark.timeout(2400)
@pytest.mark.usefixtures("slurm", "workdir")
def test_a_cancelled_pretraining_job_resumes():
    Path("demo.yaml").write_text("extends: demo")
    options = ["--profile", "slurm", "--slurm-no-account", "--slurm-status-command", "squeue"]
    options += [
        "--slurm-init-seconds-before-status-checks",
        "2",
        "--seconds-between-status-checks",
        "2",
    ]
    options += ["--set-resources", *(f"{rule}:gpu=0" for rule in TRAINING)]
    options += ["--set-threads", *(f"{rule}=1" for rule in TRAINING)]
    with subprocess.Popen(
        [sys.executable, "-m", "layerlab", "run", "demo.yaml", *options],
        env=os.environ | {"LAYERLAB_CHECKPOINT_SECONDS": "1"},
    ) as study:
        try:
            saved = "results/_artifacts/pretrain/elc-bert*/resume/*.previous"
            wait_for(lambda: study.poll() is not None or list(Path().glob(saved)), 900)
            jobs = output("squeue", "--noheader", "--format=%i %k").splitlines()
            (job,) = [line.split()[0] for line in jobs if "pretrain" in line and "elc-bert" in line]
            output("scancel", job)
            assert study.wait() == 0
        finally:
            study.terminate()
    assert "resuming at step" in next(Path("results/demo/logs/pretrain").glob("elc*")).read_text()
    assert Path("results/demo/leaderboard.html").exists()
