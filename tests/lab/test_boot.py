"""A node that says ready is ready: slurmd starts only after everything before it."""

import pytest

from elastic import boot_elastic, publish_elastic, vms
from lab.admin import PROGRAMS
from lab.machine import put
from slurm import boot, only_new, only_old, publish, srun, state_of
from spec import counted, data, nfs, runs, shell

KEY = "sha256sum </etc/munge/munge.key"


def test_the_controller_may_come_last_and_a_packaged_key_is_not_adopted(lab):
    publish(lab)
    controller, compute = lab.container("hpc-controller", "controller"), lab.container(
        "hpc-cpu-0", "compute"
    )
    packaged = (controller.root / "etc/munge/munge.key").read_bytes()
    # Here munge starts out failed, for want of a key.
    (compute.root / "etc/munge/munge.key").unlink()
    (compute.root / "etc/systemd/system/multi-user.target.wants/munge.service").symlink_to(
        "/lib/systemd/system/munge.service"
    )
    lab.launch(compute).wait_for_step("mount:/home", "hpc-controller:/home")
    compute.wait_for("systemctl is-failed munge")
    lab.launch(controller).settled()
    assert srun(compute.settled(), "hostname") == "hpc-cpu-0"
    assert (controller.root / "etc/munge/munge.key").read_bytes() != packaged
    assert compute.out(f"{KEY}; grep -c handout /proc/self/mountinfo || :").split() == [
        *controller.out(KEY).split(),
        "0",
    ]
    assert state_of(controller, "hpc-cpu-1").startswith(
        "down"
    ), "a job could wait on a node with no VM"
    subnet = controller.address.rsplit(".", 1)[0] + ".0/24"
    assert f"/var/spool/slurm/slurmboot {subnet}(ro,secure," in controller.read(
        "/etc/exports.d/slurmboot.exports"
    )


def test_a_failed_runner_means_no_slurmd_even_if_the_image_enables_it(lab):
    (controller,) = boot(
        lab, compute_startup_script=[shell("a", "systemctl start slurmd; test -e /fixed")]
    )
    compute = lab.container("hpc-cpu-0", "compute")
    compute.put("/etc/munge/munge.key", controller.root / "etc/munge/munge.key", 0o400)
    compute.put(
        "/etc/slurm/slurm.conf", "ClusterName=image\nSlurmctldHost=localhost\nNodeName=hpc-cpu-0\n"
    )
    (compute.root / "etc/systemd/system/multi-user.target.wants/slurmd.service").symlink_to(
        "/lib/systemd/system/slurmd.service"
    )
    for start in (lambda: lab.launch(compute), compute.reboot):
        start().settled("failed")
        assert compute.read("/run/startup-script.status") == "1\n"
        compute.run("! pgrep -x slurmd && systemctl start slurmd && ! pgrep -x slurmd")
        assert "SlurmdStartTime=None" in controller.out("scontrol show node hpc-cpu-0")
    compute.run("touch /fixed; agent")
    assert srun(compute, "hostname") == "hpc-cpu-0"


def test_after_a_reboot_slurmd_waits_for_a_late_home(lab):
    lab.share("filer", "/home")
    controller, compute = boot(
        lab, "hpc-cpu-0", network_storage=[nfs("filer", "/home", "/home")], runners=[counted("a")]
    )
    lab.silence("filer")
    compute.reboot().wait_for_step("mount:/home", "filer:/home")
    compute.run("systemctl start slurmd && ! pgrep -x slurmd")
    lab.silence("filer", False)
    compute.settled()
    assert runs(compute) == ["a", "a"], "the unit and the startup script both did the work"
    assert srun(controller, "hostname") == "hpc-cpu-0"


def test_a_node_that_the_controller_forgot_registers_again(lab):
    controller, compute = boot(lab, "hpc-cpu-0")
    controller.run("systemctl stop slurmctld; rm /var/spool/slurm/node_state*")
    controller.reboot().settled()
    assert "the controller has lost track" in compute.agent().stderr
    assert srun(controller, "hostname") == "hpc-cpu-0"


@only_old
def test_the_unit_carries_on_after_a_real_reboot_without_a_startup_script(lab):
    lab.admin.publish(runners=[counted("A"), counted("B", reboot=True), counted("C")])
    node = lab.container("vm").boot()
    node.put("/agent", PROGRAMS / "agent", 0o755)
    node.put("/b.bundle", lab.admin.directory / "startup.bundle")
    node.run("mv /b.bundle /tmp; ln -s /agent /usr/bin; agent --bundle /tmp/b.bundle", None)
    node.wait_for("grep C /var/runs && agent --status --wait")
    assert runs(node) == ["A", "B", "A", "C"]


def test_a_command_of_the_lab_ends_when_its_node_shuts_down(lab):
    node = lab.container("vm").boot()
    assert node.run("systemctl --no-block reboot; sleep infinity", None).status < 0


def test_hardware_that_falls_short_is_named_before_slurmd_starts(lab):
    shape = {
        "node_conf": {"RealMemory": 9999999, "Sockets": 7, "CoresPerSocket": 100},
        "gpu": {"count": 4},
    }
    boot(lab, controller={"slurm_conf": {"SlurmdParameters": None}}, nodeset=shape)
    compute = lab.container("hpc-cpu-0", "compute")
    compute.put(
        "/etc/tmpfiles.d/gpus.conf", "".join(f"c /dev/nvidia{n} 0666 - - - 1:3\n" for n in range(3))
    )
    error = lab.launch(compute).settled("failed").steps()["slurm:hardware"]["error"]
    for part in (
        "gpu.count is 4, but 3 found",
        "node_conf RealMemory is 9999999, but ",
        "node_conf Sockets is 7, but ",
    ):
        assert part in error
    assert not compute.succeeds("pgrep -x slurmd")


@only_new
def test_slurms_own_auth_with_sackd_and_two_login_groups(lab):
    groups = [{"group_name": name, "startup_script": [counted(name)]} for name in ("a", "b")]
    nodes = boot(
        lab,
        "hpc-cpu-0",
        controller={"enable_slurm_auth": True, "enable_accounting": True},
        login_nodes=groups,
    )
    for name in "ab":
        login = lab.launch(lab.container(f"hpc-{name}-001", "login")).settled()
        assert runs(login) == [name] and login.succeeds("pgrep -x sackd")
        assert srun(login, "hostname") == "hpc-cpu-0"
    login.wait_for("sacct -Xno State | grep COMPLETED")
    assert not any(node.succeeds("pgrep munged") for node in [*nodes, login])


@only_old
def test_slurms_own_auth_is_refused_where_there_is_none(lab):
    publish(lab, controller={"enable_slurm_auth": True})
    controller = lab.launch(lab.container("hpc-controller", "controller")).settled("failed")
    assert "needs Slurm 23.11" in controller.agent("--status", 1).stdout


@only_old
def test_a_key_on_the_image_needs_no_share(lab):
    publish(lab, controller={"auth_key_file": "/opt/key", "enable_default_mounts": False})
    nodes = [lab.container("hpc-controller", "controller"), lab.container("hpc-cpu-0", "compute")]
    for node in nodes:
        node.put("/opt/key", "k" * 64, 0o400)
    (nodes[1].root / "usr/sbin/mount.nfs").unlink()
    controller, compute = (node.settled() for node in lab.launch(*nodes))
    assert (
        srun(controller, "hostname") == "hpc-cpu-0"
        and compute.read("/etc/munge/munge.key") == "k" * 64
    )


def test_dynamic_nodes_and_a_slice_of_two_tpu_hosts(lab):
    nodesets = [
        {"name": "extra", "feature": "spare", "node_conf": {"Weight": 7}},
        {
            "name": "tpu",
            "node_count_static": 4,
            "tpu": {"node_type": "v4-16"},
            "elastic": False,
            "startup_script": [counted("tpu")],
        },
    ]
    partitions = [
        {"partition_name": "extra", "partition_nodeset_dyn": ["extra"]},
        {"partition_name": "tpu", "partition_nodeset_tpu": ["tpu"]},
    ]
    (controller,) = boot(lab, nodesets=nodesets, partitions=partitions)
    nodes = [lab.container("workstation", "compute", slurmd_feature="spare")]
    for worker in (0, 1):
        attributes = {
            "slurm_names": "WORKER_0:hpc-tpu-2;WORKER_1:hpc-tpu-3",
            "tpu-env": f"WORKER_ID: '{worker}'\n",
        }
        nodes.append(lab.container(f"t1v-n-1234-w-{worker}", "compute", **attributes))
    for node in lab.launch(*nodes):
        node.settled()
    assert srun(controller, "-p extra hostname") == "workstation"
    assert "Weight=7" in controller.out("scontrol show node workstation")
    assert srun(controller, "-p tpu -N2 -C tpu_slice1 printenv SLURMD_NODENAME | sort").split() == [
        "hpc-tpu-2",
        "hpc-tpu-3",
    ]
    assert runs(nodes[2]) == ["tpu"] and nodes[2].succeeds("mountpoint /home")
    nodes[0].reboot().settled()
    assert srun(controller, "-p extra hostname") == "workstation"


def test_a_node_in_another_zone_needs_no_name_for_the_controller(lab):
    def without_names(node):
        node.put("/etc/hosts", f"127.0.0.1 localhost\n{node.address} {node.name}\n")

    lab.hardware.furnish = without_names
    nodeset = vms(zone="us-central1-f")
    controller = boot_elastic(lab, nodeset, controller={"enable_accounting": True})
    assert (
        srun(controller, "sh -c 'mountpoint -q /home && sacctmgr -nP list cluster'")[:4] == "hpc|"
    )
    lab.hardware.nodes["hpc-cpu-0"].settled()
    publish_elastic(lab, vms(zone="us-central1-a"))
    assert controller.address not in controller.out("agent --render /r && cat /r/slurm.conf")


def test_a_sites_own_programs_create_and_delete_nodes(lab):
    programs = {"ResumeProgram": "/opt/resume", "SuspendProgram": "/opt/suspend"}
    script = '#!/bin/sh\necho "$1" >"/tmp/${0##*/}"\n'
    (controller,) = boot(
        lab,
        controller={
            "slurm_conf": programs,
            "startup_script": [data(path, script, mode="755") for path in programs.values()],
        },
        nodeset={"node_count_static": 0, "node_count_dynamic_max": 1},
        partitions=[
            {
                "partition_name": "p",
                "default": True,
                "partition_nodeset": ["cpu"],
                "suspend_time": 1,
            }
        ],
    )
    controller.run("cd /home; sbatch -o out --wrap hostname")
    controller.wait_for("grep -x hpc-cpu-0 /tmp/resume")
    identity = {"slurm_instance_role": "compute", "startup-script": lab.admin.startup_script}
    lab.hardware.power_on("hpc-cpu-0", identity)
    controller.wait_for("grep -x hpc-cpu-0 /home/out && grep -x hpc-cpu-0 /tmp/suspend")


def test_prolog_and_epilog_scripts_run_in_order(lab):
    def hook(name, text):
        return {"filename": name, "content": text}

    lab.admin.write("from-file.sh", b"echo epilog >>/var/runs\r\n")
    hooks = {
        "prolog_scripts": [
            hook("2", "echo second >>/var/runs"),
            hook("1", "echo first >>/var/runs"),
        ],
        "epilog_scripts": [{"source": "from-file.sh"}],
        "task_prolog_scripts": [hook("env", "echo export FROM_HOOK=yes")],
        "task_epilog_scripts": [hook("end", "echo task-epilog >>/var/runs")],
    }
    controller, compute = boot(lab, "hpc-cpu-0", controller=hooks)
    assert srun(controller, "printenv FROM_HOOK") == "yes"
    compute.wait_for("grep -x epilog /var/runs")
    assert runs(compute) == ["first", "second", "task-epilog", "epilog"]
    publish(lab, controller={**hooks, "prolog_scripts": hooks["prolog_scripts"][:1]})
    compute.agent()
    srun(controller, "true")
    assert runs(compute)[0] == "second"


@only_old
def test_slurm_under_usr_local_is_found(lab):
    """As on slurm-gcp's images. Debian's build is moved there, with its compiled-in path edited."""
    publish(lab)
    controller = lab.container("hpc-controller", "controller")
    root, library = controller.root, "usr/lib/x86_64-linux-gnu/slurm-wlm/libslurmfull.so"
    put(
        root,
        library,
        (root / library)
        .read_bytes()
        .replace(b"\0/etc/slurm/slurm.conf\0", b"\0/opt/sl/et/slurm.conf\0"),
    )
    for program in ("bin/scontrol", "bin/sinfo", "sbin/slurmd", "sbin/slurmctld"):
        (root / "usr" / program).rename(root / "usr/local" / program)
    unit = (root / "lib/systemd/system/slurmctld.service").read_text()
    put(root, "lib/systemd/system/slurmctld.service", unit.replace("/usr/sbin", "/usr/local/sbin"))
    lab.launch(controller).settled()
    assert controller.exists("/opt/sl/et/slurm.conf") and not controller.exists(
        "/etc/slurm/slurm.conf"
    )
    assert controller.out("sinfo -ho %P") == "main*"


@only_old
@pytest.mark.parametrize("place", ["/home/u/data", "/data"], ids=["export", "bind"])
def test_a_user_cannot_steer_an_export_with_a_symlink(lab, place):
    (controller,) = boot(lab)
    controller.run("install -d -o nobody /home/u; ln -s /etc /home/u/data")
    publish(lab, network_storage=[nfs("$controller", "/home/u/data", place)])
    assert "symlink that an ordinary user controls" in controller.agent(status=1).stderr
    controller.run("! grep /home/u /etc/exports.d/* /etc/fstab && ! mountpoint /data")


@only_old
def test_only_one_bundle_may_own_slurm(lab):
    (controller,) = boot(lab)
    lab.admin.publish({"controller": None, "runners": [counted("a")]}, channel="gs://bucket/other")
    assert "only one bundle may" in controller.agent("--bundle gs://bucket/other", 2).stderr
    lab.admin.publish(name="hpc", runners=[counted("a")])
    assert "no longer has a controller" in controller.agent(status=2).stderr
    assert runs(controller) == []
