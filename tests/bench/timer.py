"""Runs on the node: times each contender in turn on a fresh node, and checks what it did.

Reads {"rounds", "check", "contenders": {name: {"prepare", "argv"}}}; prints {name: [seconds]}.
"""

import json
import subprocess
import sys
import time

job = json.load(open(sys.argv[1]))
times = {name: [] for name in job["contenders"]}
for _ in range(job["rounds"]):
    for name, contender in job["contenders"].items():
        subprocess.run(["bash", "-ec", contender["prepare"]], check=True, capture_output=True)
        with open("/run/bench.log", "w") as log:
            start = time.perf_counter()
            subprocess.run(contender["argv"], check=True, stdout=log, stderr=log)
            times[name].append(time.perf_counter() - start)
        subprocess.run(["bash", "-ec", job["check"]], check=True)
json.dump(times, sys.stdout)
