"""What users stored with a release opens in this one."""

import json
from pathlib import Path

import pytest
from lab.admin import CHANNEL
from spec import runs

RELEASES = sorted(Path(__file__).with_name("released").iterdir())
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


def test_its_node_state_and_bundle_carry_on(lab, admin, release):
    node = lab.sandbox()
    node.instance.id = 1
    for name in ("disk.tar.gz", "startup.bundle"):
        node.put(f"/{name}", release / name)
    node.run("tar -C / -xf /disk.tar.gz")
    node.agent("--bundle /startup.bundle")
    assert (runs(node), node.read("/srv/replaced")) == (["tune"], "ours")
    admin.publish(name="hpc", runners="true")
    node.agent()
    assert node.read("/srv/replaced") == "theirs"


def test_its_channel_takes_an_upload_and_can_be_returned_to(admin, cloud, release):
    old = json.loads((release / "current").read_text())
    cloud.storage.put("hpc/current", (release / "current").read_bytes())
    bundle = (release / "startup.bundle").read_bytes()
    cloud.storage.put(f"hpc/bundles/{old['bundle']}.bundle", bundle)
    cloud.storage.put(f"hpc/agents/{old['agents']['x86_64']['sha256']}", b"its agent")
    assert "/srv/replaced" in admin.bundle("inspect", CHANNEL).stdout
    admin.publish(name="hpc", runners="true")
    admin.bundle("rollback", CHANNEL)
    now = json.loads(cloud.storage.objects["hpc/current"].data)
    assert (now["bundle"], now["agents"]) == (old["bundle"], old["agents"])


def test_its_controller_creates_vms_only_if_it_did(node, release):
    node.put("/b.bundle", release / "controller.bundle")
    node.agent("--bundle /b.bundle --role controller --slurm-version 24.11 --render /out")
    assert ("ResumeProgram=/bin/true" in node.out("cat /out/*.conf")) == (release.name == "0.1.0")
