"""One cluster's world: a bridge, the stand-in cloud, an admin, file servers and nodes."""

import itertools
import json
import os
import re
import shutil
import socket
from pathlib import Path

from fake_cloud import Cloud

from .admin import CHANNEL, PROGRAMS, Admin
from .container import Container
from .hardware import Hardware
from .image import release_of
from .machine import host, put
from .vm import VirtualMachine

# Containers get no cgroup controllers, and not the hardware that a cluster file describes.
CONTAINER_SLURM_CONF = {
    "ProctrackType": "proctrack/linuxproc",
    "TaskPlugin": "task/none",
    "SlurmdParameters": "config_overrides",
}
CONTAINER_CGROUP_PLUGIN = {"bookworm": "cgroup/v1", "trixie": "disabled"}

# With characters that are special to SQL, the shell or slurmdbd.conf.
DATABASE_PASSWORD = "it's #1 $ecret\\;"


def is_isolated():
    return "LAB_SCRATCH" in os.environ and all(
        re.fullmatch(r"lo|l\d+n\d+", name) for _, name in socket.if_nameindex()
    )


class Lab:
    _numbers = itertools.count()

    def __init__(self, suite="bookworm"):
        assert is_isolated(), "the lab runs only under tests/lab/isolate"
        worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:])
        number = worker * 1000 + next(self._numbers)
        self.suite = suite
        self.cgroup_plugin = CONTAINER_CGROUP_PLUGIN[release_of(suite)]
        self.nodes = []
        self._prefix = f"l{number}n"
        self._network = f"10.{number // 250}.{number % 250}"
        self.directory = Path(os.environ["LAB_SCRATCH"]) / f"lab{number}"
        self.shared = self.directory / "shared"  # /lab on every container
        (self.shared / "servers").mkdir(parents=True)
        self._write_hosts()
        self._bridge = self._prefix + "1"
        host(
            "ip",
            "link",
            "add",
            self._bridge,
            "address",
            "52:54:00:00:00:01",
            "up",
            "type",
            "bridge",
        )
        host("ip", "address", "add", f"{self._network}.1/24", "dev", self._bridge)
        self.hardware = Hardware(self)
        self.cloud = Cloud(f"{self._network}.1", self.hardware)
        self.admin = Admin(self.directory / "admin", self.cloud)
        self._addresses = itertools.count(10)

    def destroy(self, node):
        """With its disk, so that its name is free again."""
        node.kill()
        self.nodes.remove(node)
        self.cloud.metadata.instances.pop(node.address, None)
        self._write_hosts()
        host("ip", "link", "delete", self.link_of(node))
        if isinstance(node, Container):
            host("ip", "netns", "delete", self.link_of(node))
            host("umount", "--lazy", node.root)
            for alias in (node.name, node.address):
                (self.shared / "servers" / alias).unlink()
            node.root.rmdir()
        shutil.rmtree(self.directory / node.name)

    def _write_hosts(self, *more):
        lines = ["127.0.0.1 localhost", *(f"{it.address} {it.name}" for it in self.nodes), *more]
        (self.shared / "hosts.new").write_text("\n".join(lines) + "\n")
        (self.shared / "hosts.new").rename(self.shared / "hosts")

    def close(self):
        self.hardware.close()
        for node in self.nodes[::-1]:
            self.destroy(node)
        self.cloud.close()
        host("ip", "link", "delete", self._bridge)
        shutil.rmtree(self.directory)

    def link_of(self, node):
        return self._prefix + node.address.split(".")[-1]

    def set_link(self, node, state):
        host("ip", "link", "set", self.link_of(node), state)

    def _enrol(self, name, role, attributes):
        address = f"{self._network}.{next(self._addresses)}"
        if role:
            attributes = {"slurm_instance_role": role, "slurm_cluster_name": "hpc", **attributes}
        self._write_hosts(f"{address} {name}")
        return address, self.cloud.add_instance(name, address, attributes)

    def container(self, name, role=None, **attributes):
        """Made, and not yet up."""
        address, instance = self._enrol(name, role, attributes)
        node = Container(self, name, address, instance, self.suite)
        self.nodes.append(node)
        link = self.link_of(node)
        host("ip", "netns", "add", link)
        peer = ["peer", "name", "eth0", "netns", link]
        host("ip", "link", "add", link, "master", self._bridge, "type", "veth", *peer)
        for command in (f"address add {address}/24 dev eth0", "link set eth0 up", "link set lo up"):
            host("ip", "-n", link, *command.split())
        for alias in (name, address):
            (self.shared / "servers" / alias).symlink_to(f"../roots/{name}")
        return node

    def vm(self, name, role=None, spare_disks=0, **attributes):
        """Made, and not yet up. It knows the names of the nodes that are made before it boots."""
        address, instance = self._enrol(name, role, attributes)
        node = VirtualMachine(self, name, address, instance, spare_disks)
        self.nodes.append(node)
        host("ip", "tuntap", "add", self.link_of(node), "mode", "tap")
        host("ip", "link", "set", self.link_of(node), "up", "master", self._bridge)
        return node

    def sandbox(self, name="vm", role=None, **attributes):
        """A container that is up, without systemd, with the agent on its disk and a channel."""
        node = self.container(name, role, **{"slurmboot-bundle": CHANNEL, **attributes})
        node.put("/usr/local/bin/agent", PROGRAMS / "agent", 0o755)
        return node.start()

    def launch(self, *nodes):
        """Boots them with the startup script that the admin last got."""
        for node in nodes:
            node.instance.attributes["startup-script"] = self.admin.startup_script
            node.boot()
        return nodes[0] if len(nodes) == 1 else nodes

    def share(self, server, path):
        """A directory that containers can mount as `server`:`path`."""
        root = self.shared / "servers" / server
        put(root, "/var/lib/nfs/lab-exports", "*\n")
        (root / path.lstrip("/")).mkdir(parents=True, exist_ok=True)
        return root / path.lstrip("/")

    def silence(self, server, silent=True):
        """Makes new mounts from the server hang, or go on."""
        flag = self.shared / "servers" / f"{server}.silent"
        flag.touch() if silent else flag.unlink()

    def provide_database(self, secret):
        """A MariaDB on a node of its own stands in for Cloud SQL; `secret` says how to reach it."""
        server = self.container("cloudsql")
        server.put(
            "/etc/mysql/mariadb.conf.d/99-lab.cnf",
            "[mysqld]\nbind-address=0.0.0.0\nskip-name-resolve\n",
        )
        quoted = DATABASE_PASSWORD.replace("\\", "\\\\").replace("'", "''")
        server.put(
            "/root/user.sql",
            f"CREATE USER acct IDENTIFIED BY '{quoted}'; GRANT ALL ON accounts.* TO acct;",
        )
        server.boot().run("systemctl start mariadb && mariadb </root/user.sql")
        self.cloud.resources.secrets[secret] = json.dumps(
            {
                "server_ip": f"{server.address}:3306",
                "user": "acct",
                "password": DATABASE_PASSWORD,
                "db_name": "accounts",
            }
        ).encode()

    def for_containers(self, cluster):
        """The cluster, given as a mapping, with the Slurm settings that containers need."""
        controller = dict(cluster.get("controller") or {})
        controller["slurm_conf"] = {**CONTAINER_SLURM_CONF, **controller.get("slurm_conf", {})}
        controller["cgroup_conf"] = {
            "CgroupPlugin": self.cgroup_plugin,
            **controller.get("cgroup_conf", {}),
        }
        return {**cluster, "controller": controller}
