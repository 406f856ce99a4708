"""Node images: Debian root trees with real systemd, munge, Slurm, MariaDB, NFS and Ansible."""

import hashlib
import shutil
import subprocess
from pathlib import Path

CACHE = Path("/var/cache/slurmboot-lab")

PACKAGES = """systemd systemd-sysv dbus udev kmod iproute2 procps curl time strace e2fsprogs munge
    slurmd slurmctld slurmdbd slurmrestd slurm-client slurm-wlm-jwt-plugin mariadb-server
    nfs-common nfs-kernel-server ansible-core""".split()
EXTRA_PACKAGES = {
    "bookworm": "linux-image-cloud-amd64 podman crun docker.io mdadm openssh-client".split(),
    "trixie": ["sackd"],
    "bench": ["cloud-init", "ca-certificates"],
    "site": ["rpm", "sssd-proxy", "libnss-sss", "libnss-extrausers"],
}

DISABLED = """munge slurmd slurmctld slurmdbd slurmrestd sackd mariadb nfs-server podman
    podman.socket podman-restart podman-auto-update podman-auto-update.timer docker docker.socket
    containerd""".split()
MASKED = """apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer e2scrub_reap.service
    fstrim.timer console-getty.service getty.target ldconfig.service""".split()


def cached(name, recipe, build):
    """The path of `name` in the cache, made by `build(path)` unless this recipe already made it."""
    path = CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"
    if not path.exists():
        print(f"lab: building {path}", flush=True)
        partial = path.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        build(partial)
        partial.rename(path)
    return path


def release_of(suite):
    return "trixie" if suite == "trixie" else "bookworm"


def root_tree(suite="bookworm"):
    """Debian `suite`: bookworm has Slurm 22.05, trixie 24.11. No Slurm daemon is enabled.

    "bench" is bookworm with the benchmarks' rivals, and "site" with rpm and SSSD.
    """
    packages = PACKAGES + EXTRA_PACKAGES[suite]

    def build(root):
        subprocess.run(
            ["unshare", "--mount", "mmdebstrap", "--quiet", "--mode=root", "--variant=apt"]
            + ["--include=" + ",".join(packages), "--dpkgopt=force-unsafe-io"]
            + [f"--dpkgopt=path-exclude=/usr/share/{part}/*" for part in ("doc", "locale")]
            + [release_of(suite), root],
            check=True,
        )
        for unit in DISABLED:
            subprocess.run(["systemctl", "--root", root, "disable", unit], capture_output=True)
        subprocess.run(["systemctl", "--quiet", "--root", root, "mask", *MASKED], check=True)
        for name in ("machine-id", "resolv.conf", "fstab"):
            (root / "etc" / name).write_text("")

    return cached(suite, (packages, DISABLED, MASKED), build)


def discovery_documents():
    """Google's descriptions of its APIs, from its own client library; None without micromamba."""
    return conda_package("google-api-python-client", "googleapiclient/discovery_cache/documents")


def opentofu():
    return conda_package("opentofu terraform-provider-google terraform-provider-random", "")


def old_glibc():
    """That of Rocky 8, with its getent."""
    return conda_package("sysroot_linux-64=2.28", "x86_64-conda-linux-gnu/sysroot")


def conda_package(name, path):
    """`path` within an installation of conda-forge's package; None without micromamba."""

    def build(directory):
        create = [
            "micromamba",
            "create",
            "--yes",
            "--quiet",
            "--channel",
            "conda-forge",
            "--no-deps",
        ]
        subprocess.run([*create, "--prefix", directory / "prefix", *name.split()], check=True)

    if shutil.which("micromamba"):
        return cached(name.split()[0].split("=")[0], name, build) / "prefix" / path


def debian_packages(names, then):
    """A directory with the packages' files, in which the command `then` has run."""

    def build(directory):
        download = f"apt-get -qq -o APT::Sandbox::User=root download {names}"
        subprocess.run(f"{download} && {then}", shell=True, cwd=directory, check=True)

    return cached(names.split()[0], names, build)


def ansible_repository():
    """An apt repository with Debian's Ansible, for nodes that have no network."""
    return debian_packages("ansible ansible-core", "dpkg-scanpackages . >Packages")


def os_login_module():
    """The one that reads OS Login's cache. The other has the metadata address compiled in."""
    unpacked = debian_packages("google-compute-engine-oslogin", "dpkg-deb -x *.deb .")
    return unpacked / "usr/lib/x86_64-linux-gnu/libnss_cache_oslogin.so.2"
