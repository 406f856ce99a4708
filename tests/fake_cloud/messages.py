"""Requests and replies, as the services see them."""

import json
from dataclasses import dataclass, field


@dataclass
class Request:
    method: str
    path: str  # still percent-encoded
    query: dict
    headers: object
    body: bytes
    client: str

    def __str__(self):
        return f"{self.method} {self.path}"


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)


def json_reply(document, status=200):
    return Reply(status, json.dumps(document).encode(), {"Content-Type": "application/json"})


def page_of(items, token, size):
    """One page, and the part of the reply that leads to the next."""
    start = int(token or 0)
    more = start + size < len(items)
    return items[start : start + size], {"nextPageToken": str(start + size)} if more else {}


class Refusal(Exception):
    """Ends a request with Google's error document."""

    def __init__(self, status, message, reason="invalid"):
        errors = [{"domain": "global", "reason": reason, "message": message}]
        self.reply = json_reply(
            {"error": {"code": status, "message": message, "errors": errors}}, status
        )
