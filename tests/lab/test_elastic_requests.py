"""What the power programs ask of Compute Engine and Cloud TPU. These VMs never boot."""

import json

import pytest
from elastic import TEMPLATE, await_state, boot_elastic, power, publish_elastic, tpus, vms
from lab.admin import PROJECT
from slurm import state_of


@pytest.fixture
def suite():
    return "trixie"


@pytest.fixture(autouse=True)
def no_boots(lab):
    lab.hardware.is_broken = True


def test_each_setting_of_a_nodeset_reaches_its_vms(lab, cloud):
    cloud.resources.templates.update({"gpu-1": {"machineType": "old"}, "gpu-2": TEMPLATE})
    cloud.compute.policies["theirs"] = {}
    cloud.compute.reservations["mine"] = {
        "deploymentType": "DENSE",
        "resourcePolicies": {"placement": "regions/us-central1/resourcePolicies/theirs"},
    }
    extra = {
        "labels": {"cost-centre": 7},
        "canIpForward": True,
        "metadata": {"items": [{"key": "level", "value": 2}]},
    }
    controller = boot_elastic(
        lab,
        vms("spot", enable_spot_vm=True, zones=["us-central1-a", "us-central1-f"]),
        vms("close", enable_placement=True, instance_properties=extra, threads_per_core=1),
        vms("held", reservation_name="mine", instance_template="gpu-*"),
    )
    cloud.compute.stock["us-central1-a"] = 0
    power(controller, "--resume hpc-spot-0")
    spot = cloud.compute.instances["us-central1-f", "hpc-spot-0"]
    assert spot["scheduling"]["provisioningModel"] == "SPOT"

    cloud.compute.stock.clear()
    cloud.fail("bulkInsert", "lose", times=1)
    done = power(controller, "--resume hpc-spot-0,hpc-close-0,hpc-held-0")
    assert done["already there"] == ["hpc-spot-0"] and len(lab.hardware.created) == 3
    close, held = cloud.compute.find("hpc-close-0"), cloud.compute.find("hpc-held-0")
    metadata = {item["key"]: item["value"] for item in close["metadata"]["items"]}
    assert metadata["startup-script"] == lab.admin.startup_script
    assert (metadata["enable-oslogin"], metadata["level"]) == ("TRUE", "2")
    assert {"team": "ml", "cost-centre": "7"}.items() <= close["labels"].items()
    assert close["canIpForward"] and close["advancedMachineFeatures"] == {"threadsPerCore": 1}
    policy = cloud.compute.policies[close["resourcePolicies"][0]]
    assert policy["groupPlacementPolicy"] == {"collocation": "COLLOCATED"}
    assert held["reservationAffinity"]["values"] == ["mine"]
    assert (held["machineType"], held["resourcePolicies"]) == ("n2-standard-2", ["theirs"])
    assert held["scheduling"]["provisioningModel"] == "RESERVATION_BOUND"


def test_refusals_become_reasons_and_name_the_role(lab, cloud):
    controller = boot_elastic(lab, vms(count=3), tpus("v3-8", 3))
    cloud.compute.has_quota = cloud.tpu.has_quota = False
    power(controller, "--resume hpc-cpu-0,hpc-tpu-0", 1)
    await_state(controller, "hpc-cpu-0", "^down.* quotaExceeded")
    await_state(controller, "hpc-tpu-0", "^down.* RESOURCE_EXHAUSTED")
    cloud.tpu.has_quota, cloud.tpu.has_stock = True, False
    assert "no more capacity" in controller.agent("--resume hpc-tpu-1", 1).output

    cloud.identity.roles["controller-account"].remove("roles/iam.serviceAccountUser")
    refusal = controller.agent("--resume hpc-cpu-1", 1).output
    assert "controller-account needs" in refusal and "roles/iam.serviceAccountUser" in refusal
    assert state_of(controller, "hpc-cpu-2") == "idle~ none"
    assert "host list" in controller.agent("--resume 'hpc-cpu-[3-1]'", 2).output
    assert "use sudo" in controller.run("runuser -u nobody -- agent --sync", 2).output


def test_only_our_own_orphans_go_and_only_on_two_whole_listings(lab, cloud):
    compute = cloud.compute
    controller = boot_elastic(lab, vms(count=6))
    power(controller, "--resume hpc-cpu-[0-2]")
    ours = compute.find("hpc-cpu-0")["labels"]
    compute.find("hpc-cpu-2")["labels"] = {**ours, "slurmboot-hold": "yes"}
    compute.add("hpc-cpu-3")
    compute.add("hpc-cpu-4", labels={**ours, "slurmboot-owner": "a-twin-cluster"})
    compute.add("hpc-login-001", labels=ours)
    compute.add("hpc-gone-0", labels={**ours, "slurm_nodeset": "gone"})
    everything = compute.names
    assert power(controller, "--suspend hpc-cpu-[2-5]").keys() == {"left alone"}
    assert "not ours" in controller.agent("--resume hpc-cpu-3", 1).output

    compute.page_size = 2
    compute.unreachable = {"us-east1-b"}
    assert power(controller, "--sync") == power(controller, "--sync") == {}
    compute.unreachable = set()
    assert power(controller, "--sync") == {}
    cloud.fail("aggregated", lambda: cloud.fail("aggregated", 400, times=1), times=1)
    controller.agent("--sync", 1)
    assert compute.names == everything
    assert power(controller, "--sync") == {"deleted": ["hpc-cpu-0", "hpc-cpu-1", "hpc-gone-0"]}
    assert compute.names == ["hpc-cpu-2", "hpc-cpu-3", "hpc-cpu-4", "hpc-login-001"]
    assert power(controller, "--suspend hpc-cpu-0") == {}


def test_a_preserved_tpu_is_stopped_and_started(lab, cloud):
    kept, cheap = tpus("v3-8", 1, preserve_tpu=True), tpus("v3-8", 1, "cheap", preemptible=True)
    controller = boot_elastic(lab, kept, cheap)
    power(controller, "--resume hpc-tpu-0,hpc-cheap-0")
    node = cloud.tpu.nodes["hpc-tpu-0"]
    assert node["runtimeVersion"] == "tpu-vm-tf-2.14.0"
    assert node["networkConfig"]["subnetwork"] == "lab-subnet"
    assert cloud.tpu.nodes["hpc-cheap-0"]["schedulingConfig"]["preemptible"]
    done = power(controller, "--suspend hpc-tpu-0,hpc-cheap-0")
    assert done == {"stopped": ["hpc-tpu-0"], "deleted": ["hpc-cheap-0"]}
    assert power(controller, "--sync") == power(controller, "--sync") == {}
    assert power(controller, "--resume hpc-tpu-0") == {"started": ["hpc-tpu-0"]}
    assert cloud.tpu.nodes == {"hpc-tpu-0": node} and node["state"] == "READY"


def test_a_releases_fleet_state_carries_on_and_a_newer_one_is_refused(lab, cloud):
    release = PROJECT / "tests/e2e/released/0.2.0"
    places = {"memory.json": "slurmboot-fleet", "machines.json": "slurmboot"}
    publish_elastic(lab, vms(node_conf=None))
    cloud.fail("machineTypes", 400)
    controller = lab.container("hpc-controller", "controller")
    for name, folder in places.items():
        controller.put(f"/var/spool/slurm/{folder}/{name}", release / name, 0o600)
    controller.start().run("chown -R slurm: /var/spool/slurm/slurmboot-fleet")
    controller.kill()
    lab.launch(controller).settled().run("systemctl stop slurmboot-sync.timer slurmboot-sync")
    assert controller.out("sinfo -ho %m") == "7552"
    power(controller, "--resume hpc-cpu-0")
    owner = json.loads((release / "memory.json").read_text())["owner"]
    assert cloud.compute.find("hpc-cpu-0")["labels"]["slurmboot-owner"] == owner
    controller.run("""sed -i 's/"format": 1/"format": 2/' /var/spool/slurm/slurmboot*/*.json""")
    assert "memory.json was written by a newer agent" in controller.agent("--sync", 1).output
    assert "machines.json was written by a newer agent" in controller.agent("", 1).output


def test_five_thousand_nodes_take_four_requests(lab, cloud):
    controller = boot_elastic(lab, vms(count=5000))
    cloud.requests.clear()
    assert len(power(controller, "--resume hpc-cpu-[0-4999]")["created"]) == 5000
    assert len(cloud.compute.names) == 5000 and len(cloud.requests_to("/compute/")) == 4


def test_the_stand_in_refuses_what_googles_documents_do_not_describe(lab, cloud):
    if not cloud.is_strict:
        pytest.skip("needs micromamba, which installs Google's discovery documents")
    controller = boot_elastic(lab, vms(instance_properties={"canIpForwrd": True}))
    assert "has no canIpForwrd" in controller.agent("--resume hpc-cpu-0", 1).output
    assert "bulkInsert" in json.dumps(cloud.violations.pop())
