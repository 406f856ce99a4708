"""Cloud TPU's nodes, each a slice of one or more VMs."""

import itertools
import json

from .identity import ACCOUNT_USER, TPU_ADMIN
from .messages import Refusal, json_reply, page_of

# type: its generation, its topology, and the VMs that it really has
TYPES = {
    "v3-8": ("V3", "2x2", 1),
    "v4-16": ("V4", "2x2x2", 2),
    "v9x-16": ("TYPE_UNSPECIFIED", "2x2x2", 2),
}


class Tpu:
    def __init__(self, cloud):
        self.cloud, self.identity = cloud, cloud.identity
        self.nodes = {}  # name: resource
        self.operations = {}
        self.has_stock = self.has_quota = True
        self._numbers = itertools.count(1)

    def _operation(self, place, **outcome):
        name = f"{place}/operations/operation-{next(self._numbers)}"
        self.operations[name] = {"name": name, "done": True, **outcome}
        return json_reply({"name": name})

    def _hosts(self, node):
        return [f"t1v-n-{node['id']}-w-{n}" for n in range(TYPES[node["acceleratorType"]][2])]

    def _power_on(self, node):
        node["state"] = "READY"
        for worker, host in enumerate(self._hosts(node)):
            attributes = {**node["metadata"], "tpu-env": f"WORKER_ID: '{worker}'\n"}
            self.cloud.hardware.power_on(host, attributes)

    def power_off(self, name, state):
        self.nodes[name]["state"] = state
        for host in self._hosts(self.nodes[name]):
            self.cloud.hardware.power_off(host)

    def operation(self, request, name):
        self.identity.require(request, TPU_ADMIN)
        return json_reply(self.operations[name])

    def accelerator_type(self, request, name):
        kind, topology, _ = self.cloud.resources.find(request, TPU_ADMIN, TYPES, name)
        return json_reply({"acceleratorConfigs": [{"type": kind, "topology": topology}]})

    def collection(self, request, place):
        self.identity.require(request, TPU_ADMIN)
        if request.method == "GET":
            found = [node for node in list(self.nodes.values()) if node["name"].startswith(place)]
            nodes, rest = page_of(found, request.query.get("pageToken"), 100)
            return json_reply({**({"nodes": nodes} if nodes else {}), **rest})
        self.identity.require(request, ACCOUNT_USER)
        name, node = request.query["nodeId"], json.loads(request.body)
        if not self.has_quota:
            message = "Quota limit 'TPUV3sPodPerProjectPerZoneForTPUAPI' has been exceeded."
            return json_reply({"error": {"message": message, "status": "RESOURCE_EXHAUSTED"}}, 429)
        if not self.has_stock:
            return self._operation(place, error={"code": 8, "message": "There is no more capacity"})
        node.update(name=f"{place}/nodes/{name}", id=str(next(self._numbers)), state="CREATING")
        if self.nodes.setdefault(name, node) is not node:
            raise Refusal(409, "The resource already exists", "alreadyExists")
        node["networkEndpoints"] = [{"port": 8470} for _ in self._hosts(node)]
        self._power_on(node)
        return self._operation(place, response=node)

    def node(self, request, place, name, verb):
        node = self.cloud.resources.find(request, TPU_ADMIN, self.nodes, name)
        if request.method == "GET":
            return json_reply(node)
        if verb == ":start":
            self._power_on(node)
        elif verb and len(self._hosts(node)) > 1:
            raise Refusal(400, "Only a single TPU can be stopped")
        else:
            self.power_off(name, "STOPPED")
        if request.method == "DELETE":
            del self.nodes[name]
        return self._operation(place, response={})
