"""Cloud Logging: writing entries, and listing them by the filters that `bundle` uses."""

import json
import re

from .identity import LOG_VIEWER, LOG_WRITER
from .messages import Refusal, json_reply, page_of


def _matches(entry, condition):
    if match := re.fullmatch(r'log_id\("(\w+)"\)', condition):
        return entry["logName"].endswith("/logs/" + match[1])
    if match := re.fullmatch(r'timestamp>="(.*)"', condition):
        return entry["timestamp"] >= match[1]
    field, values = re.fullmatch(r"jsonPayload\.(\w+)=\((.*)\)", condition).groups()
    found = entry["jsonPayload"].get(field)
    # A comparison with a list holds if it does for any item.
    found = found if isinstance(found, list) else [found]
    return any(json.loads(value) in found for value in values.split(" OR "))


class Logs:
    def __init__(self, identity):
        self.identity = identity
        self.entries = {}  # by what makes an entry a duplicate
        self.page_size = 1000

    @property
    def events(self):
        return [entry["jsonPayload"] for entry in list(self.entries.values())]

    def write(self, request):
        self.identity.require(request, LOG_WRITER)
        body = json.loads(request.body)
        for entry in body["entries"]:
            if len(json.dumps(entry)) > 256 << 10:
                raise Refusal(400, "Log entry with size exceeds maximum size of 256.0K")
            # The payload is a Struct, all of whose numbers are doubles.
            payload = json.loads(json.dumps(entry["jsonPayload"]), parse_int=float)
            defaults = {"logName": body["logName"], "resource": body["resource"]}
            key = entry["timestamp"], entry["insertId"]
            self.entries[key] = {**defaults, **entry, "jsonPayload": payload}
        return json_reply({})

    def list(self, request):
        self.identity.require(request, LOG_VIEWER)
        body = json.loads(request.body)
        if "pageToken" not in body:
            # As the real one may, when its search has found nothing so far.
            return json_reply({"nextPageToken": "0"})
        conditions = body["filter"].split(" AND ")
        found = [
            entry
            for _, entry in sorted(self.entries.items(), reverse="desc" in body["orderBy"])
            if all(_matches(entry, condition) for condition in conditions)
        ]
        entries, rest = page_of(found, body["pageToken"], self.page_size)
        return json_reply({**({"entries": entries} if entries else {}), **rest})
