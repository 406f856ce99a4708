"""Two controllers on shared state and an external database: the HA example."""

import fcntl

import pytest

from lab.admin import PROJECT
from lab.lab import DATABASE_PASSWORD
from lab.machine import wait_until
from lab.rehearsal import Rehearsal
from slurm import await_saved_queue, finish_job, only_old, srun, start_job, started_at


@pytest.fixture
def pair(lab):
    rehearsal = Rehearsal(lab, PROJECT / "examples/ha/cluster.yaml")
    rehearsal.provide_database()
    rehearsal.publish(SlurmctldTimeout=10)
    return rehearsal


def test_the_backup_takes_over_from_a_brand_new_primary(lab, pair):
    primary, backup = pair.controllers
    (login,) = pair.logins
    for node in lab.launch(primary, backup, login):
        node.settled()
    job = start_job(login)
    first = lab.hardware.nodes["hpc-a2nodes-0"]
    assert (
        len({node.out("sha256sum </etc/munge/munge.key") for node in (primary, backup, first)}) == 1
    )
    assert not first.succeeds("grep spool/slurm /proc/self/mountinfo /etc/fstab")
    assert "not in charge" in backup.agent("--sync").output
    await_saved_queue(primary)

    primary.kill()
    for node in (login, primary):
        node.patience = 400  # every call tries the dead primary first
    # The backup creates this node, and knows the primary's VM for the cluster's own.
    login.run("cd /home; sbatch --wait -o after -w hpc-a2nodes-1 --wrap hostname")
    assert login.read("/home/after") == "hpc-a2nodes-1\n"
    finish_job(login, job)
    login.wait_for("[ $(sacct -Xno State | grep -c COMPLETED) = 2 ]")

    login.run("scontrol update NodeName=hpc-a2nodes-0 State=POWER_DOWN")
    wait_until(lambda: first.name not in lab.cloud.compute.names, 120)
    primary.boot().settled()
    assert srun(login, "-w hpc-a2nodes-2 hostname") == "hpc-a2nodes-2"


def test_the_backup_may_boot_first_and_the_password_stays_secret(lab, pair):
    primary, backup = pair.controllers
    lab.launch(backup).wait_for_step("slurm:primary", "waiting for the primary")
    lab.launch(primary).settled()
    backup.settled().wait_for("[ $(scontrol ping | grep -c UP) = 2 ]")
    shown = primary.run(
        "chmod 644 /etc/slurm/slurmdbd.conf; agent --dry-run; agent; agent --status --json; agent"
        " --render /tmp/r; cat /tmp/r/* /proc/*/cmdline /var/log/console.log; grep -rhI ''"
        " /var/log/slurmboot /var/lib/slurmboot"
    ).output
    assert "DbdBackupHost" in shown and "$ecret" in DATABASE_PASSWORD and "$ecret" not in shown
    assert primary.out("stat -c '%a %U' /etc/slurm/slurmdbd.conf") == "600 slurm"

    lab.cloud.fail("secrets|compute/v1", 503)
    assert primary.reboot().settled().succeeds("sacctmgr -n list cluster | grep hpc")


@only_old
def test_controllers_take_turns_to_restart(lab, pair):
    primary, backup = (node.settled() for node in lab.launch(*pair.controllers))
    held = primary.out("cd /tmp; sbatch --parsable --hold --wrap true")
    state = lab.share("10.80.0.3", "/nfsshare")
    pair.publish(SlurmctldTimeout=10, SlurmdPort=6900)
    before = [started_at(node, "slurmctld") for node in (primary, backup)]
    with open(state / "slurmboot/controller.lock", "w") as turn:
        fcntl.lockf(turn, fcntl.LOCK_EX)
        agents = [node.spawn("agent") for node in (primary, backup)]
        for node, started in zip((primary, backup), before):
            node.wait_for_step("slurm:slurmctld", "waiting for the other controller")
            assert started_at(node, "slurmctld") == started
    assert [agent.wait(120) for agent in agents] == [0, 0]
    assert backup.out("squeue -ho %i") == held, "a restart lost the shared state"
    assert all(started_at(node, "slurmctld") != old for node, old in zip((primary, backup), before))


@only_old
def test_no_controller_starts_without_its_state_share_or_its_secret(lab, pair):
    primary = pair.controllers[0]
    lab.silence("10.80.0.3")
    lab.cloud.identity.roles["controller-account"].remove("roles/secretmanager.secretAccessor")
    lab.launch(primary).wait_for_step("mount:/var/spool/slurm", "10.80.0.3")
    primary.run("systemctl start slurmctld && ! pgrep slurmctld")
    lab.silence("10.80.0.3", False)
    error = primary.settled("failed").steps()["slurm:slurmdbd"]["error"]
    assert "controller-account needs roles/secretmanager.secretAccessor" in error
