"""Cloud Storage's JSON API: objects, ranges, preconditions and the three kinds of upload."""

import base64
import email
import hashlib
import itertools
import json
import re
import secrets
import threading
from urllib.parse import unquote

import crc32c

from .identity import VIEWER, WRITER
from .messages import Refusal, Reply, json_reply


class Object:
    _generations = itertools.count(1_700_000_000_000_000)

    def __init__(self, bucket, name, data):
        self.data = data
        self.resource = {
            "kind": "storage#object",
            "bucket": bucket,
            "name": name,
            "size": str(len(data)),
            "generation": str(next(self._generations)),
            "metageneration": "1",
            "contentType": "application/octet-stream",
            "etag": secrets.token_urlsafe(9),
            "md5Hash": base64.b64encode(hashlib.md5(data).digest()).decode(),
            "crc32c": base64.b64encode(crc32c.crc32c(data).to_bytes(4, "big")).decode(),
        }


class Storage:
    def __init__(self, identity):
        self.identity = identity
        self.buckets = {"bucket": {}}
        self.sessions = {}
        self.lock = threading.Lock()

    def put(self, name, data, bucket="bucket"):
        self.buckets[bucket][name] = Object(bucket, name, bytes(data))
        return self.buckets[bucket][name]

    @property
    def objects(self):
        return self.buckets["bucket"]

    def _bucket(self, name):
        if name not in self.buckets:
            raise Refusal(404, "The specified bucket does not exist.", "notFound")
        return self.buckets[name]

    def list(self, request, bucket):
        self.identity.require(request, VIEWER)
        prefix = request.query.get("prefix", "")
        found = sorted(self._bucket(bucket).items())
        items = [item.resource for name, item in found if name.startswith(prefix)]
        return json_reply({"kind": "storage#objects", **({"items": items} if items else {})})

    def get(self, request, bucket, name):
        self.identity.require(request, VIEWER)
        found = self._bucket(bucket).get(unquote(name))
        generation = found and found.resource["generation"]
        if not found or request.query.get("generation", generation) != generation:
            raise Refusal(404, f"No such object: {bucket}/{unquote(name)}", "notFound")
        if request.query.get("alt") != "media":
            path = f"/download/storage/v1/b/{bucket}/o/{name}?generation={generation}&alt=media"
            link = f"http://{request.headers['Host']}{path}"
            return json_reply({**found.resource, "mediaLink": link})
        size = len(found.data)
        headers = {
            "x-goog-generation": generation,
            "x-goog-stored-content-length": size,
            "x-goog-hash": "crc32c={crc32c},md5={md5Hash}".format(**found.resource),
        }
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", ""))
        if not wanted:
            return Reply(200, found.data, headers)
        first, last = int(wanted[1]), min(int(wanted[2] or size), size - 1)
        if first >= size:
            raise Refusal(416, "The requested range cannot be satisfied.")
        headers["Content-Range"] = f"bytes {first}-{last}/{size}"
        return Reply(206, memoryview(found.data)[first : last + 1], headers)

    def upload(self, request, bucket):
        if "upload_id" in request.query:
            return self._resume(request)
        self.identity.require(request, WRITER)
        self._bucket(bucket)
        kind, data, resource = request.query["uploadType"], request.body, {}
        if kind == "multipart":
            head = f"Content-Type: {request.headers['Content-Type']}\n\n".replace("'", '"')
            parts = email.message_from_bytes(head.encode() + data).get_payload()
            resource, data = json.loads(parts[0].get_payload()), parts[1].get_payload(decode=True)
        elif kind == "resumable" and data:
            resource = json.loads(data)
        name = request.query.get("name") or resource["name"]
        target = (bucket, name, request.query.get("ifGenerationMatch"))
        if kind != "resumable":
            return self._commit(*target, data)
        session = secrets.token_hex(8)
        self.sessions[session] = {"target": target, "data": bytearray(), "reply": None}
        url = f"http://{request.headers['Host']}{request.path}?uploadType=resumable"
        return Reply(headers={"Location": f"{url}&upload_id={session}"})

    def _resume(self, request):
        session = self.sessions[request.query["upload_id"]]
        data = session["data"]
        first, total = re.fullmatch(
            r"bytes (?:(\d+)-\d+|\*)/(\d+|\*)", request.headers["Content-Range"]
        ).groups()
        if first is not None and not session["reply"]:
            end = int(first) + len(request.body)
            if int(first) > len(data) or (str(end) != total and len(request.body) % (256 << 10)):
                raise Refusal(400, "The piece is misplaced, or not a multiple of 256 KiB.")
            data += request.body[len(data) - int(first) :]
        if str(len(data)) == total and not session["reply"]:
            session["reply"] = self._commit(*session["target"], data)
        stored = {"Range": f"bytes=0-{len(data) - 1}"} if data else {}
        return session["reply"] or Reply(308, headers=stored)

    def _commit(self, bucket, name, required, data):
        with self.lock:
            present = self.buckets[bucket].get(name)
            if required not in (None, present.resource["generation"] if present else "0"):
                raise Refusal(412, "A pre-condition did not hold.", "conditionNotMet")
            return json_reply(self.put(name, data, bucket).resource)
