"""The agent is killed at hundreds of random points, and the next run must converge."""

import json
from pathlib import Path

from spec import data, nfs, shell

SEED = 991
ROUNDS = 400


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
    node.put("/driver.py", Path(__file__).with_name("kill_driver.py"))
    node.put("/srv/stock", "stock")
    node.put("/etc/fstab", "none /foreign tmpfs noauto 0 0\n")
    assert node.run(f"python3 /driver.py {SEED} {ROUNDS}", timeout=900).stdout.split() == [
        str(ROUNDS)
    ]
