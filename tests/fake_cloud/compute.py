"""Compute Engine's instances and their operations."""

import itertools
import json
import re
import threading

from .identity import ACCOUNT_USER, COMPUTE_VIEWER, INSTANCE_ADMIN
from .messages import Refusal, json_reply, page_of

ROOT = "https://www.googleapis.com/compute/v1/projects/lab"
STOCKOUT = "ZONE_RESOURCE_POOL_EXHAUSTED"


def merge_patch(target, patch):
    """RFC 7396, by which instanceProperties changes a template: lists are replaced whole."""
    if not isinstance(patch, dict):
        return patch
    base = target if isinstance(target, dict) else {}
    merged = {**base, **{key: merge_patch(base.get(key), value) for key, value in patch.items()}}
    return {key: value for key, value in merged.items() if value is not None}


def _error(*codes):
    return {"error": {"errors": [{"code": code, "message": code.lower()} for code in codes]}}


class Compute:
    def __init__(self, cloud):
        self.cloud, self.identity = cloud, cloud.identity
        self.instances = {}  # (zone, name): resource
        self.operations = {}
        self.policies = {}
        self.reservations = {}
        self.stock = {}  # zone: how many more VMs it can make; any number if it is not listed
        self.has_quota = True
        self.unreachable = set()  # zones
        self.page_size = 500
        self._replies = {}  # by request id
        self._numbers = itertools.count(1)
        self._lock = threading.RLock()

    @property
    def names(self):
        return sorted(name for _, name in list(self.instances))

    def find(self, name):
        return next(item for (_, other), item in list(self.instances.items()) if other == name)

    def add(self, name, zone="us-central1-a", **properties):
        self.instances[zone, name] = {
            "name": name,
            "id": str(next(self._numbers)),
            "zone": f"{ROOT}/zones/{zone}",
            "status": "RUNNING",
            **properties,
        }
        return self.instances[zone, name]

    def stop(self, name):
        """As preemption or an admin does."""
        self.cloud.hardware.power_off(name)
        self.find(name)["status"] = "TERMINATED"

    def remove(self, name, zone="us-central1-a"):
        del self.instances[zone, name]
        self.cloud.hardware.power_off(name)

    def _operation(self, place, **fields):
        name = f"operation-{next(self._numbers)}"
        self.operations[place, name] = {"name": name, "status": "DONE", **fields}
        return json_reply({"name": name, "status": "RUNNING"})

    def bulk_insert(self, request, place):
        self.identity.require(request, INSTANCE_ADMIN, ACCOUNT_USER)
        with self._lock:
            key = request.query.get("requestId") or object()
            if key not in self._replies:
                self._replies[key] = self._bulk_insert(place, json.loads(request.body))
            return self._replies[key]

    def _bulk_insert(self, place, body):
        names = list(body["perInstanceProperties"])
        template = self.cloud.resources.templates[body["sourceInstanceTemplate"].split("/")[-1]]
        properties = merge_patch(template, body.get("instanceProperties", {}))
        if not 0 < len(names) == int(body["count"]) <= 5000:
            raise Refusal(400, "count must be that of the names, and at most 5000")
        if set(properties.get("resourcePolicies", [])) - set(self.policies):
            raise Refusal(404, "The resource policy was not found", "notFound")
        if not self.has_quota:
            raise Refusal(403, "Quota 'CPUS' exceeded.  Limit: 24.0", "quotaExceeded")
        zones = [place]
        if place.startswith("regions/"):
            zones = [item["zone"] for item in body["locationPolicy"]["zones"]]
        zone = max(zones, key=lambda it: self.stock.get(it[6:], len(names)))[6:]
        room = self.stock.get(zone, len(names))
        group = {"operationGroupId": f"group-{next(self._numbers)}"}
        if room < int(body.get("minCount", len(names))):
            return self._operation(place, **group, **_error("VM_MIN_COUNT_NOT_REACHED", STOCKOUT))

        created = 0
        for name in names:
            outcome = {}
            if (zone, name) in self.instances:
                outcome = _error("RESOURCE_ALREADY_EXISTS")
            elif created == room:
                outcome = _error(STOCKOUT)
            else:
                created += 1
                self._create(zone, name, properties)
            target = f"{ROOT}/zones/{zone}/instances/{name}"
            self._operation(f"zones/{zone}", targetLink=target, **group, **outcome)
        if zone in self.stock:
            self.stock[zone] -= created
        counts = {"targetVmCount": len(names), **({"createdVmCount": created} if created else {})}
        status = {"perLocationStatus": {f"zones/{zone}": counts}}
        return self._operation(place, instancesBulkInsertOperationMetadata=status, **group)

    def _create(self, zone, name, properties):
        self.add(name, zone, **properties)
        attributes = {item["key"]: item["value"] for item in properties["metadata"]["items"]}
        self.cloud.hardware.power_on(name, attributes)

    def wait(self, request, place, name):
        self.identity.require(request, COMPUTE_VIEWER)
        return json_reply(self.operations[place, name])

    def list_operations(self, request, place):
        self.identity.require(request, COMPUTE_VIEWER)
        group = re.fullmatch(r'operationGroupId="(.*)"', request.query["filter"])[1]
        found = [
            operation
            for (where, _), operation in list(self.operations.items())
            if where == place and operation.get("operationGroupId") == group
        ]
        items, rest = page_of(found, request.query.get("pageToken"), self.page_size)
        return json_reply({**({"items": items} if items else {}), **rest})

    def list(self, request):
        self.identity.require(request, COMPUTE_VIEWER)
        pattern = re.fullmatch(r"name eq '(.*)'", request.query["filter"])[1]
        found = [
            (zone, instance)
            for (zone, name), instance in sorted(self.instances.items())
            if re.fullmatch(pattern, name) and zone not in self.unreachable
        ]
        page, rest = page_of(found, request.query.get("pageToken"), self.page_size)
        items = {"zones/europe-west4-a": {"warning": {"code": "NO_RESULTS_ON_PAGE"}}}
        for zone, instance in page:
            items.setdefault(f"zones/{zone}", {"instances": []})["instances"].append(instance)
        if self.unreachable:
            rest["unreachables"] = [f"zones/{zone}" for zone in self.unreachable]
        return json_reply({"items": items, **rest})

    def instance(self, request, zone, name):
        deletes = request.method == "DELETE"
        self.identity.require(request, INSTANCE_ADMIN if deletes else COMPUTE_VIEWER)
        with self._lock:
            made_by_hand = {vm.name for vm in self.cloud.metadata.instances.values()}
            if name in made_by_hand - set(self.names) and not deletes:
                network = {"network": f"{ROOT}/global/networks/lab", "subnetwork": "lab-subnet"}
                return json_reply({"name": name, "networkInterfaces": [network]})
            if (zone, name) not in self.instances:
                raise Refusal(404, f"The resource '{name}' was not found", "notFound")
            if not deletes:
                return json_reply(self.instances[zone, name])
            self.remove(name, zone)
            return self._operation(f"zones/{zone}")

    def policy(self, request, name):
        return json_reply(self.cloud.resources.find(request, COMPUTE_VIEWER, self.policies, name))

    def insert_policy(self, request, place):
        self.identity.require(request, INSTANCE_ADMIN)
        policy = json.loads(request.body)
        self.policies[policy["name"]] = policy
        return self._operation(place)

    def reservation(self, request, name):
        found = self.cloud.resources.find(request, COMPUTE_VIEWER, self.reservations, name)
        return json_reply(found)
