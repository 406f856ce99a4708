"""Nodes with a kernel and a disk of their own, under QEMU's software emulation: real NFS, real
cgroups, and power cuts that lose the page cache."""

import base64
import socket
import subprocess
import tempfile
from pathlib import Path

from . import image
from .machine import NODE_FILES, Machine, Result, add_startup_script_runner, add_unit, host, put

# Shorter than the defaults of 90 s, which a test of a restarted server would have to sit out.
NFS_SETTINGS = "[nfsd]\ngrace-time=10\nlease-time=10\n"


def disk_image():
    tree = image.root_tree()

    def build(directory):
        with tempfile.TemporaryDirectory() as scratch:
            root, upper, work = (Path(scratch) / name for name in ("root", "upper", "work"))
            for part in (root, upper, work):
                part.mkdir()
            options = f"lowerdir={tree},upperdir={upper},workdir={work}"
            host("mount", "-t", "overlay", "-o", options, "overlay", root)
            try:
                add_startup_script_runner(root)
                add_unit(root, "lab-network.service", "multi-user.target", "network-online.target")
                add_unit(root, "lab-shell.socket", "sockets.target")
                add_unit(root, "lab-shell@.service")
                put(root, "/etc/nfs.conf.d/lab.conf", NFS_SETTINGS)
                host("mke2fs", "-q", "-t", "ext4", "-d", root, directory / "disk", "4G")
            finally:
                host("umount", root)

    files = sorted((file.name, file.read_text()) for file in NODE_FILES.iterdir())
    return image.cached("disk", (str(tree), files, NFS_SETTINGS), build) / "disk"


class VirtualMachine(Machine):
    patience = 600
    longest_pause = 2  # each probe costs an emulated guest a good part of a second

    def __init__(self, lab, name, address, instance, spare_disks):
        self.lab, self.name, self.address, self.instance = lab, name, address, instance
        self.directory = lab.directory / name
        self.directory.mkdir()
        self.process = None
        self.disks = [self.directory / "disk.qcow2"]
        create = ["qemu-img", "create", "-q", "-f", "qcow2"]
        host(*create, "-F", "raw", "-b", disk_image(), self.disks[0])
        for number in range(spare_disks):
            self.disks.append(self.directory / f"spare{number}.qcow2")
            host(*create, self.disks[-1], "256M")

    def boot(self):
        """Does not wait. Spare disks are /dev/vdb onwards."""
        boot = image.root_tree() / "boot"
        variables = {
            "LAB_NAME": self.name,
            "LAB_ADDRESS": self.address,
            "LAB_HOSTS": ",".join(f"{node.address}={node.name}" for node in self.lab.nodes),
            **self.lab.cloud.endpoints,
        }
        kernel_line = "root=/dev/vda rw quiet console=ttyS0 mitigations=off net.ifnames=0"
        kernel_line += " systemd.default_timeout_start_sec=300"
        kernel_line += "".join(f" systemd.setenv={key}={value}" for key, value in variables.items())
        mac = "52:54:00:00:00:%02x" % int(self.address.split(".")[-1])
        with open(self.directory / "log", "a") as log:
            self.process = subprocess.Popen(
                ["qemu-system-x86_64", "-accel", "tcg", "-m", "1536", "-nodefaults"]
                + ["-display", "none", "-serial", "stdio"]
                + ["-kernel", *boot.glob("vmlinuz-*"), "-initrd", *boot.glob("initrd.img-*")]
                + ["-append", kernel_line, "-device", "virtio-rng-pci"]
                + [word for disk in self.disks for word in ("-drive", f"file={disk},if=virtio")]
                + ["-netdev", f"tap,id=n,ifname={self.lab.link_of(self)},script=no,downscript=no"]
                + ["-device", f"virtio-net-pci,netdev=n,mac={mac},romfile="],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    def kill(self):
        """A power cut: whatever the guest has not written to its disk is lost."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def reboot(self):
        """A clean one; returns once the next boot has begun."""
        boot_id = self.out("cat /proc/sys/kernel/random/boot_id")
        self.run("systemctl reboot", None)
        self.wait_for(f"! grep -q {boot_id} /proc/sys/kernel/random/boot_id")
        return self

    def _run(self, script, timeout):
        encoded = base64.b64encode(script.encode()).decode()
        request = (
            f'bash -c "$(base64 -d <<<{encoded})" </dev/null 2>/run/lab-stderr.$$; '
            'printf "\\0%s\\0" $?; cat /run/lab-stderr.$$; rm /run/lab-stderr.$$; exit\n'
        )
        try:
            with socket.create_connection((self.address, 2323), 3) as shell:
                shell.settimeout(timeout)
                shell.sendall(request.encode())
                reply = shell.makefile("rb").read().decode(errors="replace")
            stdout, status, stderr = reply.rsplit("\0", 2)
        except (OSError, ValueError) as error:
            return Result(255, "", f"{error}\n{(self.directory / 'log').read_text()[-2000:]}")
        return Result(int(status), stdout, stderr)
