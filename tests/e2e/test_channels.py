"""Staging, history, rollback and signatures."""

import json
import subprocess

import pytest
from lab.admin import CHANNEL
from spec import counted, data, runs


def upload(admin, version, *options, status=0):
    admin.write("c.yaml", {"name": "site", "runners": [data("/v", version), counted(version)]})
    return admin.bundle("--cluster=c.yaml", "--upload", CHANNEL, *options, status=status)


def version_on(node, options=""):
    return node.out(f"agent {options} && cat /v")


def change_channel(cloud, **fields):
    channel = json.loads(cloud.storage.objects["hpc/current"].data)
    cloud.storage.put("hpc/current", json.dumps({**channel, **fields}).encode())
    return channel


@pytest.fixture
def keys(admin):
    for name in ("old", "new", "other"):
        generate = ["openssl", "genpkey", "-algorithm", "ed25519", "-out", name]
        subprocess.run(generate, cwd=admin.directory, check=True)


def pinned(lab, name="vm"):
    """A node that has run the present startup script."""
    node = lab.container(name)
    node.put("/startup", lab.admin.startup_script)
    node.start().run("sh /startup")
    return node


def test_a_candidate_goes_only_to_nodes_that_ask_and_stays_while_it_is_staged(lab, admin, node):
    assert "no channel" in upload(admin, "1", "--stage", status=2).stderr
    upload(admin, "1")
    upload(admin, "2", "--stage")
    assert (version_on(node), version_on(node, "--candidate")) == ("1", "2")
    assert (version_on(node.reboot()), version_on(lab.sandbox("new"))) == ("2", "1")
    assert "withdrawn" in admin.bundle("rollback", CHANNEL).stdout
    assert version_on(node) == "1"
    assert "nothing is staged" in admin.bundle("promote", CHANNEL, status=2).stderr
    upload(admin, "3", "--stage")
    admin.bundle("promote", CHANNEL)
    assert version_on(node) == "3"


def test_each_rollback_goes_one_release_further_back(admin, node):
    for version in "1223":
        upload(admin, version)
    assert version_on(node) == "3"
    assert "cannot undo what a script did" in admin.bundle("rollback", CHANNEL).stdout
    assert version_on(node) == "2"
    admin.bundle("rollback", CHANNEL)
    assert version_on(node) == "1" and runs(node) == ["3", "2", "1"]
    admin.bundle("rollback", CHANNEL, status=2)
    history = json.loads(admin.bundle("history", CHANNEL, "--json").stdout)["history"]
    assert [it["action"] for it in history] == ["rollback"] * 2 + ["upload"] * 3
    admin.bundle("rollback", CHANNEL, "--to", history[2]["bundle"][:8])
    assert version_on(node) == "3"


def test_a_promotion_never_overwrites_what_another_admin_just_staged(admin, cloud, node):
    upload(admin, "1")
    upload(admin, "2", "--stage")
    cloud.fail("POST /upload", lambda: upload(admin, "3", "--stage"), times=1)
    assert "someone else changed" in admin.bundle("promote", CHANNEL, status=1).stderr
    assert (version_on(node), version_on(node, "--candidate")) == ("1", "3")


def test_nothing_runs_that_the_pinned_key_did_not_sign(lab, admin, cloud, keys):
    upload(admin, "evil")
    evil = change_channel(cloud)
    upload(admin, "1", "--sign=old")
    node = pinned(lab)
    assert "--sign" in upload(admin, "2", status=2).stderr
    assert "--rotate-from" in upload(admin, "2", "--sign=other", status=2).stderr
    assert (
        "not signed with this channel's key" in admin.bundle("rollback", CHANNEL, status=2).stderr
    )

    good = change_channel(cloud)
    other_agent = {"x86_64": {"sha256": "0" * 64, "build_id": "0"}}
    for forged in (evil, {"bundle": evil["bundle"]}, {"agents": other_agent}, {"candidate": evil}):
        change_channel(cloud, **{**good, **forged})
        assert "only what key" in node.agent("--reapply --candidate", 1).output
    change_channel(cloud, **good)
    node.agent(f"--bundle {CHANNEL}/bundles/{evil['bundle']}.bundle", 1)
    node.agent(f"--bundle {CHANNEL}/bundles/{good['bundle']}.bundle")
    for key, status in (("other", 1), ("old", 0)):
        admin.bundle("--cluster=c.yaml", "--sign", key, "-o", "local")
        for name in ("local", "local.sig"):
            node.put(f"/{name}", admin.directory / name)
        node.agent("--bundle /local", status)
    assert runs(node) == ["1", "2"]


def test_the_copy_on_disk_is_verified_too(lab, admin, cloud, keys):
    upload(admin, "1", "--sign=old")
    node = pinned(lab)
    cloud.fail("storage", 503)
    assert "using the verified copy" in node.reboot().agent("--fetch-timeout 0").output
    refusal = node.reboot().agent(f"--fetch-timeout 0 --key {'0' * 64}", 1).output
    assert "the copy on disk is signed by key" in refusal and runs(node) == ["1", "1"]


def test_a_key_is_rotated_without_touching_any_template(lab, admin, cloud, keys):
    upload(admin, "1", "--sign=old")
    node, old_script, old_channel = pinned(lab), admin.startup_script, change_channel(cloud)
    upload(admin, "2", "--sign=new", "--rotate-from=old")
    admin.write("startup-script.sh", old_script.encode())
    assert (version_on(node), pinned(lab, "new").read("/v")) == ("2", "2")
    assert "--sign" in admin.bundle("rollback", CHANNEL, status=2).stderr
    admin.bundle("rollback", CHANNEL, "--sign=new")
    assert version_on(node) == "1"

    cloud.storage.put("hpc/current", json.dumps(old_channel).encode())
    assert "signed by key" in node.run("sh /startup", 1).output
