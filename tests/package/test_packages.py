"""What `./run package` left in build/dist, installed away from the checkout."""

import subprocess
from pathlib import Path

import pytest
from lab import admin as admin_module
from lab.admin import CHANNEL, PROJECT
from lab.demo import EXAMPLE, demo
from lab.image import old_glibc
from lab.machine import host
from spec import counted, data, runs

DIST = PROJECT / "build/dist"


def only(pattern):
    (found,) = DIST.glob(pattern)
    return found


@pytest.fixture
def installed(lab, monkeypatch):
    """The admin uses the programs of the .deb, which a node's own dpkg has installed."""
    workstation = lab.container("workstation").start()
    workstation.put("/p.deb", only("*.deb"))
    workstation.run("dpkg --install /p.deb")
    monkeypatch.setattr(admin_module, "PROGRAMS", workstation.root / "opt/slurmboot/bin")
    return workstation


def test_the_three_hold_the_same_files_and_match_their_checksums(tmp_path):
    subprocess.run(["sha256sum", "--check", "--strict", "SHA256SUMS"], cwd=DIST, check=True)
    unpack = {
        "deb": f"dpkg-deb -x {only('*.deb')} .",
        "rpm": f"rpm2archive -n - <{only('*.rpm')} | tar x",
        "tar": f"mkdir opt && tar -C opt -xf {only('*.tar.gz')}",
    }
    for kind, command in unpack.items():
        (tmp_path / kind).mkdir()
        subprocess.run(command, shell=True, cwd=tmp_path / kind, check=True)
    host("diff", "-r", "--no-dereference", tmp_path / "deb", tmp_path / "rpm")
    host("diff", "-r", "--no-dereference", tmp_path / "deb/opt", tmp_path / "tar/opt")
    home = tmp_path / "tar/opt/slurmboot"
    assert "OpenSSL" in (home / "share/licences/libssl").read_text()
    manual = host("zcat", home / "share/man/slurmboot-agent.1.gz")
    assert "rollout" in manual and ".SH NAME\nslurmboot-agent " in manual
    assert all(agent.stat().st_size <= 10_000_000 for agent in home.glob("bin/agent-*"))


def test_the_installed_package_boots_the_demo_cluster(lab, installed):
    assert installed.out("slurmboot-bundle --version").startswith("slurmboot ")
    complete = (
        ". /usr/share/bash-completion/completions/slurmboot-bundle; COMP_WORDS=(b {});"
        " COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _slurmboot slurmboot-bundle;"
        " echo ${{COMPREPLY[@]}}"
    )
    assert installed.out(complete.format("pro")) == "promote"
    assert installed.out(complete.format("status --w")) == "--wait"
    assert demo(lab, EXAMPLE).count("Hello from the shared /home") == 2


def test_an_image_with_the_package_needs_no_startup_script(lab, installed):
    lab.admin.publish(runners=[counted("baked")])
    installed.instance.attributes["slurmboot-bundle"] = CHANNEL
    installed.run("systemctl enable slurmboot-image")
    installed.kill()
    installed.boot().run("slurmboot-agent --status --wait")
    assert runs(installed) == ["baked"]


def test_an_arm_node_gets_and_runs_the_arm_agent(lab, installed):
    lab.admin.publish(runners=[data("/srv/file", "content"), counted("on-arm")])
    node = lab.container("arm")
    node.put("/qemu", Path("/usr/bin/qemu-aarch64-static"), 0o755)
    node.put("/usr/local/bin/uname", "#!/bin/sh\necho aarch64\n", 0o755)
    node.put("/startup", lab.admin.startup_script.replace('exec "$agent"', 'exec /qemu "$agent"'))
    assert "handing over" not in node.start().run("sh /startup").output
    assert runs(node) == ["on-arm"] and node.read("/srv/file") == "content"


def test_the_agent_works_on_glibc_2_28_with_modules_in_nsswitch(lab, installed):
    glibc = old_glibc()
    if not glibc:
        pytest.skip("needs micromamba, which installs glibc 2.28")
    lab.admin.publish(runners=[data("/owned", "content", owner="ann")])
    node = lab.container("rocky", **{"slurmboot-bundle": CHANNEL})
    root = node.root / "old"
    host("cp", "-a", glibc, root)
    node.put("/old/agent", admin_module.PROGRAMS / "agent", 0o755)
    modules = "compat sss oslogin files"
    node.put("/old/etc/nsswitch.conf", f"passwd: {modules}\nhosts: myhostname files\n")
    node.put("/old/etc/passwd", "root:x:0:0::/:/x\nann:x:1234:1234::/:/x\n")
    node.put("/old/etc/hosts", f"{lab.cloud.address} stand-in\n")
    by_name = lab.cloud.host.replace(lab.cloud.address, "stand-in")
    node.start().run("cd /old; mkdir -p proc dev run; for d in proc dev; do mount -R /$d $d; done")
    assert "2.28" in node.out("chroot /old getent --version")
    node.run(f"STORAGE_EMULATOR_HOST={by_name} chroot /old /agent")
    assert node.out("stat -c %u /old/owned") == "1234"
