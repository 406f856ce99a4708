"""The runners that come with slurmboot. Local SSDs and Docker are tested in tests/vm."""

import pytest
from spec import shell


def test_users_get_a_key_and_ssh_settings_for_the_clusters_hosts_only(admin, node):
    admin.publish(runners=[{"type": "configure_ssh_host_patterns", "patterns": "hpc-*"}])
    node.run("agent && useradd -m ann && su - ann -c true && su - ann -c true")
    keys = node.read("/home/ann/.ssh/authorized_keys").strip()
    assert keys == node.read("/home/ann/.ssh/id_cluster.pub").strip()
    assert "stricthostkeychecking false" in node.out("ssh -G hpc-cpu-0")
    assert "stricthostkeychecking ask" in node.out("ssh -G elsewhere")


def test_later_runners_logins_and_apt_get_the_proxy_and_the_tunables(admin, node):
    proxy = {"type": "http_proxy", "url": "http://10.0.0.2:3128", "no_proxy": "a, b"}
    tunables = {"type": "set_ofi_cloud_rdma_tunables"}
    admin.publish(runners=[shell("see", "echo $https_proxy $no_proxy >/seen"), proxy, tunables])
    node.agent()
    assert (
        node.read("/seen") == "http://10.0.0.2:3128 169.254.169.254,metadata.google.internal,a,b\n"
    )
    assert node.out("bash -lc 'echo $http_proxy $FI_PROVIDER'") == proxy["url"] + " verbs;ofi_rxm"
    assert proxy["url"] in node.out("apt-config dump Acquire::https")


def test_set_up_waits_for_every_network_interface(admin, node):
    node.instance.other_addresses = ["192.168.5.9"]
    admin.publish(runners=[{"type": "enable_gpu_network_wait_online"}])
    agent = node.spawn("agent")
    node.wait_for("agent --logs | grep 'waiting for the interface with the address 192.168.5.9'")
    node.run("ip address add 192.168.5.9/24 dev eth0")
    assert agent.wait(30) == 0


def test_a_client_is_installed_only_where_it_is_missing(admin, node):
    node.put("/usr/local/bin/apt-get", '#!/bin/sh\necho "$@" >>/apt\n', 0o755)
    admin.publish(
        runners=[{"type": "install_storage_client", "fs_type": it} for it in ("nfs", "lustre")]
    )
    node.agent()
    update, install = node.read("/apt").splitlines()
    assert update == "update" and install.endswith("lustre-client-utils")


@pytest.mark.parametrize(
    "runner, message",
    [
        ({"type": "dokcer"}, "did you mean docker?"),
        ({"type": "docker", "daemon_config": "{"}, "not a JSON object"),
        ({"type": "http_proxy", "url": "http://me:hunter2@proxy"}, "with no password"),
        ({"type": "local_ssd_filesystem"}, "mountpoint must be an absolute path"),
        ({"type": "configure_ssh_host_patterns", "patterns": "a\nProxyCommand x"}, "host names"),
    ],
)
def test_wrong_settings_are_refused(admin, runner, message):
    admin.write("c.yaml", {"runners": [runner]})
    output = admin.bundle("check", "--cluster", "c.yaml", status=2).output
    assert message in output and "hunter2" not in output
