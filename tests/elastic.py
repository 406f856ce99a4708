"""What the tests of elastic nodes have in common."""

import json

from lab.machine import wait_until
from slurm import publish

TEMPLATE = {
    "machineType": "n2-standard-2",
    "labels": {"team": "ml"},
    "metadata": {
        "items": [
            {"key": "startup-script", "value": "#!/bin/sh\nexit 9\n"},
            {"key": "enable-oslogin", "value": "TRUE"},
        ]
    },
}


def vms(name="cpu", count=2, **fields):
    shape = {"node_conf": {"CPUs": 1, "RealMemory": 500}}
    counts = {"node_count_dynamic_max": count}
    return {"name": name, "instance_template": "base", **shape, **counts, **fields}


def tpus(node_type, count, name="tpu", **fields):
    tpu = {"node_type": node_type, "service_account": "node-account", **fields}
    return {"name": name, "node_count_dynamic_max": count, "tpu": tpu}


def publish_elastic(lab, *nodesets, partition=None, **keys):
    """Each nodeset gets a partition of its name; the first is the default."""
    lab.cloud.resources.templates.setdefault("base", TEMPLATE)
    partitions = [
        {
            "partition_name": nodeset["name"],
            "default": nodeset is nodesets[0],
            "partition_nodeset" + "_tpu" * ("tpu" in nodeset): [nodeset["name"]],
            **(partition or {}),
        }
        for nodeset in nodesets
    ]
    return publish(lab, nodesets=list(nodesets), partitions=partitions, **keys)


def boot_elastic(lab, *nodesets, **keys):
    """The controller, with its timer stopped, so that tests decide when a sync happens."""
    publish_elastic(lab, *nodesets, **keys)
    controller = lab.launch(lab.container("hpc-controller", "controller")).settled()
    controller.run("systemctl stop slurmboot-sync.timer && systemctl start slurmboot-sync")
    return controller


def power(controller, arguments, status=0):
    """The nodes of each action that a power command reports."""
    actions = json.loads(controller.agent(f"{arguments} --json", status).stdout)["actions"]
    return {action["action"]: sorted(action["nodes"]) for action in actions}


def submit(controller, options="", script="true"):
    return controller.out(f"cd /home; sbatch --parsable {options} --wrap '{script}'")


def await_true(controller, probe, seconds=90):
    logs = "sinfo -N -O NodeList,StateComplete:50,Reason:80; squeue; tail -n 20 /var/log/slurm/*"
    return wait_until(probe, seconds, lambda: controller.run(logs, None).output)


def await_state(controller, name, pattern):
    """Until the node's "STATE REASON" matches."""
    command = f"sinfo -h -n {name} -o '%T %E' | grep -E '{pattern}'"
    await_true(controller, lambda: controller.succeeds(command))
