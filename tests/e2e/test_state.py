"""Convergence: what runs when, and what the node says of itself."""

import json

import pytest

from spec import counted, data, nfs, runs, shell

POLICIES = [counted("boot"), counted("change", run="on_change"), counted("once", run="once")]
SNAPSHOT = "find / -xdev {} -printf '%p %C@\\n' | sort"


@pytest.fixture
def rebootable(node):
    node.put("/usr/local/sbin/reboot", "#!/bin/sh\necho REBOOT >>/var/runs\n", 0o755)
    return node


def test_each_policy(admin, node):
    admin.publish(runners=POLICIES)
    node.agent()
    assert runs(node) == ["boot", "change", "once"]
    node.agent()
    assert runs(node) == [] and set(node.results().values()) == {"unchanged"}
    node.reboot().agent()
    assert runs(node) == ["boot"]
    node.agent("--reapply")
    assert runs(node) == ["boot", "change"]
    admin.publish(
        runners=[counted("first"), *POLICIES[:2], counted("once", "# edited", run="once")]
    )
    node.agent()
    assert runs(node) == ["first", "boot", "change"]


def test_a_change_reruns_what_follows_and_not_what_precedes(admin, node):
    for text, timeout, expected in (("one", 5, ["a", "b"]), ("two", 5, ["b"]), ("two", 9, [])):
        admin.publish(
            runners=[
                counted("a"),
                data("/etc/x", text),
                counted("b", run="on_change", timeout=timeout),
            ]
        )
        node.agent()
        assert runs(node) == expected


def test_a_reapply_that_fails_is_carried_on_by_a_plain_run(admin, node):
    admin.publish(runners=[counted("a", "test ! -e /broken"), counted("b", run="on_change")])
    node.run("agent; touch /broken; agent --reapply; rm /broken; agent")
    assert runs(node) == ["a", "b", "a", "a", "b"]


def test_an_unchanged_run_writes_only_its_status(lab, admin, node):
    lab.share("filer", "/x")
    admin.publish(
        runners=[*POLICIES, data("/etc/x", "x")], network_storage=[nfs("filer", "/x", "/x")]
    )
    snapshot = SNAPSHOT.format("-type f ! -name status.json")
    before = node.out(f"agent; {snapshot}")
    assert node.out(f"agent; {snapshot}") == before


def test_a_dry_run_gives_reasons_and_diffs_and_changes_nothing(lab, admin, node):
    lab.share("filer", "/x")
    admin.publish(
        runners=[counted("a"), data("/etc/x", "one\n"), counted("b"), data("/etc/gone", "x")]
    )
    before = node.out(SNAPSHOT.format(""))
    assert "do    a: new" in node.agent("--dry-run").stdout
    assert node.out(SNAPSHOT.format("")) == before

    node.run("agent; install -m 600 <(echo hunter2) /etc/private")
    admin.publish(
        runners=[counted("a"), data("/etc/x", "two\n"), counted("b"), data("/etc/private", "x")],
        network_storage=[nfs("filer", "/x", "/x")],
    )
    before = node.out(SNAPSHOT.format(""))
    plan = {
        step["name"]: step for step in json.loads(node.agent("--dry-run --json").stdout)["steps"]
    }
    assert node.out(SNAPSHOT.format("")) == before
    assert {name: step["reason"] for name, step in plan.items()} == {
        "agent:dropped-files": "the bundle no longer has 1 of its paths",
        "mount:/x": "filer:/x is not mounted",
        "a": "",
        "/etc/x": "it changed",
        "b": "a runner before it changed",
        "/etc/private": "new",
    }
    assert "-one\n+two\n" in plan["/etc/x"]["diff"] and "hunter2" not in str(plan)
    assert "a: --reapply" in node.agent("--dry-run --reapply").stdout


def test_a_failed_update_shows_both_versions_and_is_tried_again(admin, node):
    admin.publish(runners=[counted("a")])
    one = json.loads(node.agent("--json").stdout)["bundle"]
    admin.publish(runners=[counted("a", "test -e /fixed")])
    node.agent(status=1)
    status = node.status()
    assert (status["state"], status["bundle"]) == ("failed", one) and status["wanted"] != one
    assert node.steps()["a"]["error"] == "exited with status 1"
    node.run("touch /fixed; agent")
    assert node.status()["bundle"] == status["wanted"]


def test_a_second_agent_waits_and_status_and_banner_follow_the_run(admin, node):
    admin.publish(
        runners=[counted("slow", "until [ -e /go ]; do sleep 0.05; done; test ! -e /bad")]
    )
    banner = "setpriv --reuid=nobody bash -ic '. /etc/profile' 2>/dev/null"
    first = node.spawn("agent")
    node.wait_for_step("slow")
    second, waiter = node.spawn("agent"), node.spawn("agent --status --wait")
    assert "waiting for another agent" in second.stdout.readline()
    assert node.status()["state"] == "running" and "still being set up" in node.out(banner)
    assert waiter.poll() is None
    node.run("touch /go")
    assert [process.wait(60) for process in (first, second, waiter)] == [0, 0, 0]
    assert runs(node) == ["slow"] and node.out(banner) == ""
    node.run("touch /bad; agent --reapply", 1)
    assert "FAILED at slow" in node.out(banner)


def test_status_does_not_vouch_for_a_run_that_died_or_an_earlier_boot(admin, node):
    assert "has not run here" in node.agent("--status", 1).stdout
    admin.publish(runners=[counted("a", "[ -e /again ] || exec sleep 901")])
    agent = node.spawn("agent")
    node.wait_for_step("a")
    node.run("pkill -9 -x agent; touch /again")
    agent.wait()
    assert (node.status()["state"], node.results()["a"]) == ("failed", "failed")
    assert "left behind" in node.agent().stderr and not node.succeeds("pgrep -fx 'sleep 901'")
    assert "has not run since this boot" in node.reboot().agent("--status", 1).stdout


def test_logs(admin, node):
    admin.publish(runners=[shell("a/b", "echo out; printf err >&2"), shell("c", "echo other")])
    node.run("agent; agent")
    assert node.agent("--logs a/b").stdout == "out\nerr\n"
    assert "== c\nother\n" in node.agent("--logs").stdout
    assert json.loads(node.agent("--logs c --json").stdout) == {
        "steps": [{"name": "c", "output": "other\n"}]
    }
    assert "did you mean a/b?" in node.agent("--logs a/c", 2).stderr


def test_a_runner_that_asks_for_a_reboot(admin, rebootable):
    node = rebootable
    admin.publish(
        runners=[
            counted("A"),
            counted("kept", run="on_change"),
            counted("B", reboot=True),
            counted("C", run="on_change"),
        ]
    )
    node.agent()
    assert runs(node) == ["A", "kept", "B", "REBOOT"]
    assert (node.status()["state"], node.status()["bundle"]) == ("rebooting", None)
    node.reboot().agent()
    assert runs(node) == ["A", "C"] and node.status()["state"] == "ready"


def test_a_reboot_waits_for_jobs(admin, rebootable):
    node = rebootable
    admin.publish(runners=[counted("B", reboot=True), counted("C")])
    node.run("cp /bin/sleep /slurmstepd; /slurmstepd 900 >/dev/null 2>&1 &")
    assert "jobs are running" in node.agent(status=3).stderr
    node.run("pkill slurmstepd; while pgrep slurmstepd; do :; done; agent")
    assert runs(node) == ["B", "REBOOT"]


def test_a_reboot_loop_is_capped(admin, node):
    admin.publish(runners=[counted("loop", "kill -9 $PPID")])
    statuses = [node.reboot().run("agent; exit $?", None) for _ in range(7)]
    assert [result.status for result in statuses] == [137] * 5 + [1, 1]
    assert "reboot loop" in statuses[-1].stderr and runs(node) == ["loop"] * 5


def test_a_disk_that_became_an_image_starts_afresh(admin, node):
    admin.publish(runners=[*POLICIES, data("/etc/x", "x")])
    node.agent()
    node.instance.id += 1000
    admin.publish(runners=POLICIES)
    node.reboot().agent()
    assert runs(node) == ["boot", "change", "once"] * 2 and not node.exists("/etc/x")


def test_a_full_state_disk_is_named_and_the_state_survives(admin, node):
    node.run("mkdir /var/lib/slurmboot; mount -t tmpfs -o size=1m none /var/lib/slurmboot")
    admin.publish(runners=POLICIES)
    node.run("agent; cat /dev/zero >/var/lib/slurmboot/filler; :")
    admin.publish(runners=[*POLICIES, counted("new")])
    assert "No space left on device" in node.agent(status=1).stderr
    assert node.status()["state"] == "failed"
    node.run("rm /var/lib/slurmboot/filler; agent")
    assert runs(node) == ["boot", "change", "once", "new"]


def test_bundles_on_one_node_keep_apart_and_may_start_each_other(lab, admin, node):
    for name in ("inner", "outer"):
        lab.share("filer", f"/{name}")

    def publish(name, *runners):
        mounts = [nfs("filer", f"/{name}", f"/{name}")] if runners else []
        admin.publish(channel=f"gs://bucket/{name}", runners=list(runners), network_storage=mounts)

    publish("inner", counted("setup", run="once"), data("/etc/inner", "x"))
    publish(
        "outer",
        counted("setup", "agent --bundle gs://bucket/inner", run="once"),
        data("/etc/outer", "x"),
    )
    node.agent("--bundle gs://bucket/outer")
    assert runs(node) == ["setup", "setup"] and len(node.status()["others"]) == 1
    publish("outer")
    node.agent("--bundle gs://bucket/outer")
    node.run(
        "test -e /etc/inner -a ! -e /etc/outer && mountpoint /inner && ! grep outer /etc/fstab"
    )


def test_a_runner_that_starts_its_own_bundle_is_refused_not_deadlocked(admin, node):
    admin.publish(runners=[shell("again", "agent")])
    assert "would wait for ever" in node.agent(status=1).stderr
