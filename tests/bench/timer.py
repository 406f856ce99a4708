"""Runs on the node: times each contender in turn on a fresh node, and checks what it did.

Reads {"check", "environment", "contenders": {name: [prepare, argv, rounds]}}, and prints
{name: [seconds]}.
"""

import json
import os
import subprocess
import sys
import time

job = json.load(open(sys.argv[1]))
os.environ.update(job["environment"])
times = {name: [] for name in job["contenders"]}
for number in range(max(rounds for _, _, rounds in job["contenders"].values())):
    for name, (prepare, argv, rounds) in job["contenders"].items():
        if number >= rounds:
            continue
        subprocess.run(["bash", "-ec", prepare], check=True, capture_output=True)
        with open("/run/bench.log", "w") as log:
            start = time.perf_counter()
            status = subprocess.run(argv, stdout=log, stderr=log).returncode
            times[name].append(time.perf_counter() - start)
        if status or subprocess.run(["bash", "-ec", job["check"]]).returncode:
            sys.exit(f"{name} failed:\n{open('/run/bench.log').read()}")
json.dump(times, sys.stdout)
