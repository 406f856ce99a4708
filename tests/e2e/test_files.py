"""Data runners: modes, owners, trees, drift, and files that are dropped."""

import os

from spec import counted, data, runs


def stat(node, *paths):
    return node.out("stat -c '%a %U:%G' " + " ".join(paths)).splitlines()


def test_modes_and_owners(admin, node):
    admin.write("tool", "#!/bin/sh\n", 0o700)
    node.run(
        "install -m 640 -o daemon -g adm /dev/null /etc/kept; install -m 666 -o nobody /dev/null"
        " /tmp/planted"
    )
    admin.publish(
        runners=[
            data("/etc/new/plain", "x"),
            data("/opt/bin/", source="tool"),
            data("/etc/kept", "x"),
            data("/etc/named", "x", mode="4750", owner="daemon", group="adm"),
            data("/tmp/planted", "x"),
        ]
    )
    node.agent()
    assert stat(
        node,
        "/etc/new",
        "/etc/new/plain",
        "/opt/bin/tool",
        "/etc/kept",
        "/etc/named",
        "/tmp/planted",
    ) == [
        "755 root:root",
        "644 root:root",
        "755 root:root",
        "640 daemon:adm",
        "4750 daemon:adm",
        "644 root:root",
    ]


def test_an_owner_may_come_from_an_earlier_runner(admin, node):
    admin.publish(runners=[data("/x", "x", owner="ada")])
    assert "no user named ada" in node.agent(status=1).stderr
    admin.publish(runners=[counted("user", "useradd ada"), data("/x", "x", owner="ada")])
    node.agent()
    assert stat(node, "/x") == ["644 ada:root"]


def test_a_tree_keeps_links_empty_folders_and_odd_names(admin, node):
    admin.write("tree/bin/run", "#!/bin/sh\n", 0o755)
    admin.write("tree/tab\there\nand a line", "odd")
    admin.write("tree/empty-file", "")
    (admin.directory / "tree/empty").mkdir()
    os.symlink("bin/run", admin.directory / "tree/link")
    os.symlink("/nowhere", admin.directory / "tree/dangling")
    node.run("install -d -m 751 /srv/app; touch /srv/app/theirs")
    admin.publish(runners=[data("/srv/app", source="tree", owner="daemon")])
    node.agent()
    assert node.out(
        "cd /srv/app; find . -printf '%p %y %m %u %l|' | tr '|\\n' '\\n~' | LC_ALL=C sort"
    ).split("\n") == [
        ". d 751 root ",
        "./bin d 755 daemon ",
        "./bin/run f 755 daemon ",
        "./dangling l 777 daemon /nowhere",
        "./empty d 755 daemon ",
        "./empty-file f 644 daemon ",
        "./link l 777 daemon bin/run",
        "./tab\there~and a line f 644 daemon ",
        "./theirs f 644 root",
    ]
    admin.publish(runners=[counted("other")])
    node.agent()
    assert node.out("ls -A /srv/app") == "theirs"


def test_a_path_may_change_between_file_directory_and_link(admin, node):
    tree = admin.directory / "tree"
    for make, kind in [
        ("touch x", "regular empty file"),
        ("mkdir x; touch x/y", "directory"),
        ("ln -s /etc x", "symbolic link"),
        ("mkdir x; touch x/y", "directory"),
        ("touch x", "regular empty file"),
    ]:
        os.system(f"rm -rf {tree}; mkdir {tree}; cd {tree}; {make}")
        admin.publish(runners=[data("/srv/t", source="tree")])
        assert node.out("agent && stat -c %F /srv/t/x") == kind
    assert not node.exists("/etc/y")


def test_drift_is_repaired_without_running_scripts(admin, node):
    admin.write("big", b"x" * (5 << 20))
    admin.publish(
        runners=[
            data("/a", "one"),
            data("/b", "two", mode="600"),
            data("/big", source="big"),
            data("/once", "x", run="once"),
            counted("s"),
        ]
    )
    node.agent()
    node.run(
        "printf eno >/a; chmod 644 /b; rm /once; touch -r /big /time; printf y | dd of=/big"
        " conv=notrunc; touch -r /time /big"
    )
    assert "/a drifted" in node.agent().stderr
    assert (node.read("/a"), stat(node, "/b"), node.out("head -c 1 /big")) == (
        "one",
        ["600 root:root"],
        "x",
    )
    assert runs(node) == ["s"] and not node.exists("/once")


def test_what_a_later_script_does_to_a_file_is_not_drift(admin, node):
    admin.publish(
        runners=[
            data("/etc/app.conf", "base\n"),
            data("/opt/installer", "x"),
            counted("install", "echo extra >>/etc/app.conf; rm /opt/installer", run="on_change"),
        ]
    )
    for command in ("agent", "agent", "agent --reapply"):
        node.run(command)
        assert node.read("/etc/app.conf") == "base\nextra\n"
    node.reboot().agent()
    assert node.read("/etc/app.conf") == "base\nextra\n" and not node.exists("/opt/installer")
    assert runs(node) == ["install", "install"]
    node.run("echo vandal >/etc/app.conf; agent")
    assert (node.read("/etc/app.conf"), runs(node)) == ("base\nextra\n", ["install"])


def test_a_narrower_list_overrides_a_file_without_flapping(lab, admin):
    admin.publish(
        runners=[data("/etc/x", "all")], compute_startup_script=[data("/etc/x", "compute")]
    )
    node = lab.sandbox("hpc-a-0", "compute")
    first = node.out("agent; stat -c '%i %z' /etc/x")
    assert node.reboot().out("agent; agent --reapply; stat -c '%i %z' /etc/x") == first
    assert node.read("/etc/x") == "compute"


def test_a_dropped_file_is_removed_restored_or_reported(admin, node):
    node.run(
        "echo stock >/etc/replaced; chmod 640 /etc/replaced; ln -s /proc/version /etc/link; printf"
        " v2 >/etc/same"
    )
    paths = ["/etc/new", "/etc/replaced", "/etc/link", "/etc/modified"]
    for version in ("v1", "v2"):
        admin.publish(runners=[data(path, version) for path in paths] + [data("/etc/same", "v2")])
        node.agent()
    node.run("echo mine >/etc/modified")
    admin.publish(runners=[counted("other")])
    assert "/etc/modified: left in place: it was modified" in node.agent().stderr
    assert not node.exists("/etc/new")
    assert (node.read("/etc/replaced"), stat(node, "/etc/replaced")) == (
        "stock\n",
        ["640 root:root"],
    )
    assert (node.out("readlink /etc/link"), node.read("/etc/modified"), node.read("/etc/same")) == (
        "/proc/version",
        "mine\n",
        "v2",
    )


def test_a_reader_always_sees_a_whole_version(admin, node):
    for letter in "ab":
        admin.write("big", letter.encode() * (6 << 20))
        admin.publish(name="x", runners=[data("/big", source="big")])
        node.put(f"/{letter}.bundle", admin.directory / "startup.bundle")
    node.run(
        """agent --bundle /a.bundle
        (while [ ! -e /stop ]; do md5sum </big; done >/seen) &
        for i in $(seq 15); do agent --bundle /b.bundle && agent --bundle /a.bundle || exit; done
        touch /stop; wait"""
    )
    assert len(set(node.read("/seen").splitlines())) == 2


def test_a_full_disk_is_named_and_the_old_file_survives(admin, node):
    node.run("mkdir /small; mount -t tmpfs -o size=1m none /small")
    admin.publish(runners=[data("/small/x", "old")])
    node.agent()
    admin.write("big", b"x" * (2 << 20))
    admin.publish(runners=[data("/small/x", source="big")])
    assert "cannot write /small/x: No space left on device" in node.agent(status=1).stderr
    assert (node.read("/small/x"), node.out("ls -A /small")) == ("old", "x")
    admin.publish(runners=[counted("other")])
    assert node.out("agent && ls -A /small") == ""


def test_a_user_cannot_steer_a_write_with_a_symlink(admin, node):
    node.run(
        "install -d -o nobody /home/u; ln -s /etc /home/u/dir; ln -s /etc/passwd /home/u/file;"
        " chown -h nobody /home/u/*"
    )
    admin.publish(
        runners=[
            data("/home/u/file", "x"),
            data("/lib/through-roots-link", "x"),
            data("/home/u/dir/owned", "x"),
        ]
    )
    assert "symlink that an ordinary user controls" in node.agent(status=1).stderr
    node.run(
        "grep -q root /etc/passwd && test ! -e /etc/owned && test -e /usr/lib/through-roots-link"
    )


def test_memory_does_not_grow_with_a_payload(admin, node):
    with open(admin.write("big", ""), "wb") as file:
        for _ in range(200):
            file.write(os.urandom(1 << 20))
    for number in range(20000):
        admin.write(f"tree/{number // 100}/file-{number}", str(number))
    admin.publish(runners=[data("/big", source="big"), data("/srv/tree", source="tree")])
    for _ in ("install", "compare"):
        assert int(node.out("/usr/bin/time -f %M -o /rss agent && cat /rss")) < 64 << 10
        node.reboot()
    assert (node.root / "big").read_bytes() == (admin.directory / "big").read_bytes()
    assert node.out("find /srv/tree -type f | wc -l; cat /srv/tree/199/file-19999").split() == [
        "20000",
        "19999",
    ]
