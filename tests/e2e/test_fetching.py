"""Fetching: nothing unverified runs, and faults of the network are ridden out."""

import hashlib
import os
import random

import pytest

from spec import counted, data, runs

NOISE = random.Random(1).randbytes(10 << 20)


def newest_bundle(cloud):
    return [name for name in cloud.storage.objects if "bundles" in name][-1]


def publish_large(admin, *more):
    admin.write("big", NOISE)
    admin.publish(runners=[counted("first"), data("/big", source="big"), *more])


def has_the_large_file(node):
    return node.out("sha256sum </big").split()[0] == hashlib.sha256(NOISE).hexdigest()


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize("size", ["small", "large"])
@pytest.mark.parametrize(
    "damage", ["missing", "empty", "truncated", "manifest", "chunk", "swapped"]
)
def test_a_damaged_bundle_runs_nothing_and_leaves_the_node_as_it_was(
    admin, cloud, node, size, damage
):
    admin.publish(runners=[counted("first"), data("/etc/x", "one")])
    node.agent()
    applied, earlier = node.status()["bundle"], cloud.storage.objects[newest_bundle(cloud)].data
    admin.write("big", NOISE if size == "large" else NOISE[:20000])
    admin.publish(
        runners=[counted("first", "# 2"), data("/etc/x", "two"), data("/big", source="big")]
    )
    name = newest_bundle(cloud)
    good = cloud.storage.objects.pop(name).data
    if damage != "missing":
        damaged = {
            "empty": b"",
            "truncated": good[:-2000],
            "manifest": flipped(good, 600),
            "chunk": flipped(good, len(good) - 5000),
            "swapped": earlier,
        }
        cloud.storage.put(name, damaged[damage])

    assert name in node.agent("--fetch-timeout 1", 1).stderr
    assert (runs(node), node.read("/etc/x")) == (["first"], "one")
    assert (node.status()["state"], node.status()["bundle"]) == ("failed", applied)
    cloud.storage.put(name, good)
    node.agent()
    assert (node.read("/etc/x"), node.status()["state"]) == ("two", "ready")


def test_a_corrupt_file_is_refused_without_a_trace(admin, node):
    admin.publish(runners=[counted("a")])
    node.put("/b.bundle", flipped((admin.directory / "startup.bundle").read_bytes(), 700))
    assert "/b.bundle is corrupt" in node.agent("--bundle /b.bundle", 1).stderr
    assert not node.exists("/var/lib/slurmboot")


def test_a_refusal_names_the_account_the_object_and_the_role(admin, cloud, node):
    admin.publish(runners=[counted("a")])
    cloud.identity.roles["node-account"].remove("roles/storage.objectViewer")
    last = node.agent(status=1).stderr.splitlines()[-2]
    for part in ("node-account", "gs://bucket/hpc/current", "roles/storage.objectViewer"):
        assert part in last
    assert "gave up" not in last, "it sat out the whole fetch timeout"


@pytest.mark.parametrize("status", [401, 404], ids=["disabled", "none"])
def test_a_vm_without_a_working_service_account_is_told_so(admin, cloud, node, status):
    admin.publish(runners=[counted("a")])
    cloud.fail("default/token", status)
    assert "give this VM a service account that is enabled" in node.agent(status=1).stderr


def test_a_role_that_is_granted_late_and_an_expired_token_are_ridden_out(admin, cloud, node):
    admin.publish(runners=[counted("a")])
    cloud.fail("current", 403, times=3)
    cloud.fail("bundles", cloud.identity.tokens.clear, times=1)
    node.agent()
    assert runs(node) == ["a"]


def test_overload_on_a_third_of_replies_is_retried_and_each_retry_logged(admin, cloud, node):
    publish_large(admin)
    cloud.fail("GET", 429, times=50, chance=0.2)
    cloud.fail("GET", 503, times=50, chance=0.2)
    logged = node.agent().stderr.count("trying again")
    assert logged == sum(50 - fault.times for fault in cloud.faults) > 0
    assert has_the_large_file(node)


@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_a_broken_download_resumes_where_it_stopped(admin, cloud, node, fault):
    publish_large(admin)
    cloud.fail("GET .*bundles", fault, times=1)
    node.agent("--fetch-timeout 6")
    first, second = [r for r in cloud.requests_to("GET .*bundles") if "alt" in r.query][:2]
    assert (first.headers["Range"], second.headers["Range"]) == (
        "bytes=0-1048575",
        "bytes=524288-1048575",
    )
    assert "generation" in second.query and has_the_large_file(node)


def test_retries_end_at_the_deadline(admin, cloud, node):
    admin.publish(runners=[counted("a")])
    cloud.fail("/storage", 503)
    assert "HTTP 503" in node.agent("--fetch-timeout 1", 1).stderr
    assert "gave up" in node.steps()["agent:fetch"]["error"]


def test_it_waits_for_a_bundle_that_is_uploaded_late(admin, node):
    agent = node.spawn("agent")
    node.wait_for_step("agent:fetch", "waiting for gs://bucket/hpc/current")
    admin.publish(runners=[counted("a")])
    assert agent.wait(60) == 0 and runs(node) == ["a"]
    assert (node.status()["state"], node.status()["others"]) == ("ready", [])


def test_a_reboot_works_from_the_copy_while_storage_is_down(admin, cloud, node):
    publish_large(admin)
    node.agent()
    cloud.fail("/storage", 503)
    node.agent("--fetch-timeout 1", 1)  # an update that cannot be fetched is no success

    node.reboot().run("rm /big")
    for _ in ("the startup script", "the unit"):
        assert "using the verified copy on disk" in node.agent("--fetch-timeout 1").stderr
    assert runs(node) == ["first", "first"] and has_the_large_file(node)
    assert node.status()["state"] == "degraded"


def test_a_damaged_copy_is_fetched_again_or_else_refused(admin, cloud, node):
    admin.publish(runners=[counted("a")])
    damage = (
        "for f in /var/lib/slurmboot/clusters/*/cache/*; do printf X | dd of=$f conv=notrunc"
        " status=none; done"
    )
    node.agent()
    node.reboot().run(damage + "; agent")
    cloud.fail("/storage", 503)
    assert "damaged" in node.reboot().run(damage + "; agent --fetch-timeout 1", 1).stderr
    assert runs(node) == ["a", "a"]


def test_a_bundle_published_during_a_fetch_is_never_mixed_in(admin, cloud, node):
    publish_large(admin, data("/version", "one"))

    def publish_the_next():
        admin.write("big", os.urandom(1000))
        admin.publish(runners=[data("/big", source="big"), data("/version", "two")])

    cloud.fail("GET .*bundles", publish_the_next, times=1)
    node.agent()
    assert node.read("/version") == "one" and has_the_large_file(node)
    node.agent()
    assert node.read("/version") == "two"


def test_a_proxy_reaches_runners_but_not_metadata_or_the_logs(admin, cloud, node):
    admin.publish(runners=[counted("a", 'echo "$http_proxy" | tee /seen; false')])
    node.put("/b.bundle", admin.directory / "startup.bundle")
    proxy = f"http://user:s3cr3t@{cloud.address}:1"
    through_proxy = node.run(f"http_proxy={proxy} agent --fetch-timeout 1", 1).output
    assert "port 1" in through_proxy and cloud.requests_to("token")
    shown = node.run(
        f"http_proxy={proxy} agent --bundle /b.bundle; agent --status --json; agent --logs"
    ).output
    assert node.read("/seen").strip() == proxy
    assert "user:***@" in shown and "s3cr3t" not in shown + through_proxy
    assert not node.succeeds("grep -r s3cr3t /var/log/slurmboot /var/lib/slurmboot /run/slurmboot")


def test_a_node_asks_for_little_and_only_for_its_own_chunks(lab, admin, cloud):
    node = lab.sandbox("hpc-cpu-0", "compute")
    admin.write("big", NOISE)
    admin.publish(
        runners=[counted("a")],
        nodesets=[{"name": "gpu", "startup_script": [data("/big", source="big")]}],
    )
    cloud.requests.clear()
    node.agent()
    assert (len(cloud.requests_to("/storage")), len(cloud.requests_to("Metadata"))) == (2, 2)


def test_an_update_fetches_only_the_chunks_that_changed(admin, cloud, node):
    publish_large(admin)
    node.agent()
    publish_large(admin, counted("more"))
    cloud.requests.clear()
    node.agent()
    assert len(cloud.requests_to("bundles")) == 3  # its head, and the new runner's listing and text


@pytest.mark.parametrize(
    "authorities", ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"]
)
def test_tls_is_verified_against_the_nodes_authorities(admin, cloud, node, authorities):
    publish_large(admin)
    node.run(
        """openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=storage -keyout /key >/certificate
        cat /key /certificate >/both; echo "%s storage" >>/etc/hosts"""
        % cloud.address
    )
    port = cloud.listen(node.root / "both").split(":")[1]
    agent = f"STORAGE_EMULATOR_HOST=https://storage:{port} agent"
    assert "certificate" in node.run(agent, 1).stderr and runs(node) == []
    node.run(f"rm /etc/ssl/certs/ca-certificates.crt; install -D /certificate {authorities}")
    node.run(agent.replace("storage:", f"{cloud.address}:"), 1)
    assert node.succeeds(agent) and has_the_large_file(node)
