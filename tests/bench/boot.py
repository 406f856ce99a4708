"""`./run bench`: the agent beside the floor, a script with no checks and no state."""

import hashlib
import io
import json
import os
import statistics
import tarfile
import tempfile
from pathlib import Path

from lab.lab import Lab
from lab.machine import host
from spec import data, shell

FLOOR = """#!/bin/sh
get() { curl -fs -H 'Metadata-Flavor: Google' "$GCE_METADATA_HOST/computeMetadata/v1/instance/$1"; }
get attributes/slurmboot-bundle >/dev/null
token=$(get service-accounts/default/token); token=${token#*: \\"}
cd /srv
curl -fs -H "Authorization: Bearer ${token%%\\"*}" \\
  "$STORAGE_EMULATOR_HOST/storage/v1/b/bucket/o/floor.tar?alt=media" | tar x
for script in *.sh; do [ ! -e "$script" ] || bash "$script"; done
[ -z "$1" ] || sync -f /srv
"""
PLACES = ("/srv", "/var/lib/slurmboot", "/var/log/slurmboot", "/usr/local/libexec/slurmboot")
FRESH = f"find {' '.join(PLACES)} -mindepth 1 -delete; rm -rf /run/slurmboot; sync -f /srv"


def workload(lab, scripts=0, files=None, as_tree=False):
    """Publishes the same work for both sides. Returns a command that checks the result."""
    files = files or {}
    texts = {f"{n}.sh": f"#!/bin/bash\necho {n} >>/srv/ran\n".encode() for n in range(scripts)}
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in {**texts, **files}.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    lab.cloud.storage.put("floor.tar", archive.getvalue())
    for name, content in files.items():
        lab.admin.write(f"files/{name}", content)
    runners = [data(f"/srv/{name}", source=f"files/{name}") for name in files]
    runners = [data("/srv/tree", source="files/tree")] if as_tree else runners
    lab.admin.publish(
        runners=runners + [shell(name, text.decode()) for name, text in texts.items()]
    )
    sums = "".join(
        f"{hashlib.md5(body).hexdigest()}  /srv/{name}\n" for name, body in files.items()
    )
    lab.nodes[0].put("/sums", sums)
    lab.nodes[0].put("/startup", lab.admin.startup_script)
    checks = ["md5sum --quiet -c /sums"] * bool(files)
    return "; ".join(checks + [f"[ $(wc -l </srv/ran) = {scripts} ]"] * bool(scripts))


def measure(node, title, check, rounds, on_disk, **extra):
    contenders = {"floor": (FRESH, ["sh", "/floor"]), "agent": (FRESH, ["/agent"]), **extra}
    if on_disk:
        contenders["floor, then sync"] = (FRESH, ["sh", "/floor", "sync"])
    listed = {
        name: {"prepare": prepare, "argv": argv} for name, (prepare, argv) in contenders.items()
    }
    node.put("/job.json", json.dumps({"rounds": rounds, "check": check, "contenders": listed}))
    times = json.loads(node.run("python3 /timer.py /job.json", timeout=1800).stdout)
    floor = statistics.median(times["floor"])
    for name, seconds in times.items():
        low, median, high = (1000 * value for value in statistics.quantiles(seconds))
        print(
            (
                f"| {title} | {'disk' if on_disk else 'tmpfs'} | {name} | {median:.1f} "
                f"| {low:.1f} to {high:.1f} | {median / 1000 / floor:.2f} |"
            ),
            flush=True,
        )


def benchmark(disk):
    lab = Lab()
    if disk:
        (lab.shared / "disk").mkdir()
        host("mount", "--bind", disk, lab.shared / "disk")
    node = lab.sandbox()
    node.run("mv /usr/local/bin/agent /agent")
    node.put("/floor", FLOOR)
    node.put("/timer.py", Path(__file__).with_name("timer.py"))
    for place in PLACES:
        node.run(f"mkdir -p {place}")
        if disk:
            node.run(f"mkdir -p /lab/disk{place}; mount --bind /lab/disk{place} {place}")

    measure(node, "W1", workload(lab, 1), 41, disk)
    small = {f"file-{n}": os.urandom(500).hex().encode() for n in range(10)}
    others = {
        "agent, unchanged": (FRESH + "; /agent", ["/agent"]),
        "startup script": (FRESH, ["sh", "/startup"]),
    }
    measure(node, "W2", workload(lab, 10, small), 41, disk, **others)
    check = workload(lab, files={"large": os.urandom(256 << 20)})
    measure(node, "W3", check, 7, disk)
    if not disk:
        lab.cloud.latency, lab.cloud.bandwidth = 0.02, 100e6
        measure(node, "W3, throttled", check, 3, disk)
        lab.cloud.latency, lab.cloud.bandwidth = 0, None
    tree = {f"tree/{n // 100}/{n}": os.urandom(n % 2000).hex().encode() for n in range(10000)}
    measure(node, "W5", workload(lab, files=tree, as_tree=True), 7, disk)
    node.kill()
    if disk:
        host("umount", lab.shared / "disk")
    lab.close()


if __name__ == "__main__":
    print("| Workload | On | Contender | Median, ms | Middle half, ms | × floor |")
    print("|---|---|---|---|---|---|")
    benchmark(None)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
        benchmark(directory)
