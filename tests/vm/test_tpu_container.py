"""A TPU VM without Slurm runs it in a container, under Debian's Docker or podman."""

import base64

import pytest
from slurm import publish, srun
from spec import counted

# Importing a whole system takes minutes in emulation, so the image borrows the VM's /usr. slurmd is
# a link to a file that only the image has.
MAKE_IMAGE = """set -e
mv /usr/sbin/slurmd /opt/slurmd; ln -s /opt/slurmd /usr/sbin/slurmd
tar -C / -c --exclude='lab-*' --exclude='google-*' bin sbin lib lib64 etc opt var/spool \\
  --no-recursion var var/{run,tmp,lib,log} var/l{ib,og}/{munge,slurm} tmp root |
  $engine import - localhost/slurm:1
rm /opt/slurmd; mkdir /var/tmp/local
cat >/usr/local/bin/$engine <<END; chmod +x /usr/local/bin/$engine
#!/bin/bash
[ "\\$1" != run ] || set -- run -v /usr:/usr:ro -v /var/tmp/local:/usr/local "\\${@:2}"
exec /usr/bin/$engine "\\$@"
END
"""
ONLY_ENGINE = {"docker": "systemctl start docker", "podman": "rm /usr/bin/docker"}


@pytest.mark.parametrize("engine", ONLY_ENGINE)
def test_slurmd_runs_in_one_container_with_the_runners_inside(lab, engine):
    tpu = {
        "tpu": {"node_type": "v3-8", "docker_image": "localhost/slurm:1"},
        "elastic": False,
        "node_count_static": 1,
    }
    partition = {"partition_name": "tpu", "default": True, "partition_nodeset_tpu": ["cpu"]}
    controller = lab.container("hpc-controller", "controller")
    hosts = [{"name": controller.name, "address": controller.address}]
    # A container cannot serve real NFS, so the key is in the image.
    keys = {
        "hosts": hosts,
        "auth_key_file": "/opt/key",
        "enable_default_mounts": False,
        "cgroup_conf": {"CgroupPlugin": "autodetect"},
    }
    publish(
        lab,
        controller=keys,
        nodeset=tpu,
        partitions=[partition],
        compute_startup_script=[counted("inside")],
    )
    controller.put("/opt/key", "k" * 64, 0o400)
    lab.launch(controller)

    node = lab.vm(
        "t1v-n-1-w-0",
        "compute",
        slurm_names="WORKER_0:hpc-cpu-0",
        **{"tpu-env": "WORKER_ID: '0'\n"},
    )
    node.boot().wait_for("systemctl is-system-running --wait | grep -E 'running|degraded'")
    node.write("/opt/key", "k" * 64, "400")
    node.run(ONLY_ENGINE[engine])
    node.run(f"engine={engine}; {MAKE_IMAGE}")
    node.write("/startup", lab.admin.startup_script)
    controller.settled()
    node.run("sh /startup", timeout=900)
    assert srun(controller, "sh -c 'hostname; cat /var/runs'").split() == ["hpc-cpu-0", "inside"]

    container = node.out(f"{engine} ps -aq")
    node.agent()
    assert node.out(f"{engine} ps -aq") == container
    assert node.results()["slurm:container"] == "unchanged"
    assert not node.exists("/var/runs")

    bundle = (lab.admin.directory / "startup.bundle").read_bytes()
    node.write("/b64", base64.b64encode(bundle).decode())
    node.run("base64 -d /b64 >/b.bundle && agent --bundle /b.bundle")
    assert "source  /root/slurmboot.bundle" in node.out(
        f"{engine} exec slurmd /opt/slurmboot-host/agent --status"
    )
