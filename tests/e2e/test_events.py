"""What nodes tell Cloud Logging, and what `bundle status` and `bundle why` make of it."""

import json

import pytest
from lab.machine import wait_until
from spec import shell


def ask(admin, *arguments, status=0):
    return json.loads(admin.bundle(*arguments, "--json", status=status).stdout)


def test_status_groups_failures_and_why_explains_a_node_whose_disk_is_gone(lab, admin, cloud):
    script = 'echo "tuning $SLURMBOOT_NODE"; [ $SLURMBOOT_NODE = good-0 ] || exit 7'
    admin.publish(runners=[shell("first", "true"), shell("tune", script), shell("last", "true")])
    for name, status in (("good-0", 0), ("bad-1", 1), ("bad-2", 1)):
        node = lab.sandbox(name)
        node.agent("", status)
        lab.destroy(node)
    cloud.logs.page_size = 2
    report = ask(admin, "status", status=1)
    states = {it["node"]: it["state"] for it in report["nodes"]}
    assert states == {"good-0": "ready", "bad-1": "failed", "bad-2": "failed"}
    (failure,) = report["failures"]
    assert (failure["nodes"], failure["step"]) == (["bad-1", "bad-2"], "tune")
    assert "bad-[1-2] failed: tune: exited with status 7" in admin.bundle("status", status=1).stdout
    assert ask(admin, "status", "--nodes", "good-0")["nodes"][0]["boot_seconds"] > 0
    assert ask(admin, "status", "gs://bucket/other")["nodes"] == []

    steps = [(it["step"], it["exit_code"]) for it in ask(admin, "why", "bad-1")["steps"]]
    assert steps == [("agent:fetch", 0), ("first", 0), ("tune", 7)]
    text = admin.bundle("why", "bad-1").stdout
    assert "#" in text and "tune: exited with status 7\n      tuning bad-1" in text
    assert "has not reported" in admin.bundle("why", "nobody", status=1).stderr
    assert (
        "--project"
        in admin.bundle(
            "status", status=2, CLOUDSDK_CORE_PROJECT=None, GCE_METADATA_HOST=None
        ).stderr
    )


def test_an_exit_code_is_the_last_attempts_and_a_signal_has_none(admin, node):
    twice = shell(
        "twice", "[ -e /tried ] && exit 5; touch /tried; exit 4", retries=1, optional=True
    )
    admin.publish(runners=[twice, shell("killed", "kill -9 $$")])
    node.agent(status=1)
    steps = [(it["step"], it["exit_code"]) for it in ask(admin, "why", "vm")["steps"]]
    assert steps == [("agent:fetch", 0), ("twice", 5), ("killed", None)]


def test_a_node_that_hung_has_left_its_step_and_last_output(lab, admin, cloud, node):
    admin.publish(runners=[shell("driver", "printf '\\033[2Jcompiling\\n'; sleep infinity")])
    node.spawn("agent")
    wait_until(lambda: any("compiling" in event["output"] for event in cloud.logs.events))
    lab.destroy(node)
    assert "unfinished driver\n      ?[2Jcompiling" in admin.bundle("why", "vm").stdout
    assert ask(admin, "status", "--wait", "--timeout=1", status=3)["nodes"][0]["state"] == "running"


def test_wait_ends_when_the_named_nodes_have(admin, cloud, node):
    admin.publish(runners=[shell("a", "true")])
    cloud.fail("entries:list", lambda: cloud.fail("entries:list", node.agent, times=1), times=2)
    assert ask(admin, "status", "--wait", "--nodes=vm")["nodes"][0]["state"] == "ready"


@pytest.mark.parametrize("fault", [503, 403, "stall", "lose"])
def test_a_logging_outage_fails_no_boot(admin, cloud, node, fault):
    admin.publish(runners=[shell("a", "true")])
    cloud.fail("entries:write", fault, times=1 if fault == "lose" else 1000)
    output = node.run("timeout 8 agent").output
    assert ("did not get this run's events" in output) == (fault != "lose")
    assert ("roles/logging.logWriter" in output) == (fault == 403)
    assert len(cloud.logs.events) == len({json.dumps(event) for event in cloud.logs.events})


def test_a_tpu_vm_uses_its_owners_project_and_not_the_one_that_hosts_it(lab, admin, cloud):
    cloud.resources.secrets["licence"] = b"hunter2"
    cloud.identity.roles["node-account"].add("roles/secretmanager.secretAccessor")
    admin.publish(runners=[shell("a", "true", secrets=[{"secret": "licence", "variable": "K"}])])
    lab.sandbox(
        "t1v-n-1-w-0", **{"tpu-env": "ALT: 'false'\nCONSUMER_PROJECT_NUMBER: '77'\n"}
    ).agent()
    assert {it["logName"] for it in cloud.logs.entries.values()} == {"projects/77/logs/slurmboot"}
    assert cloud.requests_to("/projects/77/secrets/licence")


def test_a_secret_reaches_its_runner_and_nothing_else(admin, cloud, node):
    cloud.resources.secrets["licence"] = b"first-hunter2\nsecond-hunter2\n"
    cloud.identity.roles["node-account"].add("roles/secretmanager.secretAccessor")
    secrets = [{"secret": "licence", "variable": "KEY", "file": "/etc/app/key"}]
    leak = 'printf %s "$KEY" | cmp - /etc/app/key && tail -n 1 /etc/app/key; echo $KEY; exit 1'
    runners = [shell("use", leak, secrets=secrets, optional=True), shell("next", 'test -z "$KEY"')]
    admin.publish(runners=runners)
    seen = node.run("agent; agent --dry-run --reapply; agent --status --json; agent --logs").output
    assert node.steps()["use"]["output"] == "***\n*** ***\n" and node.results()["next"] == "changed"
    assert node.out("stat -c '%a %U' /etc/app/key") == "600 root"
    seen += node.run("grep -rah '' /var/lib/slurmboot /var/log/slurmboot /run/slurmboot").output
    assert "hunter2" not in seen + json.dumps(cloud.logs.events)

    cloud.identity.roles["node-account"].remove("roles/secretmanager.secretAccessor")
    assert "needs roles/secretmanager.secretAccessor" in node.agent("--reapply").output
    share = [{"server_ip": "s", "remote_mount": "/s", "local_mount": "/etc/app"}]
    admin.write("c.yaml", {"runners": runners, "network_storage": share})
    assert "lie on a share" in admin.bundle("check", "--cluster=c.yaml", status=2).stderr
