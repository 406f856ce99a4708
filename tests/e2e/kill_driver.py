"""Runs on a node: kill_driver.py SEED ROUNDS. See test_kills.py.

strace delivers each kill at a random system call, not after a random time, so that kills reach
every part of a run on a machine of any speed.
"""

import json
import random
import subprocess
import sys
from pathlib import Path

# About how often a run makes each call.
CALLS = {"openat": 260, "close": 260, "pwrite64": 40}
CALLS |= dict.fromkeys(
    "rename renameat unlink unlinkat mkdirat fsync fdatasync fchmod wait4".split(), 8
)


def agent(version, *prefix):
    argv = [*prefix, "agent", "--bundle", f"/{version}.bundle"]
    return subprocess.run(argv, capture_output=True, text=True)


def managed():
    files = {str(path): path.read_text() for path in Path("/srv").rglob("*") if path.is_file()}
    mounts = [line.split()[4] for line in open("/proc/self/mountinfo")]
    return {
        "files": files,
        "mounts": sorted(place for place in mounts if place.startswith("/shares")),
        "fstab": sorted(line.split()[1] for line in open("/etc/fstab")),
    }


seed, rounds = map(int, sys.argv[1:])
chance = random.Random(seed)
expected = json.load(open("/expected.json"))
killed, version = 0, None
while killed < rounds:
    version = chance.choice([name for name in expected if name != version])
    call = chance.choice(list(CALLS))
    nth = chance.randint(1, CALLS[call])
    where = f"kill {killed}: version {version}, {call} number {nth}"
    cut = agent(
        version,
        "strace",
        "-o/dev/null",
        f"-etrace={call}",
        f"-einject={call}:signal=KILL:when={nth}",
    )
    assert cut.returncode in (0, -9), (where, cut.stderr)
    killed += cut.returncode == -9
    for path, text in managed()["files"].items():
        whole = [state["files"].get(path) for state in expected.values()]
        assert text in whole or ".slurmboot-" in path or path.endswith("built"), (where, path, text)

    if chance.random() < 0.3:
        version = chance.choice(list(expected))
    done = agent(version)
    assert done.returncode == 0, (where, done.stderr)
    assert managed() == expected[version], (where, managed(), done.stderr)
    again = agent(version)
    assert len(again.stderr.splitlines()) == 1, (where, again.stderr)
print(killed)
