"""A kernel NFS server and client, real cgroups, and real power cuts."""

from slurm import await_saved_queue, finish_job, srun, start_job
from spec import counted, data, nfs, shell, small_cluster

NOBODY = "setpriv --reuid=nobody --regid=nogroup --clear-groups"


def test_a_cluster_on_real_nfs_survives_a_reboot_and_an_outage(lab):
    home = nfs("$controller", "/home", "/home", mount_options="_netdev,hard,intr")
    keys = {
        "network_storage": [home],
        "compute_startup_script": [data("/home/readme", "hello"), counted("a")],
    }
    controller_keys = {"state_disk": {"device": "/dev/vdb"}}
    lab.admin.publish(small_cluster(controller_keys, **keys))
    controller, compute = lab.vm("hpc-controller", "controller", spare_disks=1), lab.vm(
        "hpc-cpu-0", "compute"
    )
    for node in lab.launch(controller, compute):
        node.settled()
    assert compute.out("findmnt -no SOURCE,FSTYPE /home").split() == [
        "hpc-controller:/home",
        "nfs4",
    ]
    assert controller.out("findmnt -no SOURCE /var/spool/slurm; cat /home/readme").split() == [
        "/dev/vdb",
        "hello",
    ]
    # With the default settings, jobs are confined.
    assert "/job_" in srun(controller, "cat /proc/self/cgroup")
    assert (
        "Killed"
        in controller.run("srun --mem=30 sh -c 'head -c 300M /dev/zero | tail' 2>&1", None).stdout
    )

    # The key came over NFS, and only root can have it that way.
    assert compute.out("sha256sum </etc/munge/munge.key") == controller.out(
        "sha256sum </etc/munge/munge.key"
    )
    compute.run(
        "mount -t nfs hpc-controller:/var/spool/slurm/slurmboot /mnt && test -s /mnt/munge.key"
    )
    compute.run(f"! {NOBODY} cat /mnt/munge.key && ! touch /mnt/x && umount /mnt")

    # A share whose server has died is reported, and the agent does not hang with it.
    lab.admin.publish(
        small_cluster(
            controller_keys,
            **{
                **keys,
                "network_storage": [
                    {**home, "timeout": 1},
                    nfs("$controller", "/opt/apps", "/opt/apps", timeout=1),
                ],
            },
        )
    )
    lab.set_link(controller, "down")
    assert (
        "hpc-controller:/home is mounted on /home, but does not answer"
        in compute.agent(status=1).stderr
    )

    # Nor does a dead server hold up a boot; slurmd waits for it.
    lab.admin.publish(small_cluster(controller_keys, **keys))
    compute.kill()
    compute.boot().wait_for_step("mount:/home", "hpc-controller:/home")
    compute.wait_for("systemctl is-active systemd-user-sessions", 100)
    compute.run("! pgrep -x slurmd")
    lab.set_link(controller, "up")
    compute.settled()
    assert compute.out("grep -c ' /home ' /proc/mounts") == "1"

    # The state disk is formatted once: the queue comes through a reboot.
    held = controller.out("sbatch --parsable --hold --wrap true")
    controller.reboot().settled()
    assert controller.out("squeue -ho %i") == held
    compute.agent()
    assert srun(controller, "cat /home/readme") == "hello"


def test_a_power_cut_loses_nothing_that_was_recorded_as_done(lab):
    lab.admin.write("big", bytes(range(256)) * 40000)
    fill = "head -c 8M /dev/urandom | tee /opt/{0} | sha256sum >/opt/{0}.sum"
    lab.admin.publish(
        runners=[
            data("/etc/issue", "replaced\n"),
            counted("installed", fill.format("installed"), run="on_change"),
            data("/opt/big", source="big"),
            counted("cut", fill.format("cut") + "; [ -e /again ] || exec sleep 900", run="once"),
            counted("last"),
        ]
    )
    node = lab.vm("vm", spare_disks=1)
    lab.launch(node).wait_for("pgrep -fx 'sleep 900'")
    node.run("touch /again; sync /again /")  # these two only: the rest stays in the page cache
    node.kill()

    node.boot().wait_for("pgrep -fx 'sleep 900' || test -s /run/startup-script.status")
    results = node.settled().results()
    assert [results[name] for name in ("installed", "cut", "last")] == [
        "unchanged",
        "changed",
        "changed",
    ]
    node.run("for f in installed cut; do sha256sum </opt/$f | cmp - /opt/$f.sum || exit; done")
    assert results["/opt/big"] == "changed", "the power cut lost nothing, so it proves nothing"
    assert node.out("od -An -tu1 -j 10239999 /opt/big") == "255"
    assert node.read("/var/runs").endswith("cut\nlast\n")

    lab.admin.publish(runners=[shell("other", "true")])
    assert "Debian" in node.out("agent; cat /etc/issue") and not node.exists("/opt/big")

    # A disk with no file system may still hold data.
    node.run("echo precious | dd of=/dev/vdb bs=1M seek=3 status=none; sync")
    lab.admin.publish(small_cluster({"hosts": ["vm"], "state_disk": {"device": "/dev/vdb"}}))
    assert (
        "is not blank either" in node.agent("--role controller --bundle gs://bucket/hpc", 1).stderr
    )
    assert node.out("dd if=/dev/vdb bs=1M skip=3 count=1 status=none | head -n 1") == "precious"


def test_a_pair_fails_over_with_its_state_on_real_nfs(lab):
    filer = lab.vm("filer")
    primary, backup = (lab.vm(f"hpc-controller-{n}", "controller") for n in (0, 1))
    compute = lab.vm("hpc-cpu-0", "compute")
    shares = {
        "network_storage": [
            nfs(filer.address, "/srv/home", "/home", mount_options="_netdev,hard,intr")
        ]
    }
    controller = {
        "hosts": [{"name": node.name, "address": node.address} for node in (primary, backup)],
        "network_storage": [nfs(filer.address, "/srv/state", "/var/spool/slurm", timeout=900)],
        "cloudsql": {"secret": "database"},
        "enable_accounting": True,
        "slurm_conf": {"SlurmctldTimeout": 30, "MessageTimeout": 20},
    }
    lab.admin.publish(small_cluster(controller, **shares))
    lab.provide_database("database")
    filer.boot().wait_for("true")
    filer.run(
        "mkdir /srv/{home,state}; echo '/srv *(rw,no_root_squash,no_subtree_check)' >/etc/exports;"
        " systemctl start nfs-server"
    )
    for node in lab.launch(primary, backup, compute):
        node.settled()
    job = start_job(backup)
    await_saved_queue(primary)
    primary.kill()
    backup.wait_for(f"squeue -j {job}")
    finish_job(backup, job)
    assert srun(backup, "hostname") == "hpc-cpu-0"
