"""`agent --rollout`, and the units that act between boots."""

import json

from elastic import await_true, boot_elastic, publish_elastic, vms
from lab.admin import CHANNEL
from slurm import boot, finish_job, only_new, only_old, publish, start_job, state_of
from spec import counted, data, runs, shell


def version(text, *more):
    return [data("/v", text), *more]


def stage(lab, nodeset, runners, **keys):
    publish_elastic(lab, nodeset, runners=runners, options=["--stage"], **keys)


def roll_out(controller, options="", status=0):
    return json.loads(controller.run(f"agent --rollout --json {options}", status, 600).stdout)


def running(lab, nodeset, **keys):
    controller = boot_elastic(lab, nodeset, runners=version("1"), **keys)
    idle = f"idle {nodeset['node_count_static']}"
    await_true(controller, lambda: idle in controller.out("sinfo -ho '%T %D'").split("\n"), 400)
    for node in list(lab.hardware.nodes.values()):
        node.settled()
    return controller, lab.hardware.nodes


@only_old
def test_thirty_nodes_with_jobs_one_unreachable_and_one_deleted(lab):
    nodeset = vms(count=1, node_count_static=30)
    controller, nodes = running(lab, nodeset)
    jobs = [start_job(controller, f"-w hpc-cpu-{n}") for n in (0, 1, 2)]
    controller.run("scontrol update NodeName=hpc-cpu-3 State=DRAIN Reason=mine")
    controller.run("scontrol update NodeName=hpc-cpu-6 Comment='rack 7'")
    lab.set_link(nodes["hpc-cpu-4"], "down")
    lab.cloud.compute.remove("hpc-cpu-5")
    stage(lab, nodeset, version("2"))

    rollout = controller.spawn("exec agent --rollout --batch 8 --json 2>/tmp/progress")
    controller.wait_for("grep '24 applied, 0 updating' /tmp/progress", 300)
    controller.run("pkill -INT -f 'agent --rollout'")
    report = json.loads(rollout.communicate(timeout=60)[0])
    assert (len(report["applied"]), report["failed"]) == (24, [])
    assert report["gone"] == ["hpc-cpu-30", "hpc-cpu-5"]
    assert report["details"] == {
        **{f"hpc-cpu-{n}": "jobs are running" for n in (0, 1, 2)},
        "hpc-cpu-3": "down or drained: mine",
        "hpc-cpu-4": "unreachable",
        "hpc-controller": "it comes after the compute nodes",
    }
    on_new = [name for name, node in nodes.items() if node.read("/v") == "2"]
    assert sorted(on_new) == report["applied"] and len(lab.hardware.created) == 30
    assert "No reservations" in controller.out("scontrol show reservations")
    assert "Comment=rack 7 [slurmboot applied" in controller.out("scontrol show node hpc-cpu-6")

    assert controller.out(f"squeue -hj {','.join(jobs)} -o %T").split() == ["RUNNING"] * 3
    lab.set_link(nodes["hpc-cpu-4"], "up")
    rollout = controller.spawn("agent --rollout --json 2>/tmp/progress")
    controller.wait_for("scontrol show reservation slurmboot-rollout-hpc-cpu-0")
    finish_job(controller, jobs[0])
    report = json.loads(rollout.communicate(timeout=300)[0])
    assert set(report["waiting"]) - {"hpc-cpu-4"} == {"hpc-cpu-3"} and controller.read("/v") == "2"
    assert all(controller.exists(f"/home/ended.{job}") for job in jobs)
    assert state_of(controller, "hpc-cpu-3") == "drained mine"


def test_a_bad_candidate_stops_at_the_canary_while_new_nodes_boot_the_good_one(lab):
    nodeset = vms(count=1, node_count_static=2)
    controller, nodes = running(lab, nodeset)
    stage(lab, nodeset, version("2", shell("bad", "exit 7")))
    for _ in range(2):
        report = roll_out(controller, status=1)
        assert (report["failed"], report["stopped"]) == (["hpc-cpu-0"], "the canary failed")
    assert state_of(controller, "hpc-cpu-0") == "drained slurmboot: bad failed"
    assert controller.out("cd /; srun -w hpc-cpu-[1-2] cat /v") == "11"
    assert "bad: exited with status 7" in lab.admin.bundle("why", "hpc-cpu-0").stdout

    lab.admin.bundle("rollback", CHANNEL)
    assert len(roll_out(controller)["applied"]) == 4
    assert (nodes["hpc-cpu-0"].read("/v"), state_of(controller, "hpc-cpu-0")) == ("1", "idle none")


@only_old
def test_the_controller_goes_first_when_nodes_need_it_and_a_reboot_keeps_the_candidate(lab):
    nodeset = vms(count=0, node_count_static=1)
    controller, nodes = running(lab, nodeset)
    share = {"server_ip": "$controller", "remote_mount": "/data", "local_mount": "/data"}
    reboot = [counted("kernel", reboot=True), counted("after")]
    stage(lab, {**nodeset, "startup_script": reboot}, version("2"), network_storage=[share])
    report = roll_out(controller)
    assert (report["applied"], report["by_hand"]) == (
        ["hpc-controller", "hpc-cpu-0"],
        ["login nodes"],
    )
    node = nodes["hpc-cpu-0"]
    assert runs(node) == ["kernel", "after"] and node.out("mountpoint -q /data && cat /v") == "2"


@only_old
def test_a_bundle_that_lost_its_controller_can_be_rolled_back(lab):
    (controller,) = boot(lab)
    lab.admin.publish(name="hpc", runners=version("2"), options=["--stage"])
    assert roll_out(controller, status=1)["failed"] == ["hpc-controller"]
    lab.admin.bundle("rollback", CHANNEL)
    report = roll_out(controller)
    assert (report["applied"], report["by_hand"]) == (["hpc-controller"], ["login nodes"])


@only_new
def test_only_nodes_without_slurmd_follow_the_channel(lab):
    broken = [shell("bad", "[ $SLURMBOOT_NODE != hpc-cpu-1 ]")]
    publish(lab, runners=version("1", *broken), follow_channel=1)
    names = {"hpc-controller": "controller", "hpc-login-001": "login"}
    names.update({"hpc-cpu-0": "compute", "hpc-cpu-1": "compute"})
    controller, login, good, failed = lab.launch(*(lab.container(*it) for it in names.items()))
    for node in (controller, login, good):
        node.settled()
    await_true(controller, lambda: "bad: exit 1" in state_of(controller, failed.name))
    publish(lab, runners=version("2"), follow_channel=1)
    login.wait_for("grep 2 /v")
    await_true(controller, lambda: state_of(controller, failed.name) == "idle none")
    for node in (controller, good):
        assert node.out("agent --follow hpc; cat /v") == "1"


@only_old
def test_preemption_runners_run_on_preemption_only_and_without_storage(lab):
    lab.admin.publish(preemption_script=[counted("fails", "false"), counted("save")])
    node = lab.launch(lab.container("spot")).settled()
    node.run("systemctl stop 'slurmboot-preemption-*'; agent")
    assert runs(node) == []
    node.instance.is_preempted = True
    lab.cloud.fail("storage", 503)
    node.run("systemctl poweroff", None)
    node.process.wait(60)
    assert (node.root / "var/runs").read_text() == "fails\nsave\n"
    assert "spot: preempted" in lab.admin.bundle("why", "spot").stdout
