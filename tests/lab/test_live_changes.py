"""Updates to a running cluster take the mildest action that works, and jobs survive them."""

import pytest

from slurm import (
    boot,
    finish_job,
    only_new,
    only_old,
    publish,
    srun,
    start_job,
    started_at,
    state_of,
)
from spec import counted, nfs, runs, small_cluster

DAEMONS = ("munge", "slurmctld", "slurmd")


def test_each_change_gets_the_mildest_action_and_the_job_survives(lab):
    controller, compute = boot(lab, "hpc-cpu-0")
    job = start_job(controller)

    def update(**keys):
        publish(lab, **keys)
        before = [started_at(node, *DAEMONS) for node in (controller, compute)]
        log = controller.agent().stderr + compute.agent().stderr
        return log, [
            started_at(node, *DAEMONS) != old for node, old in zip((controller, compute), before)
        ]

    log, restarted = update(runners=[counted("a")])
    assert "slurm:" not in log and restarted == [False, False] and runs(compute) == ["a"]

    extra = {
        "partition_name": "long",
        "partition_nodeset": ["cpu"],
        "partition_conf": {"maxtime": "2-0"},
    }
    partitions = [*small_cluster()["partitions"], extra]
    publish(lab, partitions=partitions)
    assert "+PartitionName=long" in controller.agent("--dry-run").stdout
    log, restarted = update(partitions=partitions)
    assert "scontrol reconfigure" in log and restarted == [False, False]
    compute.wait_for("sinfo -hp long -o %l | grep -x 2-00:00:00")

    # Before 23.11, a new node takes a restart of every daemon.
    log, restarted = update(partitions=partitions, nodeset={"node_count_static": 3})
    assert restarted == [lab.suite == "bookworm"] * 2
    lab.launch(lab.container("hpc-cpu-2", "compute")).settled()
    assert srun(controller, "-w hpc-cpu-2 hostname") == "hpc-cpu-2"
    finish_job(controller, job)


@pytest.mark.parametrize(
    "settings",
    [
        {"slurm_conf": {"NoSuchSetting": 1}},
        {"slurm_conf": {"SchedulerType": "sched/none-such"}},
        {"cgroup_conf": {"ConstrainCorez": "yes"}},
    ],
    ids=["unknown-key", "unknown-plugin", "cgroup-key"],
)
def test_an_invalid_config_leaves_the_old_in_force(lab, settings):
    controller, compute = boot(lab, "hpc-cpu-0")
    job = start_job(controller)
    files = controller.out("cat /etc/slurm/{slurm,cgroup}.conf")
    publish(lab, controller=settings)
    controller.agent(status=1)
    assert controller.out("cat /etc/slurm/{slurm,cgroup}.conf") == files
    finish_job(controller, job)
    publish(lab)
    controller.agent()
    assert srun(controller, "hostname") == "hpc-cpu-0"


def test_a_failed_update_drains_and_only_our_own_drain_is_cleared(lab):
    controller, compute = boot(lab, "hpc-cpu-0")
    job = start_job(controller)
    publish(lab, compute_startup_script=[counted("tune", "test -e /fixed")])
    compute.agent(status=1)
    assert state_of(controller, "hpc-cpu-0") == "draining slurmboot: tune failed"
    finish_job(controller, job)
    compute.run("touch /fixed; agent")
    controller.wait_for("sinfo -hn hpc-cpu-0 -o %T | grep -x idle")

    controller.run("scontrol update NodeName=hpc-cpu-0 State=DRAIN Reason='bad cable'")
    compute.run("rm /fixed; ! agent --reapply && touch /fixed && agent")
    assert state_of(controller, "hpc-cpu-0") == "drained bad cable"


@only_old
def test_a_reboot_waits_for_a_real_job(lab):
    controller, compute = boot(lab, "hpc-cpu-0")
    job = start_job(controller)
    publish(lab, compute_startup_script=[counted("driver", reboot=True), counted("after")])
    assert "jobs are running" in compute.agent(status=3).stderr
    finish_job(controller, job)
    compute.wait_for("! pgrep slurmstepd")
    compute.agent(status=None)
    compute.wait_for("grep after /var/runs")
    assert srun(compute.settled(), "hostname") == "hpc-cpu-0" and runs(compute) == [
        "driver",
        "after",
    ]


@only_old
def test_a_share_never_hides_saved_state_and_the_steps_to_move_it_work(lab):
    (controller,) = boot(lab)
    job = controller.out("sbatch --parsable --hold --wrap true")
    for name in ("state", "other"):
        lab.share("filer", f"/{name}")
    publish(lab, controller={"network_storage": [nfs("filer", "/state", "/var/spool/slurm")]})
    assert "would start slurmctld with an empty queue" in controller.agent(status=1).stderr
    controller.run(
        "systemctl stop slurmctld; mount -t nfs filer:/state /mnt; mv /var/spool/slurm/* /mnt/;"
        " umount /mnt; agent"
    )
    assert controller.out("squeue -ho %i") == job
    publish(lab, controller={"network_storage": [nfs("filer", "/other", "/var/spool/slurm")]})
    assert "filer:/state holds Slurm's state" in controller.agent(status=1).stderr
    assert controller.out("squeue -ho %i") == job


@only_new
def test_state_and_database_that_disagree_are_named_and_kept(lab):
    (controller,) = boot(lab, controller={"enable_accounting": True})
    saved = "/var/spool/slurm/clustername"
    name, real = controller.out(f"systemctl stop slurmctld; cat {saved}").split("|")
    other = int(real) % 4000 + 2
    for text, message in (
        (
            f"{name}|{other}",
            (
                f'ClusterID={other}"  from the state files in StateSaveLocation, but the DBD thinks'
                f' it should be "{real}"'
            ),
        ),
        ("old", "is of cluster old, but this is cluster hpc"),
    ):
        controller.run(f"printf '{text}' >{saved}")
        assert message in controller.agent(status=1).stderr and controller.read(saved) == text
    controller.run(f"mv {saved} /root/; agent")
