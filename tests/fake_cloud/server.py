"""The HTTP server in front of the services, and the faults that it can inject."""

import contextlib
import random
import re
import socket
import ssl
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from .identity import Identity
from .messages import Refusal, Request
from .metadata import Instance, Metadata
from .resources import Resources
from .storage import Storage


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
    def __init__(self, address):
        self.identity = Identity()
        self.metadata = Metadata(self.identity)
        self.storage = Storage(self.identity)
        self.resources = Resources(self.identity)
        self.requests = []
        self.faults = []
        self.latency = 0  # seconds before each reply
        self.bandwidth = None  # bytes a second on each connection
        self.closed = threading.Event()
        self._random = random.Random(1)
        self._lock = threading.Lock()
        project = "/projects/[^/]+"
        self._routes = {
            "/computeMetadata/v1/(.*)": self.metadata.handle,
            "(?:/download)?/storage/v1/b/([^/]+)/o/([^/]+)": self.storage.get,
            "/storage/v1/b/([^/]+)/o": self.storage.list,
            "(?:/resumable)?/upload/storage/v1/b/([^/]+)/o": self.storage.upload,
            "/token": self.identity.exchange,
            f"/v1{project}/secrets/([^/]+)/versions/[^/]+:access": self.resources.secret,
            f"/compute/v1{project}/global/instanceTemplates/([^/]+)": self.resources.template,
            f"/compute/v1{project}/zones/[^/]+/machineTypes/([^/]+)": self.resources.machine_type,
        }
        self.address = address
        self._servers = []
        self.host = self.listen()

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
            raise Refusal(404, "Not Found", "notFound")
        except Refusal as refusal:
            return refusal.reply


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
        if cloud.latency:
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

    do_POST = do_PUT = do_GET

    def _send(self, body):
        rate, start, block = self.server.cloud.bandwidth, time.monotonic(), 1 << 20
        for at in range(0, len(body), block):
            if rate:
                time.sleep(max(0, start + min(at + block, len(body)) / rate - time.monotonic()))
            self.wfile.write(body[at : at + block])
