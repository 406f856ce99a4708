"""Packing beside its floor, and every other command at a usual size and at ten times that."""

import os
import random
import statistics
import subprocess
import time

from elastic import boot_elastic, publish_elastic, vms
from lab.lab import Lab
from spec import data, shell

from .results import heading, row

PACK_FLOOR = "tar c mixed | zstd -q -T0 >floor.tar.zst && sha256sum floor.tar.zst"


def seconds_of(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def median_of(action):
    """In milliseconds, of three calls; or of seconds that are known already."""
    times = [seconds_of(action) for _ in range(3)] if callable(action) else [action]
    return 1000 * statistics.median(times)


def pack(results, admin):
    """A GiB: half random, a quarter text, and a quarter in 4,000 small files."""
    words = [os.urandom(4).hex() for _ in range(5000)]
    text = " ".join(random.choices(words, k=(64 << 20) // 9)).encode()
    for number in range(4):
        admin.write(f"mixed/random-{number}", os.urandom(128 << 20))
        admin.write(f"mixed/text-{number}", text[number:])
    for number in range(4000):
        admin.write(f"mixed/small/{number}", text[number * 9000 : number * 9000 + 65536])
    contenders = {
        "floor": lambda: subprocess.check_output(["sh", "-c", PACK_FLOOR], cwd=admin.directory),
        "bundle": lambda: admin.bundle("--file", "mixed:/srv/mixed"),
    }
    times = {name: [] for name in contenders}
    for _ in range(5):
        for name, action in contenders.items():
            times[name].append(seconds_of(action))
    admin.bundle("inspect", "startup.bundle")
    results.begin()
    results.add("Packing 1 GiB", times, {"bundle": 0.75})


def blueprint_of(nodesets):
    def module(id, kind, **rest):
        return {"id": id, "source": f"schedmd-slurm-gcp-v6-{kind}", **rest}

    modules = [module("c", "controller", use=[f"p{n}" for n in range(nodesets)])]
    for n in range(nodesets):
        settings = {"node_count_dynamic_max": 200, "startup_script": "echo $(vars.zone)"}
        modules.append(module(f"n{n}", "nodeset", settings=settings))
        modules.append(
            module(f"p{n}", "partition", use=[f"n{n}"], settings={"partition_name": f"p{n}"})
        )
    variables = {"deployment_name": "hpc", "zone": "us-central1-a"}
    return {"vars": variables, "deployment_groups": [{"modules": modules}]}


def on_the_admins_machine(lab, scale):
    admin, count = lab.admin, 50 * scale
    nodesets = [vms(f"n{n}", 200, startup_script=f"echo {n}") for n in range(count)]
    publish_elastic(lab, *nodesets)
    os.rename(admin.directory / "startup.bundle", admin.directory / "old.bundle")
    publish_elastic(lab, *nodesets[1:], runners=[shell("new", "true")])
    admin.write("blueprint.yaml", blueprint_of(count))
    node = lab.sandbox(f"renderer-{scale}")
    size = f"{count} nodesets of 200 nodes"
    yield "bundle check", size, lambda: admin.bundle("check", "--cluster=cluster.yaml")
    yield "bundle import", size, lambda: admin.bundle("import", "blueprint.yaml")
    yield "bundle diff", size, lambda: admin.bundle("diff", "old.bundle", "startup.bundle")
    yield "agent --render", size, lambda: node.agent("--role controller --render /tmp/r")


def on_a_node(lab, scale):
    count = 100 * scale
    runners = [data(f"/srv/{n}", f"{n}\n") for n in range(count)]
    lab.admin.publish(runners=runners + [shell(f"s{n}", "true") for n in range(count)])
    node = lab.sandbox(f"node-{scale}")
    node.agent()
    for option in ("--dry-run", "--status"):
        yield f"agent {option}", f"{2 * count} runners", lambda: node.agent(option)


def on_a_controller(lab, scale):
    count = 500 * scale
    lab.hardware.is_broken = True
    controller = boot_elastic(lab, vms(count=count))

    def resume():
        lab.cloud.compute.instances.clear()
        command = f"agent --resume hpc-cpu-[0-{count - 1}] 2>/dev/null"
        controller.run(f"TIMEFORMAT='%3U %3S'; {{ time {command}; }} 2>/cpu")
        assert len(lab.cloud.compute.instances) == count

    size = f"{count} nodes"
    yield "agent --rollout", size + ", all off", lambda: controller.agent("--rollout")
    yield "agent --resume", size, resume
    yield "agent --resume", size + ", CPU time", sum(map(float, controller.read("/cpu").split()))
    for vm in lab.cloud.compute.instances.values():
        vm["labels"] = {**vm["labels"], "slurmboot-hold": ""}
    yield "agent --sync", size, lambda: controller.agent("--sync")


def benchmark(results):
    lab = Lab()
    pack(results, lab.admin)
    lab.close()
    print()
    heading("Command", "Input", "ms", "Ten times that, ms", "Ratio")
    for commands in (on_the_admins_machine, on_a_node, on_a_controller):
        columns = []
        for scale in (1, 10):
            lab = Lab()
            columns.append([(*label, median_of(it)) for *label, it in commands(lab, scale)])
            lab.close()
        for (name, size, usual), (_, _, large) in zip(*columns):
            row(f"`{name}`", size, f"{usual:.0f}", f"{large:.0f}", f"{large / max(usual, 1):.1f}")
