"""What the tests with real Slurm have in common."""

import pytest

from spec import small_cluster

only_new = pytest.mark.parametrize("suite", ["trixie"], ids=["24.11"])
only_old = pytest.mark.parametrize("suite", ["bookworm"], ids=["22.05"])


def publish(lab, options=(), **keys):
    return lab.admin.publish(lab.for_containers(small_cluster(**keys)), options=options)


def boot(lab, *names, **keys):
    """Publishes the small cluster, and brings up its controller and the named compute nodes."""
    publish(lab, **keys)
    nodes = [lab.container("hpc-controller", "controller")]
    nodes += [lab.container(name, "compute") for name in names]
    lab.launch(*nodes)
    return [node.settled() for node in nodes]


def srun(node, arguments):
    return node.out(f"cd /tmp; timeout 100 srun {arguments}")


def start_job(node, options=""):
    """A job that runs until /home/release exists. Returns its id once it has begun."""
    script = (
        "touch /home/began.$SLURM_JOB_ID; until [ -e /home/release ]; do sleep 0.1; done; touch"
        " /home/ended.$SLURM_JOB_ID"
    )
    job = node.out(
        f"cd /tmp; sbatch --parsable --no-requeue -o /dev/null {options} --wrap '{script}'"
    )
    node.wait_for(f"ls /home | grep -x began.{job}")
    return job


def await_saved_queue(controller):
    """slurmctld writes its queue every few seconds, and a backup knows only what was written."""
    controller.run("cd /tmp; sbatch --hold --job-name=saved-by-now --wrap true")
    controller.wait_for("grep saved-by-now /var/spool/slurm/job_state")


def finish_job(node, job):
    state = node.out(f"squeue -h -j {job} -o %T")
    assert state == "RUNNING", state
    node.run("touch /home/release")
    node.wait_for(f"scontrol show job {job} | grep JobState=COMPLETED && test -e /home/ended.{job}")


def started_at(node, *units):
    return node.out(f"systemctl show -p InvocationID {' '.join(units)}")


def state_of(controller, name):
    return controller.out(f"sinfo -h -n {name} -o '%T %E' | head -n 1")
