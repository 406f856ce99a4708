"""The agent beside its rivals, on runners alone."""

import hashlib
import json
import os
import tempfile
from pathlib import Path

from lab.lab import Lab
from lab.machine import host
from spec import data, shell

from . import rivals

PLACES = ("/srv", "/var/lib/slurmboot", "/var/log/slurmboot", "/usr/local/libexec/slurmboot")
FRESH = f"find {' '.join(PLACES)} -mindepth 1 -delete; rm -rf /run/slurmboot; sync -f /srv"
RESEED = (
    "rm -rf /var/lib/cloud /run/cloud-init; mkdir -p /var/lib/cloud/seed;"
    " cp -r /seed /var/lib/cloud/seed/nocloud"
)
CONTENDERS = {
    "floor": (FRESH, ["/floor"]),
    "floor, then sync": (FRESH, ["/floor", "sync"]),
    "agent": (FRESH, ["/agent"]),
    "agent, unchanged": (FRESH + "; /agent", ["/agent"]),
    "startup script": (FRESH, ["sh", "/startup"]),
    "gcloud": (FRESH, ["/gcloud"]),
    "cloud-init": (f"{FRESH}; {RESEED}", ["/cloud-init"]),
}
SLOW = ("gcloud", "cloud-init")
PLAYBOOK = """
- hosts: localhost
  tasks:
    - copy: {content: "{{ ansible_facts.hostname }}", dest: /srv/host-NUMBER}
    - file: {path: /srv/dir-NUMBER, state: directory}
    - shell: echo NUMBER >>/srv/ran
"""


class Bench:
    """One node, with its state and /srv on `disk`, or else on tmpfs."""

    def __init__(self, results, disk):
        self.results, self.disk, self.lab = results, disk, Lab("bench")
        self.place, self.environment, self.check = "disk" if disk else "tmpfs", {}, "true"
        self.absent = set() if rivals.share_gcloud(self.lab) else {"gcloud"}
        if disk:
            (self.lab.shared / "disk").mkdir()
            host("mount", "--bind", disk, self.lab.shared / "disk")
        node = self.node = self.lab.sandbox()
        node.run("mv /usr/local/bin/agent /agent")
        node.put("/timer.py", Path(__file__).with_name("timer.py"))
        rivals.install(node)
        for place in PLACES:
            node.run(f"mkdir -p {place}")
            if disk:
                node.run(f"mkdir -p /lab/disk{place}; mount --bind /lab/disk{place} {place}")

    def close(self):
        self.node.kill()
        for name in {"disk", "gcloud"} & set(os.listdir(self.lab.shared)):
            host("umount", self.lab.shared / name)
        self.lab.close()

    def publish(self, scripts=0, playbooks=0, files=None, as_tree=False):
        files = files or {}
        texts = {f"{n}.sh": f"#!/bin/bash\necho {n} >>/srv/ran\n" for n in range(scripts)}
        plays = {f"{n}.yml": PLAYBOOK.replace("NUMBER", str(n)) for n in range(playbooks)}
        programs = {name: text.encode() for name, text in {**texts, **plays}.items()}
        rivals.publish(self.lab, self.node, {**files, **programs})
        for name, content in files.items():
            self.lab.admin.write(f"files/{name}", content)
        names = ["tree"] if as_tree else files
        self.lab.admin.publish(
            runners=[data(f"/srv/{name}", source=f"files/{name}") for name in names]
            + [shell(name, text) for name, text in texts.items()]
            + [shell(name, text, type="ansible") for name, text in plays.items()]
        )
        sums = [f"{hashlib.md5(body).hexdigest()}  /srv/{name}\n" for name, body in files.items()]
        self.node.put("/sums", "".join(sums))
        self.node.put("/startup", self.lab.admin.startup_script)
        checks = ["md5sum --quiet -c /sums"] * bool(files)
        checks += [f"[ $(wc -l </srv/ran) = {len(programs)} ]"] * bool(programs)
        self.check = "; ".join(checks)

    def measure(self, workload, rounds, targets, *others):
        names = ["floor", *["floor, then sync"] * bool(self.disk), *targets]
        names += [name for name in others if not self.disk and name not in self.absent]
        contenders = {
            name: [*CONTENDERS[name], min(rounds, 3) if name in SLOW else rounds] for name in names
        }
        job = {"check": self.check, "contenders": contenders, "environment": self.environment}
        self.node.put("/job.json", json.dumps(job))
        times = json.loads(self.node.run("python3 /timer.py /job.json", timeout=1800).stdout)
        self.results.add(f"{workload}, {self.place}", times, targets)

    def be_distant(self, place, with_tls=False):
        """20 ms before each reply and 100 MB/s a connection, except from the metadata server."""
        cloud, self.place = self.lab.cloud, place
        cloud.latency, cloud.bandwidth = 0.02, 100e6
        if not with_tls:
            return
        pem = self.lab.directory / "server.pem"
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x"
        names = ["-addext", f"subjectAltName=IP:{cloud.address}", "-keyout", pem, "-out", pem]
        host("sh", "-c", 'exec "$@" 2>/dev/null', "-", *request.split(), *names)
        # Among the system's authorities, since loading those is part of the cost.
        self.node.put(
            "/usr/local/share/ca-certificates/lab.crt", host("openssl", "x509", "-in", pem)
        )
        self.node.run("update-ca-certificates")
        url = f"https://{cloud.listen(pem)}"
        self.environment = {"STORAGE_EMULATOR_HOST": url, "SLURMBOOT_API_ENDPOINT": url}


def run_workloads(bench):
    small = {f"file-{n}": os.urandom(500).hex().encode() for n in range(10)}
    tree = {f"tree/{n // 100}/{n}": os.urandom(n % 2000).hex().encode() for n in range(10000)}
    bench.publish(scripts=1)
    bench.measure("W1", 41, {"agent": 0.5}, *SLOW)
    bench.publish(scripts=10, files=small)
    bench.measure("W2", 41, {"agent": 1.0, "agent, unchanged": 0.3, "startup script": 3}, *SLOW)
    bench.publish(playbooks=3)
    bench.measure("W4", 3, {"agent": 1.0})
    bench.publish(files=tree, as_tree=True)
    bench.measure("W5", 7, {"agent": 1.5})
    bench.publish(files={"large": os.urandom(256 << 20)})
    bench.measure("W3", 7, {"agent": 1.0}, "gcloud")
    if bench.disk:
        return
    bench.be_distant("distant")
    bench.measure("W3", 5, {"agent": 0.33}, "gcloud")
    bench.be_distant("distant, TLS", with_tls=True)
    bench.measure("W3", 3, {"agent": None})
    bench.publish(scripts=10, files=small)
    bench.measure("W2", 11, {"agent": None})


def benchmark(results):
    results.begin()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
        for disk in (None, directory):
            bench = Bench(results, disk)
            run_workloads(bench)
            bench.close()
    if bench.absent:
        print("\nSkipped: gcloud, which is not installed (conda-forge: google-cloud-sdk)")
