"""Nodes that share the host's kernel: an overlay on a node image, in namespaces of their own."""

import itertools
import os
import signal
import subprocess
import time
from pathlib import Path

from . import image
from .machine import NODE_FILES, Machine, Result, add_startup_script_runner, host, put, wait_until

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"

# No init: a shell that only reaps.
BARE = """
cd "$1"; hostname "$2"
mount --make-rslave /
mount --rbind . .; cd "$1"
mount -t proc proc proc; mount -t tmpfs -o mode=755 run run; mount -t tmpfs -o mode=755 dev dev
for device in null zero urandom random; do cp -a /dev/$device dev/; done
mkdir -m 1777 dev/shm; ln -s /proc/self/fd dev/fd; ln -s fd/0 dev/stdin; ln -s fd/2 dev/stderr
mount --rbind "$3" lab
pivot_root . mnt; umount -l /mnt
exec bash -c 'touch /run/up; while :; do sleep infinity & wait; done'
"""

# systemd, on a private view of its own cgroup. Status 133 is a reboot.
BOOTED = """
mount --make-rslave /
mount -t tmpfs none /sys/fs/cgroup; mount -t cgroup2 none /sys/fs/cgroup
mkdir -p /run/systemd; mount -t tmpfs none /run/systemd
root=$1 name=$2 shared=$3; shift 3
while :; do
  systemd-nspawn --quiet --boot -D "$root" -M "$name" --register=no --keep-unit \
    --console=read-only --resolv-conf=off --timezone=off --link-journal=no \
    --bind="$shared:/lab" "$@" && exit
  [ $? = 133 ] || exit
done
"""


class Container(Machine):
    _boots = itertools.count()

    def __init__(self, lab, name, address, instance, suite):
        self.lab, self.name, self.address, self.instance = lab, name, address, instance
        self.root = lab.shared / "roots" / name
        self.process = None
        self.has_systemd = False
        self._init = None
        self._nspawn_options = []
        layers = lab.directory / name
        for directory in (layers / "upper", layers / "work", self.root):
            directory.mkdir(parents=True)
        lower = image.root_tree(suite)
        options = f"lowerdir={lower},upperdir={layers}/upper,workdir={layers}/work"
        host("mount", "-t", "overlay", "-o", options, "overlay", self.root)
        self._furnish(suite)

    def _furnish(self, suite):
        (self.root / "lab").mkdir()
        (self.root / "etc/hosts").unlink(missing_ok=True)
        (self.root / "etc/hosts").symlink_to("/lab/hosts")
        self.put("/etc/hostname", self.name + "\n")
        # There is no DNS here to say that a name does not exist.
        self.put(
            "/etc/nsswitch.conf", "passwd: files systemd\ngroup: files systemd\nhosts: files\n"
        )
        for helper in ("mount.nfs", "exportfs"):
            self.put(f"/usr/sbin/{helper}", NODE_FILES / helper, 0o755)
        self.put(
            "/etc/systemd/system/nfs-server.service",
            "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/true\n",
        )
        endpoints = " ".join(f"{key}={value}" for key, value in self.lab.cloud.endpoints.items())
        self.put(
            "/etc/systemd/system.conf.d/lab.conf", f"[Manager]\nDefaultEnvironment={endpoints}\n"
        )
        add_startup_script_runner(self.root)
        if suite == "trixie":
            # slurmdbd fails with MySQL error 5027 on trixie's MariaDB client library.
            library = image.root_tree("bookworm") / "usr/lib/x86_64-linux-gnu/libmariadb.so.3"
            self.put("/opt/mariadb/libmariadb.so.3", library)
            self.put("/etc/default/slurmdbd", "LD_LIBRARY_PATH=/opt/mariadb\n")

    def put(self, path, content, mode=0o644):
        """Writes to the node's disk, whether or not it is up."""
        put(self.root, path, content, mode)

    def start(self):
        """Brings the node up without systemd, in milliseconds."""
        self._launch([], ["--uts", "--ipc"], BARE)
        wait_until(
            lambda: self._init_pid() and Path(f"/proc/{self._init}/root/run/up").exists(),
            20,
            self._log,
        )
        return self

    def boot(self, *nspawn_options, wait=True):
        """Boots systemd, which runs the startup script. Does not wait for that."""
        self.has_systemd = True
        self._nspawn_options = list(nspawn_options) or self._nspawn_options
        name = f"{self.lab.directory.name}-{next(self._boots)}"
        cgroups = [Path(parent) / name for parent in os.environ["LAB_CGROUPS"].split()]
        for cgroup in cgroups:
            cgroup.mkdir(parents=True)
        enter = "".join(f"echo $$ >{cgroup}/cgroup.procs; " for cgroup in cgroups)
        # Slurm tells by a node's uptime whether it has booted since it was asked to.
        uptime = int(time.clock_gettime(time.CLOCK_MONOTONIC))
        clocks = ["--time", f"--boottime=-{uptime}", f"--monotonic=-{uptime}"]
        namespaces = ["--cgroup", "--mount-proc", *clocks]
        self._launch(["sh", "-ec", enter + 'exec "$@"', "-"], namespaces, BOOTED)
        if wait:
            self.wait_for("test -S /run/systemd/private")
        return self

    def _launch(self, prefix, namespaces, script):
        self.lab.set_link(self, "up")
        with open(self.lab.directory / self.name / "log", "w") as log:
            self.process = subprocess.Popen(
                [*prefix, "nsenter", f"--net=/run/netns/{self.lab.link_of(self)}"]
                + ["unshare", "--mount", "--propagation=slave", "--pid", "--fork", *namespaces]
                + ["sh", "-ec", script, "-", self.root, self.name, self.lab.shared]
                + self._nspawn_options,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _log(self):
        return (self.lab.directory / self.name / "log").read_text()

    def _init_pid(self):
        """The node's process 1: below unshare and, with systemd, a shell and systemd-nspawn."""
        pid = self.process and self.process.pid
        try:
            for _ in range(3 if self.has_systemd else 1):
                pid = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[-1]
            is_up = Path(f"/proc/{pid}/comm").read_text() in ("systemd\n", "bash\n")
        except (OSError, IndexError):
            is_up = False
        self._init = pid if is_up else None
        return self._init

    def kill(self):
        """A power cut, as far as processes and the network can tell."""
        if not self.process:
            return
        self.lab.set_link(self, "down")
        (self.root / "var/lib/nfs/lab-exports").unlink(missing_ok=True)
        if self.process.poll() is None:
            children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")
            for child in wait_until(children.read_text, 20).split():
                os.kill(int(child), signal.SIGKILL)
        self.process.wait()
        self.process = None

    def reboot(self):
        self.kill()
        return self.boot() if self.has_systemd else self.start()

    def argv(self, script):
        environment = {"PATH": PATH, **self.lab.cloud.endpoints}
        return (
            ["nsenter", "--target", self._init_pid() or "0", "--all", "--root", "--wd", "env", "-i"]
            + [f"{key}={value}" for key, value in environment.items()]
            + ["bash", "-c", script]
        )

    def spawn(self, script):
        """Starts a command without waiting; its output is on the process's stdout."""
        return subprocess.Popen(
            self.argv(script),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def _run(self, script, timeout):
        argv = self.argv(script)
        if not self._init:
            return Result(255, "", "the node is down\n" + self._log())
        deadline = time.monotonic() + timeout
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(argv, errors="replace", **pipes) as process:
            while time.monotonic() < deadline:
                try:
                    stdout, stderr = process.communicate(timeout=1)
                    return Result(process.returncode, stdout, stderr)
                except subprocess.TimeoutExpired:
                    # A shutdown stops the node's processes for a moment. nsenter then stops too,
                    # and nothing in the node can wake it.
                    process.send_signal(signal.SIGCONT)
            process.kill()
        raise subprocess.TimeoutExpired(script, timeout)
