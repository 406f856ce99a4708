"""agent --render, off the node and as an ordinary user."""

from spec import small_cluster


def test_it_needs_no_root_no_metadata_and_no_slurm(admin, node):
    admin.publish(small_cluster({"enable_accounting": True}, {"gpu": {"count": 2}}))
    node.put("/b.bundle", admin.directory / "startup.bundle")
    node.run("rm /usr/bin/scontrol")
    agent = (
        "env -u GCE_METADATA_HOST setpriv --reuid=nobody agent --bundle /b.bundle --role controller"
        " --render /tmp/out"
    )
    assert "pass --slurm-version" in node.run(agent, 2).stderr
    node.run(f"{agent} --slurm-version 25.11")
    assert node.out("ls /tmp/out").split() == [
        "cgroup.conf",
        "gres.conf",
        "slurm.conf",
        "slurmdbd.conf",
    ]
    assert "NodeName=hpc-cpu-[0-1] Name=gpu File=/dev/nvidia[0-1]\n" in node.read(
        "/tmp/out/gres.conf"
    )
    assert "StoragePass" not in node.read("/tmp/out/slurmdbd.conf") and not node.exists(
        "/var/lib/slurmboot"
    )


def test_off_the_cloud_a_bare_template_name_is_not_looked_up(admin, cloud, node):
    admin.publish(small_cluster(nodeset={"node_conf": None, "instance_template": "gpu"}))
    node.put("/b.bundle", admin.directory / "startup.bundle")
    agent = "env -u GCE_METADATA_HOST agent --bundle /b.bundle --role controller --render /out"
    assert "a full instance_template" in node.run(agent, 2).stderr
    assert not cloud.requests_to("/compute/")


def test_a_shape_comes_from_the_template_and_takes_a_role(lab, admin, cloud):
    cloud.resources.templates["gpu"] = {
        "machineType": "a2-highgpu-4g",
        "advancedMachineFeatures": {"threadsPerCore": 1},
    }
    admin.publish(
        small_cluster(
            nodeset={
                "node_conf": None,
                "instance_template": "projects/p/global/instanceTemplates/gpu",
            }
        )
    )
    controller = lab.sandbox("hpc-controller", "controller")
    line = controller.out("agent --render /out >/dev/null; grep ^NodeName /out/slurm.conf").split()
    assert {"CPUs=24", "ThreadsPerCore=1", "RealMemory=337560", "Gres=gpu:4"} <= set(line)
    refused = lab.sandbox("hpc-cpu-0", "compute").agent("--render /out", 1)
    assert "node-account needs roles/compute.viewer" in refused.stderr
