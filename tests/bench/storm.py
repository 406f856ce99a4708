"""A thousand agents at once against one stand-in, three in ten of whose replies are refusals."""

import time

from lab.lab import Lab
from spec import data, shell

from .results import heading, row

AGENTS = 1000
# Each has state, logs and files of its own, and all start when the gate closes.
STORM = f"""
mkdir -p /var/lib/slurmboot /var/log/slurmboot /run/slurmboot /tmp/ready; mkfifo /tmp/gate
exec 3<>/tmp/gate 4</tmp/gate
for n in $(seq {AGENTS}); do
  unshare --mount sh -ec '
    for place in /var/lib/slurmboot /var/log/slurmboot /run/slurmboot /srv; do
      mount -t tmpfs none $place
    done
    : >/tmp/ready/$0; read _ <&4 || :
    timeout 600 agent 2>/tmp/log-$0 && [ $(wc -l </srv/ran) = 10 ] && echo finished' $n 3>&- &
done
until [ $(ls /tmp/ready | wc -l) = {AGENTS} ]; do sleep 0.1; done
echo open; exec 3>&-; wait
"""


def benchmark(results):
    lab = Lab()
    files = [data(f"/srv/{n}", f"{n}\n") for n in range(10)]
    lab.admin.publish(runners=files + [shell(f"s{n}", "echo >>/srv/ran") for n in range(10)])
    node = lab.sandbox()
    lab.cloud.fail("", 429, chance=0.15)
    lab.cloud.fail("", 503, chance=0.15 / 0.85)
    storm = node.spawn(STORM)
    assert storm.stdout.readline() == "open\n"
    lab.cloud.requests.clear()
    start = time.perf_counter()
    finished = storm.communicate(timeout=900)[0].count("finished\n")
    seconds = time.perf_counter() - start
    counts = [len(lab.cloud.requests_to(path)) for path in ("/computeMeta", "/storage/", "entries")]
    heading("Agents", "Finished", "Seconds", "Metadata requests", "Storage", "Logging")
    row(AGENTS, finished, f"{seconds:.0f}", *counts)
    assert finished == AGENTS, node.out("grep -h error /tmp/log-* | head")
    lab.close()
