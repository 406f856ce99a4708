"""The local_ssd_filesystem runner, on real disks and a real RAID."""

LINKS = "mkdir -p /dev/disk/by-id; " + "".join(
    f"ln -sf /dev/{disk} /dev/disk/by-id/google-local-nvme-ssd-{number}; "
    for number, disk in enumerate(["vdb", "vdc"])
)


def test_blank_disks_are_striped_and_data_is_never_formatted(lab):
    ssds = {"type": "local_ssd_filesystem", "mountpoint": "/mnt/ssd", "permissions": 1777}
    lab.admin.publish(runners=[ssds])
    node = lab.launch(lab.vm("vm", spare_disks=2)).settled()
    node.run(LINKS + "echo precious | dd of=/dev/vdc bs=1M seek=3 conv=fsync")
    assert "ssd-1 holds data" in node.agent("--reapply", 1).output
    node.run("grep -qa precious /dev/vdc && ! blkid -p /dev/vdb")

    node.run("dd if=/dev/zero of=/dev/vdc bs=1M count=4 conv=fsync; agent; echo kept >/mnt/ssd/f")
    assert node.out(
        "stat -c %a /mnt/ssd; lsblk -no TYPE $(findmnt -no SOURCE /mnt/ssd)"
    ).split() == ["1777", "raid0"]
    node.run("umount /mnt/ssd && mdadm --stop --scan && agent --reapply")
    assert node.read("/mnt/ssd/f") == "kept\n"
