"""What Slurm shows when VMs cannot be created, fail to boot or are taken away."""

from elastic import await_state, await_true, boot_elastic, power, publish_elastic, submit, vms
from slurm import finish_job, only_new, only_old, start_job, state_of
from spec import shell

BAD = [shell("tune.sh", "exit 7")]


def test_a_stock_out_and_a_partial_success_mark_just_the_failed_nodes(lab):
    compute = lab.cloud.compute
    controller = boot_elastic(lab, vms(count=3), controller={"retry_failed_after": 1})
    compute.stock["us-central1-a"] = 0
    job = submit(controller, "-w hpc-cpu-0")
    await_state(controller, "hpc-cpu-0", r"^down.* ZONE_RESOURCE_POOL_EXHAUSTED \[slurmboot]")
    controller.wait_for(f"scontrol show job {job} | grep JobState=PENDING")
    controller.run(f"scancel {job}")

    compute.stock["us-central1-a"] = 1
    controller.run("scontrol update NodeName=hpc-cpu-[1-2] State=POWER_UP")
    await_state(controller, "hpc-cpu-2", "^down.* ZONE_RESOURCE_POOL_EXHAUSTED")
    await_state(controller, "hpc-cpu-1", "^idle none")
    assert compute.names == ["hpc-cpu-1"]

    controller.run("scontrol update NodeName=hpc-cpu-0 State=DOWN Reason=mine")
    await_true(
        controller,
        lambda: power(controller, "--sync") and state_of(controller, "hpc-cpu-2") == "idle~ none",
    )
    assert state_of(controller, "hpc-cpu-0").endswith("mine")


def test_a_failing_runner_is_named_past_resume_timeout_and_one_vm_is_kept(lab):
    nodeset = vms(startup_script=BAD, keep_failed_vm=True)
    controller = boot_elastic(lab, nodeset, vms("quiet", 1), partition={"resume_timeout": 20})
    job = submit(controller, "-N2")
    await_true(controller, lambda: "tune.sh: exit 7" in controller.out("sinfo -R"))
    await_true(controller, lambda: len(lab.hardware.created) == 2 and len(lab.hardware.nodes) == 1)
    controller.wait_for(f"scontrol show job {job} | grep JobState=PENDING && scancel {job}")

    # This node is asked for later, so by its timeout the others' have passed too.
    lab.hardware.is_broken = True
    submit(controller, "-p quiet")
    await_state(controller, "hpc-quiet-0", "^down.* ResumeTimeout: no word from the node")
    await_true(controller, lambda: len(lab.cloud.compute.names) == 1)
    assert power(controller, "--sync") == power(controller, "--sync") == {}
    for name in ("hpc-cpu-0", "hpc-cpu-1"):
        await_state(controller, name, r"^down.* tune.sh: exit 7 \[slurmboot [0-9a-f]{12}]$")
    (kept,) = lab.hardware.nodes.values()
    assert kept.steps()["tune.sh"]["result"] == "failed"

    controller.run("scancel --me")
    assert power(controller, "--retry")["deleted"] == [kept.name]
    assert lab.cloud.compute.names == [] and state_of(controller, kept.name) == "idle~ none"


@only_new
def test_ten_failures_in_a_row_stop_creation_until_the_bundle_changes(lab):
    controller = boot_elastic(lab, vms(count=12, startup_script=BAD))
    controller.run("scontrol update NodeName=hpc-cpu-[0-9] State=POWER_UP")
    await_true(controller, lambda: len(lab.hardware.created) == 10 and not lab.cloud.compute.names)
    submit(controller, "-w hpc-cpu-10")
    await_state(controller, "hpc-cpu-10", "^down.* stopped after 10 failures at tune.sh")
    controller.run("scancel --me")
    assert power(controller, "--sync") == {} and len(lab.hardware.created) == 10

    publish_elastic(lab, vms(count=12))
    await_true(
        controller,
        lambda: power(controller, "--sync") is not None and "down" not in controller.out("sinfo"),
    )
    assert controller.out("cd /home; srun -w hpc-cpu-10 hostname") == "hpc-cpu-10"


def test_static_nodes_start_and_come_back_after_preemption_or_deletion(lab):
    compute = lab.cloud.compute
    controller = boot_elastic(lab, vms(count=0, node_count_static=2, enable_spot_vm=True))
    await_true(controller, lambda: controller.out("sinfo -h -o '%T %D'") == "idle 2")
    job = submit(controller, "-w hpc-cpu-0", "sleep infinity")
    controller.wait_for(f"test -e /home/slurm-{job}.out")

    compute.stop("hpc-cpu-0")
    compute.remove("hpc-cpu-1")
    assert power(controller, "--sync").keys() == {"lost"}
    # A last reply of its slurmd can end its being down, though not its powering down.
    await_state(controller, "hpc-cpu-0", "^(down.*|idle[%~]) preempted")
    await_state(controller, "hpc-cpu-1", "^down.* its VM is gone")
    assert "Restarts=1" in controller.out(f"scontrol show job {job}; scancel {job}")
    created = lab.hardware.created
    await_true(controller, lambda: controller.agent("--sync") and len(created) == 4)
    await_true(controller, lambda: controller.out("sinfo -h -o '%T %D'") == "idle 2")


def test_a_lost_node_that_slurm_took_for_idle_does_not_sit_out_its_suspend_timeout(lab):
    nodeset = vms(count=0, node_count_static=1)
    controller = boot_elastic(lab, nodeset, partition={"suspend_timeout": 3600})
    await_state(controller, "hpc-cpu-0", "^idle none")
    lab.hardware.nodes["hpc-cpu-0"].settled()
    controller.run("scontrol update NodeName=hpc-cpu-0 State=POWER_DOWN_FORCE Reason=preempted")
    await_true(controller, lambda: not lab.cloud.compute.names)
    await_true(controller, lambda: controller.agent("--sync") and len(lab.hardware.created) == 2)
    await_state(controller, "hpc-cpu-0", "^idle none")


def test_a_resume_that_fails_leaves_a_running_node_and_its_job_alone(lab):
    controller = boot_elastic(lab, vms(), vms("mine", 1, elastic=False))
    lab.launch(lab.container("hpc-mine-0", "compute")).settled()
    jobs = [start_job(controller, f"-p {name}") for name in ("cpu", "mine")]
    lab.cloud.fail("aggregated", 400)
    assert power(controller, "--resume hpc-cpu-[0-1],hpc-mine-0", 1).keys() == {"not created"}
    await_state(controller, "hpc-cpu-1", "^down")
    assert controller.out(f"squeue -hj {','.join(jobs)} -o %T").split() == ["RUNNING"] * 2
    assert [state_of(controller, f"hpc-{it}-0") for it in ("cpu", "mine")] == ["allocated none"] * 2


@only_old
def test_a_bad_listing_kills_no_job_and_removing_a_nodeset_waits_for_one(lab):
    compute = lab.cloud.compute
    controller = boot_elastic(lab, vms("old"), vms("new"))
    job = start_job(controller)
    del lab.cloud.metadata.instances[lab.hardware.nodes["hpc-old-0"].address]  # nor found by name
    hidden, compute.instances = compute.instances, {}
    assert power(controller, "--sync") == power(controller, "--sync") == {}
    compute.instances = hidden
    assert power(controller, "--suspend hpc-old-0") == {"left alone": ["hpc-old-0"]}

    publish_elastic(lab, vms("new"))
    assert "jobs run on hpc-old-0" in controller.agent("", 3).output
    assert "leaving the cluster" in state_of(controller, "hpc-old-1")
    publish_elastic(lab, vms("old"), vms("new"))
    controller.agent()
    assert state_of(controller, "hpc-old-1") == "idle~ none"

    publish_elastic(lab, vms("new"))
    controller.run("systemctl stop slurmctld; agent", 3)
    finish_job(controller, job)
    await_state(controller, "hpc-old-0", "^drained ")
    controller.agent()
    assert compute.names == [] and controller.out("sinfo -ho %N") == "hpc-new-[0-1]"
