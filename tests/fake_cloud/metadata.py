"""The metadata server. It tells VMs apart by the address that they call from."""

import itertools
import re
from dataclasses import dataclass, field

from .messages import Reply, json_reply

PROJECT_NUMBER = "123456789012"
ZONE = "us-central1-a"

_ids = itertools.count(2**63 + 1)  # real ids do not fit a signed number either


@dataclass
class Instance:
    name: str
    address: str
    attributes: dict
    account: str = "node-account"
    other_addresses: tuple = ()
    is_preempted: bool = False
    id: int = field(default_factory=lambda: next(_ids))

    def tree(self):
        return {
            "attributes": self.attributes,
            "hostname": f"{self.name}.{ZONE}.c.lab.internal",
            "id": self.id,
            "machineType": f"projects/{PROJECT_NUMBER}/machineTypes/n2-standard-2",
            "name": self.name,
            "networkInterfaces": [
                {"ip": ip, "subnetmask": "255.255.255.0"}
                for ip in (self.address, *self.other_addresses)
            ],
            "preempted": str(self.is_preempted).upper(),
            "serviceAccounts": {"default": {"email": self.account, "aliases": ["default"]}},
            "zone": f"projects/{PROJECT_NUMBER}/zones/{ZONE}",
        }


class Metadata:
    def __init__(self, identity):
        self.identity = identity
        self.instances = {}  # by address

    def handle(self, request, path):
        reply = self._answer(request, path)
        reply.headers["Metadata-Flavor"] = "Google"
        return reply

    def _answer(self, request, path):
        instance = self.instances.get(request.client)
        flavor = request.headers.get("Metadata-Flavor")
        if not instance or flavor != "Google" or "X-Forwarded-For" in request.headers:
            return Reply(403, b"Forbidden")
        if request.method != "GET":
            return Reply(405)
        if path == "instance/service-accounts/default/token":
            return self.identity.grant(instance.account)
        value = {"instance": instance.tree(), "project": {"projectId": "lab", "attributes": {}}}
        for part in filter(None, path.split("/")):
            if isinstance(value, list):
                value = dict(zip(map(str, itertools.count()), value))
            # Built-in keys are camelCase in JSON; attributes keep their spelling.
            if isinstance(value, dict) and value is not instance.attributes:
                part = re.sub(r"-(\w)", lambda match: match[1].upper(), part)
            if not isinstance(value, dict) or part not in value:
                return Reply(404, b"Not Found")
            value = value[part]
        if not isinstance(value, (dict, list)):
            return Reply(body=str(value).encode())
        if request.query.get("recursive") == "true":
            return json_reply(value)
        return Reply(body="".join(f"{key}\n" for key in value).encode())
