"""Makes the lab fit a cluster file: its shares, its database and the nodes that it describes."""

import json

import yaml

from .admin import CHANNEL
from .lab import CONTAINER_SLURM_CONF
from .machine import host


def _find(mapping, key):
    values = [value for name, value in mapping.value if name.value == key]
    return values[0] if values else None


def _set(mapping, key, value):
    mapping.value = [item for item in mapping.value if item[0].value != key]
    mapping.value.append((yaml.ScalarNode("tag:yaml.org,2002:str", key), value))


def _mapping_at(parent, key):
    if not isinstance(_find(parent, key), yaml.MappingNode):
        _set(parent, key, yaml.MappingNode("tag:yaml.org,2002:map", []))
    return _find(parent, key)


def _mounts_in(value):
    if isinstance(value, dict) and "remote_mount" in value:
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _mounts_in(item)


class Rehearsal:
    """The nodes are made and not yet up, except the elastic ones, which the controller creates.

    The user's files are never written to.
    """

    def __init__(self, lab, cluster_file, compute_nodes=2):
        self.lab, self.file = lab, cluster_file
        lab.admin.bundle("--cluster", cluster_file, "-o", "as-written.bundle")
        self.cluster = json.loads(
            lab.admin.bundle("inspect", "as-written.bundle", "--json").stdout
        )["cluster"]
        self.name = self.cluster["name"] or "hpc"
        self.controller = self.cluster["controller"]
        self.computes, self.counts, self._gpus = {}, {}, {}  # by nodeset
        self.suspend_time = None  # for every partition, if set
        hosts = (self.controller or {}).get("hosts") or [{"name": f"{self.name}-controller"}]
        self.controllers = [
            self.node(entry["name"], "controller") for entry in hosts if self.controller
        ]
        groups = [group["group_name"] for group in self.cluster["login_nodes"]] or ["login"]
        self.logins = [
            self.node(f"{self.name}-{group}-001", "login", slurm_login_group=group)
            for group in groups
        ]
        for nodeset in self.cluster["nodesets"] or [{"name": "nodes"}]:
            count = nodeset.get("node_count_static", 0) + nodeset.get("node_count_dynamic_max", 0)
            count = count if self.controller and not nodeset.get("feature") else compute_nodes
            self.counts[nodeset["name"]] = min(count, compute_nodes)
            self._gpus[nodeset["name"]] = self._gpus_of(nodeset)
            by_hand = 0 if nodeset.get("elastic") else min(count, compute_nodes)
            self.computes[nodeset["name"]] = [self.compute(nodeset, n) for n in range(by_hand)]
        lab.hardware.furnish = self._furnish
        self._provide_shares()

    @property
    def nodes(self):
        return self.controllers + self.logins + sum(self.computes.values(), [])

    def node(self, name, role, **attributes):
        node = self.lab.container(name, role, slurm_cluster_name=self.name, **attributes)
        return self._furnish(node)

    def _furnish(self, node):
        gpus = range(self._gpus.get(node.name.split("-")[-2], 0) if "-" in node.name else 0)
        devices = "".join(f"c /dev/nvidia{gpu} 0666 - - - 1:3\n" for gpu in gpus)
        node.put("/etc/tmpfiles.d/lab-gpus.conf", devices)
        for helper in ("nfs4", "lustre"):
            node.put(f"/usr/sbin/mount.{helper}", node.root / "usr/sbin/mount.nfs", 0o755)
        node.put(
            "/usr/sbin/mount.gcsfuse",
            '#!/bin/sh\nexec mount --bind "/lab/servers/gcs/$1" "$2"\n',
            0o755,
        )
        return node

    def compute(self, nodeset, index):
        name = f"{self.name}-{nodeset['name']}-{index}"
        attributes = {"slurmd_feature": nodeset["feature"]} if nodeset.get("feature") else {}
        if nodeset.get("tpu"):
            attributes = {"slurm_names": f"WORKER_0:{name}", "tpu-env": "WORKER_ID: '0'\n"}
            name = f"t1v-n-{nodeset['name']}{index}-w-0"
        return self.node(name, "compute", **attributes)

    def _gpus_of(self, nodeset):
        resources = self.lab.cloud.resources
        template = nodeset.get("instance_template", "").split("/")[-1].replace("*", "1")
        if reservation := nodeset.get("reservation_name"):
            self.lab.cloud.compute.reservations[reservation.split("/")[-1]] = {}
        kind = nodeset.get("machine_type") or "n2-standard-2"
        if template:
            resources.templates.setdefault(template, {"machineType": kind})
        machine = resources.machine_types.setdefault(kind, resources.machine_types["n2-standard-2"])
        attached = sum(item["guestAcceleratorCount"] for item in machine.get("accelerators", []))
        return nodeset.get("gpu_count") or attached

    def _provide_shares(self):
        for mount in _mounts_in(self.cluster):
            server = mount["server_ip"] or "gcs"
            if mount["fs_type"] == "lustre" and "@" not in server:
                server += "@tcp"
            if server != "$controller":
                self.lab.share(server, mount["remote_mount"])

    def provide_database(self):
        """If the cluster uses Cloud SQL."""
        secret = self.controller and self.controller["cloudsql_secret"]
        if secret:
            self.lab.provide_database(secret.split("/secrets/")[-1].split("/")[0])

    def publish(self, overlay=(), **slurm_conf):
        """Uploads the cluster as the lab needs it. `overlay` lists (file, text) to change too."""
        changed = [(self.file, self._adapted(slurm_conf)), *overlay]
        for number, (path, text) in enumerate(changed):
            # Only this namespace sees the mount, and paths in the file keep their meaning.
            host("mount", "--bind", self.lab.admin.write(f"overlay-{number}", text.encode()), path)
        try:
            return self.lab.admin.bundle("--cluster", self.file, "--upload", CHANNEL)
        finally:
            for path, _ in changed:
                host("umount", path)

    def _adapted(self, slurm_conf):
        """Edited as YAML nodes, so that every value that is kept stays spelt as it was."""
        top = yaml.compose(self.file.read_bytes())
        if self.suspend_time:
            for partition in _find(top, "partitions").value:
                _set(partition, "suspend_time", yaml.compose(str(self.suspend_time)))
        if self.controller:
            controller = _mapping_at(top, "controller")
            for key, value in {
                "hosts": [
                    {"name": node.name, "address": node.address} for node in self.controllers
                ],
                "slurm_conf": {
                    **self.controller["slurm_conf"],
                    **CONTAINER_SLURM_CONF,
                    **slurm_conf,
                },
                "cgroup_conf": {"CgroupPlugin": self.lab.cgroup_plugin},
                "allowed_networks": None,
                "state_disk": None,
                "auth_key_file": None,
            }.items():
                top.value = [item for item in top.value if item[0].value != key]
                _set(controller, key, yaml.compose(yaml.safe_dump(value)))
        return yaml.serialize(top)
