"""What a controller reads from Secret Manager and Compute Engine."""

import base64
import re

import crc32c

from .identity import COMPUTE_VIEWER, SECRET_ACCESSOR
from .messages import Refusal, json_reply


class Resources:
    def __init__(self, identity):
        self.identity = identity
        self.secrets = {}  # name: bytes
        self.templates = {}  # name: properties
        self.machine_types = {
            "n1-standard-2": {"guestCpus": 2, "memoryMb": 7680},
            "n2-standard-2": {"guestCpus": 2, "memoryMb": 8192},
            "a2-highgpu-4g": {
                "guestCpus": 48,
                "memoryMb": 348160,
                "accelerators": [
                    {"guestAcceleratorType": "nvidia-tesla-a100", "guestAcceleratorCount": 4}
                ],
            },
        }

    def find(self, request, role, collection, name):
        self.identity.require(request, role)
        if name not in collection:
            raise Refusal(404, f"The resource '{name}' was not found", "notFound")
        return collection[name]

    def secret(self, request, name):
        data = self.find(request, SECRET_ACCESSOR, self.secrets, name)
        payload = {"data": base64.b64encode(data).decode(), "dataCrc32c": str(crc32c.crc32c(data))}
        return json_reply({"name": name, "payload": payload})

    def template(self, request, name):
        properties = self.find(request, COMPUTE_VIEWER, self.templates, name)
        return json_reply({"name": name, "selfLink": request.path, "properties": properties})

    def list_templates(self, request):
        """Of those that match, the one that was added last is the newest."""
        self.identity.require(request, COMPUTE_VIEWER)
        items = [
            {
                "name": name,
                "selfLink": f"{request.path}/{name}",
                "creationTimestamp": f"{2000 + age}-01-01T00:00:00.000-08:00",
                "properties": properties,
            }
            for age, (name, properties) in enumerate(self.templates.items())
            if re.fullmatch(request.query["filter"].removeprefix("name eq "), name)
        ]
        return json_reply({"items": items} if items else {})

    def machine_type(self, request, name):
        return json_reply(
            {"name": name, **self.find(request, COMPUTE_VIEWER, self.machine_types, name)}
        )
