"""The HTTP server in front of the services, and the faults that it can inject."""

import contextlib
import json
import random
import re
import socket
import ssl
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from . import discovery
from .compute import Compute
from .identity import Identity
from .logs import Logs
from .messages import Refusal, Request, json_reply
from .metadata import Instance, Metadata
from .resources import Resources
from .storage import Storage
from .tpu import Tpu


@dataclass
class Fault:
    """`action` is a status, a function to call first, or one of:

    cut    half the body, then a closed connection
    stall  half the body, then silence
    lose   the request takes effect, and no reply comes
    """

    pattern: str
    action: object
    times: float
    chance: float


class Cloud:
    def __init__(self, address, hardware):
        self.identity = Identity()
        self.metadata = Metadata(self.identity)
        self.storage = Storage(self.identity)
        self.resources = Resources(self.identity)
        self.compute = Compute(self)
        self.tpu = Tpu(self)
        self.logs = Logs(self.identity)
        self.hardware = hardware  # powers the VMs on and off
        self.is_strict = False  # whether it checks against Google's discovery documents
        self.violations = []
        self.requests = []
        self.faults = []
        self.latency = 0  # seconds before each reply
        self.bandwidth = None  # bytes a second on each connection
        self.closed = threading.Event()
        self._random = random.Random(1)
        self._lock = threading.Lock()
        self._routes = {
            "/computeMetadata/v1/(.*)": self.metadata.handle,
            "(?:/download)?/storage/v1/b/([^/]+)/o/([^/]+)": self.storage.get,
            "/storage/v1/b/([^/]+)/o": self.storage.list,
            "(?:/resumable)?/upload/storage/v1/b/([^/]+)/o": self.storage.upload,
            "/token": self.identity.exchange,
        }
        self._described_routes = self._describe_routes()
        self.address = address
        self._servers = []
        self.host = self.listen()

    def _describe_routes(self):
        """By the discovery document that they are held to."""
        name, compute, resources, tpu = "([^/:]+)", self.compute, self.resources, self.tpu
        project, place = "/compute/v1/projects/[^/]+", "((?:zones|regions)/[^/]+)"
        location = "projects/[^/]+/locations/[^/]+"
        return {
            "secretmanager.v1": {
                f"/v1/projects/[^/]+/secrets/{name}/versions/[^/]+:access": resources.secret
            },
            "compute.v1": {
                f"{project}/global/instanceTemplates": resources.list_templates,
                f"{project}/global/instanceTemplates/{name}": resources.template,
                f"{project}/zones/[^/]+/machineTypes/{name}": resources.machine_type,
                f"{project}/{place}/instances/bulkInsert": compute.bulk_insert,
                f"{project}/zones/{name}/instances/{name}": compute.instance,
                f"{project}/aggregated/instances": compute.list,
                f"{project}/{place}/operations/{name}/wait": compute.wait,
                f"{project}/{place}/operations": compute.list_operations,
                f"{project}/{place}/resourcePolicies": compute.insert_policy,
                f"{project}/regions/[^/]+/resourcePolicies/{name}": compute.policy,
                f"{project}/zones/[^/]+/reservations/{name}": compute.reservation,
            },
            "logging.v2": {
                "/v2/entries:write": self.logs.write,
                "/v2/entries:list": self.logs.list,
            },
            "tpu.v2": {
                f"/v2/({location})/nodes": tpu.collection,
                f"/v2/({location})/nodes/{name}(:start|:stop)?": tpu.node,
                f"/v2/({location}/operations/[^/]+)": tpu.operation,
                f"/v2/{location}/acceleratorTypes/{name}": tpu.accelerator_type,
            },
        }

    def listen(self, certificate=None):
        """Serves on one more port, with TLS if given a PEM file of key and certificate."""
        server = _Server((self.address, 0), _Handler)
        server.cloud = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        self._servers.append(server)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"{self.address}:{server.server_port}"

    def close(self):
        self.closed.set()
        for server in self._servers:
            server.shutdown()
            server.server_close()

    @property
    def endpoints(self):
        url = f"http://{self.host}"
        return {
            "GCE_METADATA_HOST": self.host,
            "STORAGE_EMULATOR_HOST": url,
            "SLURMBOOT_API_ENDPOINT": url,
        }

    def add_instance(self, name, address, attributes):
        is_controller = attributes.get("slurm_instance_role") == "controller"
        account = "controller-account" if is_controller else "node-account"
        self.metadata.instances[address] = Instance(name, address, attributes, account)
        return self.metadata.instances[address]

    def fail(self, pattern, action, times=float("inf"), chance=1.0):
        """Injects a Fault into requests whose "METHOD /path" matches."""
        self.faults.append(Fault(pattern, action, times, chance))

    def requests_to(self, pattern):
        return [request for request in self.requests if re.search(pattern, str(request))]

    def fault_for(self, request):
        with self._lock:
            self.requests.append(request)
            for fault in self.faults:
                if fault.times > 0 and re.search(fault.pattern, str(request)):
                    if self._random.random() < fault.chance:
                        fault.times -= 1
                        return fault.action
        return None

    def answer(self, request, fault):
        try:
            if isinstance(fault, int):
                raise Refusal(fault, "Injected fault", "backendError")
            if callable(fault):
                fault()
            for pattern, service in self._routes.items():
                if match := re.fullmatch(pattern, request.path):
                    return service(request, *match.groups())
            for document, routes in self._described_routes.items():
                for pattern, service in routes.items():
                    if match := re.fullmatch(pattern, request.path):
                        return self._answer_as_described(document, service, request, match.groups())
            raise Refusal(404, "Not Found", "notFound")
        except Refusal as refusal:
            return refusal.reply

    def _answer_as_described(self, document, service, request, arguments):
        if self.is_strict and (faults := discovery.request_faults(document, request)):
            self.violations.append((str(request), faults))
            raise Refusal(400, "; ".join(faults))
        reply = service(request, *arguments)
        is_checked = self.is_strict and reply.status == 200
        if is_checked and (faults := discovery.reply_faults(document, request, reply)):
            self.violations.append((str(request), faults))
        if "fields" in request.query:
            return json_reply(discovery.select(json.loads(reply.body), request.query["fields"]))
        return reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def server_bind(self):
        # HTTPServer's own looks the address up in DNS.
        self.socket.bind(self.server_address)
        self.server_port = self.socket.getsockname()[1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        cloud = self.server.cloud
        path, _, query = self.path.partition("?")
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionError
        request = Request(
            self.command, path, dict(parse_qsl(query)), self.headers, body, self.client_address[0]
        )
        fault = cloud.fault_for(request)
        reply = cloud.answer(request, fault)
        if cloud.latency and not path.startswith("/computeMetadata"):
            time.sleep(cloud.latency)
        if fault != "lose":
            self.send_response_only(reply.status)
            for name, value in {**reply.headers, "Content-Length": len(reply.body)}.items():
                self.send_header(name, value)
            self.end_headers()
            partial = fault in ("cut", "stall")
            self._send(memoryview(reply.body)[: len(reply.body) // 2 if partial else None])
        if fault == "stall":
            cloud.closed.wait(600)
        if fault in ("cut", "stall", "lose"):
            self.connection.shutdown(socket.SHUT_RDWR)
            self.close_connection = True

    do_POST = do_PUT = do_DELETE = do_GET

    def _send(self, body):
        rate, start, block = self.server.cloud.bandwidth, time.monotonic(), 1 << 20
        for at in range(0, len(body), block):
            if rate:
                time.sleep(max(0, start + min(at + block, len(body)) / rate - time.monotonic()))
            self.wfile.write(body[at : at + block])
