"""Mounts and fstab. The NFS helper here is the lab's; tests/vm has the kernel's."""

import pytest

from spec import counted, data, nfs, runs, shell

FOREIGN = "# mine\r\nUUID=1234  /boot\text4 defaults 0 2\n\nnot even a line\n"


@pytest.fixture(autouse=True)
def shares(lab):
    for name in ("one", "two", "three", "with space"):
        (lab.share("filer", f"/{name}") / "which").write_text(name)


def test_later_levels_win(lab, admin):
    def level(remote, *places):
        return [nfs("filer", remote, place) for place in places]

    admin.publish(
        network_storage=level("/one", "/a", "/b/", "/c"),
        nodesets=[{"name": "gpu", "network_storage": level("/three", "/c")}, {"name": "cpu"}],
        partitions=[
            {
                "partition_name": "p",
                "partition_nodeset": ["gpu"],
                "network_storage": level("/two", "/b", "/c"),
            }
        ],
    )
    for name, expected in (("hpc-gpu-0", "onetwothree"), ("hpc-cpu-0", "oneoneone")):
        assert lab.sandbox(name, "compute").out("agent && cat /{a,b,c}/which") == expected


def test_parents_come_first_whatever_the_order_of_listing_or_adding(admin, node):
    child, parent = nfs("filer", "/two", "/data/sub"), nfs("filer", "/one", "/data")
    for mounts in (
        [child, parent],
        [child],
        [child, parent],
        [child, {**parent, "remote_mount": "/three"}],
    ):
        admin.publish(network_storage=mounts)
        assert node.out("agent && cat /data/sub/which") == "two"
        assert node.out("awk '{ print $2 }' /etc/fstab").split() == sorted(
            m["local_mount"] for m in mounts
        )
        assert node.out("grep -c ' /data' /proc/self/mountinfo") == str(len(mounts))


def test_live_add_change_and_remove_touch_only_our_lines(admin, node):
    node.put("/etc/fstab", FOREIGN)
    admin.publish(
        network_storage=[nfs("filer", "/with space", "/my data", mount_options="hard, intr")]
    )
    node.agent()
    ours = node.read("/etc/fstab").splitlines()[-1].split()
    assert ours[:3] == [r"filer:/with\040space", r"/my\040data", "nfs"]
    assert ours[3].startswith("hard,intr,_netdev,nofail,x-systemd.mount-timeout=10,x-slurmboot=")
    node.run("echo 'none /later tmpfs noauto 0 0' >>/etc/fstab")
    admin.publish(network_storage=[nfs("filer", "/two", "/my data")])
    assert node.out("agent && cat '/my data/which'") == "two"
    admin.publish(runners=[counted("a")])
    node.run("agent && ! mountpoint '/my data'")
    assert (
        node.root / "etc/fstab"
    ).read_bytes().decode() == FOREIGN + "none /later tmpfs noauto 0 0\n"


def test_a_mount_or_line_that_drifted_is_repaired(admin, node):
    admin.publish(network_storage=[nfs("filer", "/one", "/a")])
    fstab = node.out("agent; cat /etc/fstab")
    for damage in ("umount /a", ": >/etc/fstab"):
        assert node.out(f"{damage}; agent && cat /etc/fstab") == fstab
        assert node.out("grep -c ' /a ' /proc/self/mountinfo; cat /a/which").split() == ["1", "one"]


def test_a_foreign_line_for_the_same_place_is_shared_or_refused(admin, node):
    node.put("/etc/fstab", "filer:/one /a nfs defaults 0 0\n")
    admin.publish(network_storage=[nfs("filer", "/two", "/a")])
    assert "/etc/fstab already mounts filer:/one on /a" in node.agent(status=1).stderr
    admin.publish(network_storage=[nfs("filer", "/one", "/a")])
    assert node.out("agent && cat /a/which /etc/fstab") == "onefiler:/one /a nfs defaults 0 0"


@pytest.mark.parametrize(
    "next_mounts", [[], [nfs("filer", "/two", "/a")]], ids=["removed", "changed"]
)
def test_a_busy_mount_is_deferred_never_forced(admin, node, next_mounts):
    admin.publish(network_storage=[nfs("filer", "/one", "/a")])
    node.run("agent; cd /a; sleep 900 >/dev/null 2>&1 &")
    admin.publish(network_storage=next_mounts, runners=[counted("a")])
    assert "/a is in use" in node.agent(status=3).stderr
    status = node.status()
    assert status["state"] == "degraded" and status["bundle"] != status["wanted"]
    assert node.read("/a/which") == "one" and "filer:/one" in node.read("/etc/fstab")
    node.run("pkill -fx 'sleep 900'; while pgrep -fx 'sleep 900'; do :; done; agent")
    assert "filer:/one" not in node.read("/etc/fstab") and runs(node) == ["a"]


def test_a_silent_server_is_named_holds_up_no_other_and_is_waited_for(lab, admin, node):
    lab.share("slow", "/x")
    lab.silence("slow")
    admin.publish(
        network_storage=[nfs("slow", "/x", "/a"), nfs("filer", "/one", "/b")],
        runners=[counted("a")],
    )
    agent = node.spawn("agent")
    node.wait_for_step("mount:/a", "slow:/x on /a", seconds=15)
    node.wait_for("mountpoint /b")
    assert runs(node) == []
    lab.silence("slow", False)
    assert agent.wait(60) == 0 and runs(node) == ["a"]


def test_a_required_mount_fails_at_its_deadline(lab, admin, node):
    lab.silence("slow")
    admin.publish(network_storage=[nfs("slow", "/x", "/a", timeout=1)], runners=[counted("a")])
    assert "cannot mount slow:/x on /a" in node.agent(status=1).stderr
    assert runs(node) == [] and not node.succeeds("pgrep -x mount.nfs")


def test_an_optional_mount_degrades_and_nothing_lands_beneath_it(admin, node):
    admin.publish(
        network_storage=[nfs("absent", "/x", "/a", timeout=1, optional=True)],
        runners=[data("/a/file", "x", optional=True), counted("a")],
    )
    node.agent()
    assert node.status()["state"] == "degraded" and runs(node) == ["a"]
    assert "/a is not mounted" in node.steps()["/a/file"]["error"] and node.out("ls /a") == ""


@pytest.mark.parametrize(
    "mount, source",
    [
        (nfs("10.1.2.3", "scratch", "/a", fs_type="managed_lustre"), "10.1.2.3@tcp:/scratch"),
        (
            nfs("", "gs://my-bucket", "/a", fs_type="gcsfuse", mount_options="implicit_dirs"),
            "my-bucket",
        ),
    ],
    ids=["lustre", "gcsfuse"],
)
def test_a_missing_helper_is_named_and_a_runner_can_install_it(admin, node, mount, source):
    kind = mount["fs_type"].removeprefix("managed_")
    admin.publish(network_storage=[mount])
    assert f"this node has no mount.{kind}" in node.agent(status=1).stderr
    helper = f"/usr/sbin/mount.{kind}"
    install = (
        f"""printf '#!/bin/sh\\nexec mount -t tmpfs "$1" "$2"\\n' >{helper}; chmod +x {helper}"""
    )
    admin.publish(
        network_storage=[mount], runners=[shell("client", install, phase="before_mounts")]
    )
    assert node.out("agent && findmnt -no SOURCE /a") == source
    assert node.read("/etc/fstab").split()[:3] == [source, "/a", kind]


def test_a_helper_that_lies_is_not_believed(admin, node):
    node.put("/usr/sbin/mount.nfs", "#!/bin/sh\n", 0o755)
    admin.publish(network_storage=[nfs("filer", "/one", "/a")])
    assert "mount reported success, but" in node.agent(status=1).stderr


def test_a_file_below_home_lands_on_the_share_and_stays_there(lab, admin, node):
    node.put("/home/local-user/x", "")
    mounts = [nfs("filer", "/one", "/home")]
    admin.publish(network_storage=mounts, runners=[data("/home/readme", "hello")])
    assert "/home is not empty" in node.agent().stderr
    admin.publish(network_storage=mounts)
    assert "/home/readme: left in place: it is on a share" in node.agent().stderr
    assert (lab.share("filer", "/one") / "readme").read_text() == "hello"
