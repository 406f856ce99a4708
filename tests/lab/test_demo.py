"""The README's demo, and the examples, on real Slurm."""

import os
import subprocess

import pytest
from lab.admin import PROJECT
from lab.demo import EXAMPLE, as_cluster_file, demo
from lab.machine import wait_until
from lab.rehearsal import Rehearsal
from slurm import only_new, only_old, srun
from spec import counted, nfs, small_cluster


def rehearse(lab, name, **options):
    rehearsal = Rehearsal(lab, PROJECT / "examples" / name / "cluster.yaml", **options)
    rehearsal.provide_database()
    rehearsal.suspend_time = 1
    rehearsal.publish()
    for node in lab.launch(*rehearsal.nodes):
        node.settled()
    return rehearsal


def test_the_demo_ends_with_a_jobs_output_from_both_nodes(lab, capsys):
    text = EXAMPLE.read_text()
    assert demo(lab, EXAMPLE) == "".join(
        f"hpc-cpu-{n}: Hello from the shared /home\n" for n in (0, 1)
    )
    assert "[tune.sh] this line is new" in capsys.readouterr().out and EXAMPLE.read_text() == text
    controller, login = lab.nodes[:2]
    assert "nproc" in login.read("/etc/security/limits.d/login-node.conf")
    login.wait_for("[ $(sacct -Xno State | grep -c COMPLETED) = 2 ]")
    token = login.out("scontrol token").split("=")[1]
    api = "v0.0.38" if lab.suite == "bookworm" else "v0.0.41"
    ping = (
        f"curl -fs -H 'X-SLURM-USER-NAME: root' -H 'X-SLURM-USER-TOKEN: {token}'"
        f" 127.0.0.1:6842/slurm/{api}/partitions"
    )
    assert '"main"' in controller.out(ping)
    for node in lab.nodes:
        node.run("agent && agent")
        assert set(node.results().values()) == {"unchanged"}, node.name


@only_old
def test_the_demo_rehearses_a_users_own_file(lab):
    cluster = small_cluster(
        {
            "hosts": [{"name": "head", "address": "10.80.0.10"}],
            "allowed_networks": ["10.80.0.0/24"],
        },
        {"node_conf": {"CPUs": 48, "RealMemory": 340000}, "gpu": {"count": 4}},
        network_storage=[
            nfs("10.0.0.2", "/share", "/home"),
            nfs("", "data", "/data", fs_type="gcsfuse"),
        ],
        compute_startup_script=[counted("tune")],
    )
    assert (
        demo(lab, lab.admin.write("mine.yaml", cluster)) == "hpc-cpu-0: ready\nhpc-cpu-1: ready\n"
    )


@pytest.mark.parametrize("example, nodes", [("ha", "hpc-a2nodes-[0-1]"), ("tpu", "hpc-tpu-0")])
def test_a_job_on_an_empty_cluster_gets_nodes_which_are_deleted_after_it(lab, example, nodes):
    login = rehearse(lab, example).logins[0]
    assert lab.hardware.created == []
    job = f"sbatch --quiet --wait -o out -w {nodes} --wrap 'srun printenv SLURMD_NODENAME | sort'"
    assert login.out(f"cd /home; {job}; cat out") == login.out(f"scontrol show hostnames {nodes}")
    login.wait_for(f"sacct -Xno NodeList%20,State | grep -F {nodes} | grep COMPLETED")
    wait_until(lambda: not lab.cloud.compute.instances and not lab.cloud.tpu.nodes)
    assert lab.hardware.nodes == {} and len(lab.hardware.created) == (2 if example == "ha" else 1)


@only_new
def test_a_blueprint_boots_and_runs_a_job_between_the_sites_own_hooks(lab):
    blueprint = PROJECT / "examples/blueprint/blueprint.yaml"
    options = ["--set", "home.network_storage.server_ip=10.0.0.2"]
    rehearsal = Rehearsal(lab, as_cluster_file(lab, blueprint, options))
    rehearsal.publish()
    controller, login = (node.settled() for node in lab.launch(*rehearsal.nodes))
    for folder in ("prolog_slurmd", "partition-main-prolog_slurmd", "partition-x-prolog_slurmd"):
        script = f"#!/bin/sh\necho {folder} >>/etc/tuned\n"
        controller.put(f"/opt/apps/adm/slurm/{folder}.d/a.prolog_slurmd", script, 0o755)
    assert srun(login, "cat /etc/tuned").splitlines() == [
        "hpc-cpunodes-0 is in us-central1-a",
        "prolog_slurmd",
        "partition-main-prolog_slurmd",
    ]
    assert "500 sec" in login.out("scontrol show config | grep UnkillableStepTimeout")


def test_a_gpu_gets_its_share_of_cpus_unless_the_job_says_otherwise(lab):
    login = rehearse(lab, "gpu", compute_nodes=1).logins[0]
    assert (
        srun(login, "--gpus=1 sh -c 'scontrol show job $SLURM_JOB_ID' | grep -o 'NumCPUs=[0-9]*'")
        == "NumCPUs=12"
    )
    login.put("/job.sbatch", PROJECT / "examples/gpu/job.sbatch")
    assert (
        login.out("cd /home; sbatch --quiet --wait -o out /job.sbatch; cat out")
        == "12 CPUs for GPUs 0,1"
    )
    assert (
        srun(
            login,
            (
                "--gpus=1 --cpus-per-gpu=4 sh -c 'scontrol show job $SLURM_JOB_ID' | grep -o"
                " 'NumCPUs=[0-9]*'"
            ),
        )
        == "NumCPUs=4"
    )


@only_old
def test_ctrl_c_leaves_nothing_behind(lab):
    script = (
        'sleep 987 & echo "$LAB_SCRATCH"; for c in $LAB_CGROUPS; do mkdir -p $c/x; echo $c; done;'
        " echo; wait"
    )
    inner = subprocess.Popen(
        [PROJECT / "tests/lab/isolate", "sh", "-c", script], stdout=subprocess.PIPE, text=True
    )
    made = [line.strip() for line in iter(inner.stdout.readline, "\n")]
    assert len(made) > 1 and all(map(os.path.exists, made))
    inner.send_signal(2)
    assert inner.wait(30) == 130 and not any(map(os.path.exists, made))
    assert inner.stdout.read() == ""  # the end of the pipe: no process holds it
