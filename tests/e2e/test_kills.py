"""The agent is killed at hundreds of random points, and the next run must converge."""

import json
import random

from spec import data, nfs, shell

ROUNDS = 400

# Runs on the node. Kills come after a random number of system calls, not after a time, so they reach
# every part of a run on a machine of any speed; strace delivers them.
DRIVER = r"""
import json, os, random, subprocess, sys
from pathlib import Path

CALLS = "openat,pwrite64,rename,renameat,unlink,unlinkat,mkdirat,fsync,fdatasync,fchmod,wait4,close"
seed, rounds = map(int, sys.argv[1:])
chance = random.Random(seed)
expected = json.load(open("/expected.json"))
killed, version = 0, None

def agent(version, *prefix):
    return subprocess.run([*prefix, "agent", "--bundle", f"/{version}.bundle"], capture_output=True, text=True)

def managed():
    found = {str(path): path.read_text()[:20] for path in Path("/srv").rglob("*") if path.is_file()}
    mounts = [line.split()[4] for line in open("/proc/self/mountinfo") if " /shares/" in line.split(" - ")[0][8:]]
    lines = [line.split()[1] for line in open("/etc/fstab")]
    return {"files": found, "mounts": sorted(m for m in mounts if m.startswith("/shares")), "fstab": sorted(lines)}

while killed < rounds:
    version = chance.choice([name for name in expected if name != version])
    call = chance.choice(CALLS.split(","))
    nth = chance.randint(1, {"openat": 260, "close": 260, "pwrite64": 40}.get(call, 8))
    where = f"kill {killed}: version {version}, {call} number {nth}"
    cut = agent(version, "strace", "-o/dev/null", f"-etrace={call}", f"-einject={call}:signal=KILL:when={nth}")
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
"""


def test_every_node_converges_after_a_kill_at_any_point(lab, admin, node):
    expected = {}
    for version, names, shares in (
        ("a", "123", ["one"]),
        ("b", "345", ["one", "two"]),
        ("c", "", []),
    ):
        files = {f"/srv/tree/{name}/file": f"{version}{name}" for name in names}
        for path, text in files.items():
            admin.write(version + path, text)
        runners = (
            [data("/srv/tree", source=f"{version}/srv/tree"), data("/srv/stock", version)]
            if names
            else []
        )
        build = f"echo partial >/srv/built; printf {version} >/srv/built"
        for share in shares:
            lab.share("filer", f"/{version}/{share}")
        admin.publish(
            name="hpc",
            runners=[*runners, shell("build", build, run="on_change"), shell("last", "true")],
            network_storage=[
                nfs("filer", f"/{version}/{share}", f"/shares/{share}") for share in shares
            ],
        )
        node.put(f"/{version}.bundle", admin.directory / "startup.bundle")
        mounts = [f"/shares/{share}" for share in shares]
        expected[version] = {
            "files": {**files, "/srv/stock": version if names else "stock", "/srv/built": version},
            "mounts": mounts,
            "fstab": ["/foreign", *mounts],
        }
    node.put("/expected.json", json.dumps(expected))
    node.put("/driver.py", DRIVER)
    node.put("/srv/stock", "stock")
    node.put("/etc/fstab", "none /foreign tmpfs noauto 0 0\n")
    seed = random.Random("kills").randrange(1000)
    assert node.run(f"python3 /driver.py {seed} {ROUNDS}", timeout=900).stdout.split() == [
        str(ROUNDS)
    ]
