"""What `./run package` left in build/dist, installed away from the checkout."""

import subprocess
from pathlib import Path

import pytest
from lab import admin as admin_module
from lab.admin import CHANNEL, PROJECT
from lab.demo import EXAMPLE, demo
from lab.machine import host
from spec import counted, data, runs

DIST = PROJECT / "build/dist"

# The commands that install and remove each kind of package.
KINDS = {
    "deb": ("dpkg --install /p.deb", "dpkg --purge slurmboot"),
    "rpm": ("rpm --install /p.rpm", "rpm --erase slurmboot"),
    "tar.gz": ("tar -C /opt -xf /p.tar.gz", "rm -r /opt/slurmboot"),
}


def only(pattern):
    (found,) = DIST.glob(pattern)
    return found


@pytest.fixture
def kind():
    return "deb"


@pytest.fixture
def installed(lab, monkeypatch, kind):
    """The admin uses the programs of a package, which a node's own tools have installed."""
    workstation = lab.container("workstation").start()
    workstation.put(f"/p.{kind}", only(f"*.{kind}"))
    workstation.run(KINDS[kind][0])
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


@pytest.mark.parametrize("suite", ["site"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_installed_package_boots_the_demo_cluster(lab, installed, kind):
    assert installed.out("find /opt/slurmboot ! -type l '(' ! -user 0 -o -perm /022 ')'") == ""
    assert demo(lab, EXAMPLE).count("Hello from the shared /home") == 2
    installed.run(KINDS[kind][1])
    assert installed.out("find / -xdev -name 'slurmboot*'") == ""


def test_the_package_puts_its_commands_on_the_path_and_completes_them(installed):
    assert installed.out("slurmboot-bundle --version").startswith("slurmboot ")
    complete = (
        ". /usr/share/bash-completion/completions/slurmboot-bundle; COMP_WORDS=(b {});"
        " COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _slurmboot slurmboot-bundle;"
        " echo ${{COMPREPLY[@]}}"
    )
    assert installed.out(complete.format("pro")) == "promote"
    assert installed.out(complete.format("status --w")) == "--wait"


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
