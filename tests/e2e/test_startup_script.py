"""The startup script, and the hand-over from one agent to the next."""

import hashlib
import json

import pytest

from lab.admin import CHANNEL, PROGRAMS
from lab.machine import host
from spec import counted, runs


@pytest.fixture
def bare(lab, admin):
    admin.publish(channel="gs://bucket/it's a $(channel)", runners=[counted("a")])
    node = lab.container("vm").start()
    node.put("/startup", admin.startup_script)
    return node


def test_it_installs_the_agent_once_and_the_node_remembers_its_channel(bare, cloud):
    cloud.requests.clear()
    bare.run("dash /startup")
    assert runs(bare) == ["a"]
    bare.reboot().run("dash /startup")
    assert len(cloud.requests_to("agents")) == 1
    bare.run("PATH=/usr/sbin:/usr/bin agent --reapply")
    assert runs(bare) == ["a", "a"]


def test_it_rides_out_faults_and_mends_a_damaged_agent(bare, cloud):
    cloud.fail("token", 503, times=1)
    cloud.fail("agents", "cut", times=1)
    bare.run("dash /startup && truncate -s 100 $(readlink /usr/local/bin/agent) && dash /startup")
    assert runs(bare) == ["a"]


def test_it_never_runs_an_agent_that_does_not_match_its_digest(bare, cloud):
    name = next(name for name in cloud.storage.objects if "agents" in name)
    cloud.storage.put(name, b"#!/bin/sh\ntouch /owned\n")
    assert "does not match its SHA-256" in bare.run("dash /startup", 1).stderr
    assert bare.out("ls /owned /usr/local/libexec/slurmboot/* 2>/dev/null | wc -l") == "0"


def test_it_passes_on_a_failure(bare, admin):
    admin.publish(channel="gs://bucket/it's a $(channel)", runners=[counted("a", "false")])
    bare.run("dash /startup", 1)


def test_off_the_cloud_it_looks_for_no_metadata_server(bare):
    assert "not a Compute Engine VM" in bare.run("env -u GCE_METADATA_HOST dash /startup", 1).stderr


def test_an_old_agent_hands_over_to_the_channels(admin, cloud, node):
    admin.publish(runners=[counted("a", "readlink /proc/$PPID/exe >/parent")])
    old_id = host("readelf", "-n", PROGRAMS / "agent").split("Build ID: ")[1].split()[0]
    new_id = "ab" * 20
    successor = (
        (PROGRAMS / "agent").read_bytes().replace(bytes.fromhex(old_id), bytes.fromhex(new_id))
    )
    digest = hashlib.sha256(successor).hexdigest()
    channel = json.loads(cloud.storage.objects["hpc/current"].data)
    channel["agents"] = {name: {"sha256": digest, "build_id": new_id} for name in channel["agents"]}
    cloud.storage.put("hpc/current", json.dumps(channel).encode())

    cloud.storage.put(f"hpc/agents/{digest}", successor[:-1])
    assert "does not match its SHA-256" in node.agent(status=1).stderr
    cloud.storage.put(f"hpc/agents/{digest}", successor)
    node.run("ln -s /usr/local/libexec/slurmboot/agent-old /usr/sbin/agent")
    node.agent()
    assert node.read("/parent").strip().endswith(digest) and runs(node) == ["a"]

    # The unit's call hands over too, and so does a reboot while storage is down.
    node.run(f"printf 'boot\\tkey\\t{CHANNEL}\\t\\n' >>/var/lib/slurmboot/node")
    node.reboot().agent("--boot")
    cloud.fail("/storage", 503)
    node.reboot().agent("--fetch-timeout 1")
    assert node.read("/parent").strip().endswith(digest) and runs(node) == ["a", "a"]
    assert node.out("readlink /usr/sbin/agent").endswith(digest)


def test_a_newer_channel_format_is_named(admin, cloud, node):
    cloud.storage.put("hpc/current", b'{"format": 2, "agents": {}, "bundle": {"new": "form"}}')
    assert "has format 2" in node.agent(status=1).stderr


def test_the_agent_is_one_small_static_file(node):
    assert (PROGRAMS / "agent").stat().st_size <= 10_000_000
    node.run("mkdir /empty && cp /usr/local/bin/agent /empty && chroot /empty /agent --version")
