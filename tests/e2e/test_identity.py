"""How the agent learns who it is and what to apply."""

import pytest

from lab.admin import CHANNEL
from spec import counted, runs, shell, small_cluster

SCOPED = {
    "name": "my-hpc",
    "runners": [counted("all")],
    "compute_startup_script": [counted("compute")],
    "login": {"startup_script": [counted("login")]},
    "login_nodes": [{"group_name": "viz", "startup_script": [counted("viz")]}],
    "nodesets": [
        {"name": "gpu", "startup_script": [counted("gpu")]},
        {"name": "extra", "feature": "spare", "startup_script": [counted("extra")]},
    ],
}
TPU = {
    "slurm_names": "WORKER_0:my-hpc-x-0;WORKER_1:my-hpc-gpu-1",
    "tpu-env": "A: 'b'\nWORKER_ID: '1'\n",
}


@pytest.mark.parametrize(
    "name, role, attributes, expected",
    [
        ("plain", None, {}, "all"),
        ("my-hpc-controller", "controller", {}, "all"),
        ("my-hpc-gpu-12", "compute", {}, "all compute gpu"),
        ("my-hpc-other-0", "compute", {}, "all compute"),
        ("any-name", "compute", {"slurmd_feature": "spare"}, "all compute extra"),
        ("t1v-n-abc-w-1", "compute", TPU, "all compute gpu"),
        ("my-hpc-login-001", "login", {}, "all login"),
        ("desk", "login", {"slurm_login_group": "viz"}, "all login viz"),
    ],
)
def test_each_node_runs_its_own_lists_in_order(lab, admin, name, role, attributes, expected):
    admin.publish(SCOPED)
    node = lab.sandbox(name, role, slurm_cluster_name="my-hpc", **attributes)
    node.agent()
    assert runs(node) == expected.split()
    assert not node.exists("/etc/slurm/slurm.conf")


def test_runners_see_the_node_in_a_sane_environment(lab, admin):
    admin.publish(runners=[shell("env", "{ env; umask; } >/env")])
    node = lab.sandbox("hpc-gpu-3", "compute")
    node.run("umask 077; PATH=.:/nowhere /usr/local/bin/agent")
    lines = node.read("/env").split()
    assert {
        "SLURMBOOT_ROLE=compute",
        "SLURMBOOT_NODESET=gpu",
        "SLURMBOOT_CLUSTER=hpc",
        "SLURMBOOT_NODE=hpc-gpu-3",
        "SLURMBOOT_BUNDLE=" + node.status()["bundle"],
        "HOME=/root",
        "PATH=/nowhere:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
        "0022",
    } <= set(lines)


def test_the_source_is_the_option_then_metadata_then_the_channel(admin, node):
    for name in ("option", "metadata", "channel"):
        admin.publish(channel=f"gs://bucket/{name}", runners=[counted(name)])
    node.instance.attributes["slurmboot-bundle"] = "gs://bucket/metadata"
    node.agent("--channel gs://bucket/channel --bundle gs://bucket/option")
    node.agent()
    del node.instance.attributes["slurmboot-bundle"]
    node.agent()
    assert runs(node) == ["option", "metadata", "channel"]


def test_off_the_cloud_a_role_and_a_file_are_enough(admin, cloud, node):
    admin.publish(SCOPED)
    node.put("/b.bundle", admin.directory / "startup.bundle")
    cloud.requests.clear()
    agent = "env -u GCE_METADATA_HOST agent"
    assert "no metadata server" in node.run(f"{agent} --bundle /b.bundle", 2).stderr
    assert "did you mean gpu?" in node.run(f"{agent} --bundle /b.bundle --nodeset gpuu", 2).stderr
    assert not node.exists("/var/lib/slurmboot")
    node.run(f"{agent} --bundle /b.bundle --nodeset gpu && {agent} --reapply")
    assert runs(node) == ["all", "compute", "gpu"] * 2 and not cloud.requests


def test_a_dead_metadata_server_fails_and_changes_nothing(cloud, node):
    dead = cloud.address + ":1"
    assert (
        "metadata server" in node.run(f"GCE_METADATA_HOST={dead} agent --fetch-timeout 1", 1).stderr
    )
    assert not node.exists("/var/lib/slurmboot")


@pytest.mark.parametrize(
    "name, attributes, message",
    [
        ("hpc-cpuu-0", {}, "no nodeset cpuu; did you mean cpu?"),
        ("stray", {}, "belongs to no nodeset"),
        ("hpc-cpu-0", {"slurm_cluster_name": "other"}, "this bundle is for cluster hpc"),
        ("hpc-cpu-0", {"slurm_instance_role": "computer"}, "did you mean compute?"),
        ("hpc-cpu-0", {}, "needs systemd"),
    ],
)
def test_a_node_that_does_not_fit_the_cluster_runs_nothing(lab, admin, name, attributes, message):
    admin.publish(small_cluster(runners=[counted("a")]))
    node = lab.sandbox(name, "compute", **attributes)
    assert message in node.agent(status=2).stderr
    assert runs(node) == []


def test_inside_a_stock_cluster_only_runners_and_mounts_are_allowed(lab, admin):
    node = lab.sandbox("hpc-cpu-0", "compute")
    node.run("mkdir -p /slurm/scripts; touch /slurm/slurm_configured_do_not_remove")
    admin.publish(small_cluster(runners=[counted("a")]))
    assert "two owners" in node.agent(status=2).stderr
    admin.publish(runners=[counted("a"), counted("b", reboot=True)])
    assert "b has reboot: true" in node.agent(status=2).stderr
    admin.publish(runners=[counted("a")])
    node.agent(f"--bundle {CHANNEL}")
    assert runs(node) == ["a"]


def test_state_and_logs_are_closed_to_other_users(admin, node):
    admin.publish(runners=[shell("a", "echo private")])
    node.agent()
    nobody = "setpriv --reuid=nobody --regid=nogroup --clear-groups"
    assert (
        node.out(f"{nobody} find /var/l{{ib,og}}/slurmboot /run/slurmboot -type f -readable || :")
        == ""
    )
    assert "use sudo" in node.run(f"{nobody} agent --status", 2).stderr
