"""The agent that ships, on other systems' C library and sources of users."""

import pytest
from lab.admin import CHANNEL, PROGRAMS
from lab.image import old_glibc, os_login_module
from lab.machine import host
from spec import data

SSSD = """
[sssd]
services = nss
domains = site
[domain/site]
id_provider = proxy
proxy_lib_name = extrausers
auth_provider = none
"""


def test_the_agent_works_on_glibc_2_28_with_modules_in_nsswitch(lab):
    glibc = old_glibc()
    if not glibc:
        pytest.skip("needs micromamba, which installs glibc 2.28")
    lab.admin.publish(runners=[data("/owned", "content", owner="ann")])
    node = lab.container("rocky", **{"slurmboot-bundle": CHANNEL})
    root = node.root / "old"
    host("cp", "-a", glibc, root)
    node.put("/old/agent", PROGRAMS / "agent", 0o755)
    modules = "compat sss oslogin files"
    node.put("/old/etc/nsswitch.conf", f"passwd: {modules}\nhosts: myhostname files\n")
    node.put("/old/etc/passwd", "root:x:0:0::/:/x\nann:x:1234:1234::/:/x\n")
    node.put("/old/etc/hosts", f"{lab.cloud.address} stand-in\n")
    by_name = lab.cloud.host.replace(lab.cloud.address, "stand-in")
    node.start().run("cd /old; mkdir -p proc dev run; for d in proc dev; do mount -R /$d $d; done")
    assert "2.28" in node.out("chroot /old getent --version")
    node.run(f"STORAGE_EMULATOR_HOST={by_name} chroot /old /agent")
    assert node.out("stat -c %u /old/owned") == "1234"


@pytest.mark.parametrize("suite", ["site"])
def test_owners_come_from_a_running_sssd_and_from_os_login(lab):
    lab.admin.publish(
        runners=[
            data("/srv/sssd", "content", owner="ann", group="domain users"),
            data("/srv/os-login", "content", owner="bo_example_com", group="bo_example_com"),
        ]
    )
    node = lab.container("site", **{"slurmboot-bundle": CHANNEL})
    node.put("/usr/local/bin/agent", PROGRAMS / "agent", 0o755)
    sources = "files cache_oslogin sss"
    node.put("/etc/nsswitch.conf", f"passwd: {sources}\ngroup: {sources}\nhosts: files sss\n")
    node.put("/etc/sssd/sssd.conf", SSSD, 0o600)
    node.put("/var/lib/extrausers/passwd", "ann:x:20001:20002::/home/ann:/bin/sh\n")
    node.put("/var/lib/extrausers/group", "domain users:x:20003:\n")
    node.put("/usr/lib/libnss_cache_oslogin.so.2", os_login_module())
    # OS Login's ids do not fit a signed 32-bit number.
    node.put("/etc/oslogin_passwd.cache", "bo_example_com:*:3000000001:3000000001::/:/bin/sh\n")
    node.put("/etc/oslogin_group.cache", "")
    node.boot().run("systemctl start sssd")
    node.agent()
    assert node.out("stat -c %u:%g /srv/sssd") == "20001:20003"
    assert node.out("stat -c %u:%g /srv/os-login") == "3000000001:3000000001"
