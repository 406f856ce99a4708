"""Playbooks, on the real ansible-playbook."""

import pytest

from lab import image
from lab.machine import host

PLAY = "- hosts: all\n  gather_facts: false\n"


def playbook(body, **fields):
    return {"type": "ansible-local", "name": "play", "content": PLAY + body, **fields}


TOUCH = playbook("  tasks:\n    - copy: {dest: /out, content: done}\n")


def test_a_playbook_runs_locally_with_its_roles_templates_and_arguments(admin, node):
    admin.write(
        "site/site.yml", (PLAY + "  roles: [greet]\n").replace("\n", "\r\n").encode("utf-8-sig")
    )
    admin.write("site/roles/greet/tasks/main.yml", "- template: {src: out.j2, dest: /out}\n")
    admin.write(
        "site/templates/out.j2", "{{ word }} {{ inventory_hostname }} {{ ansible_connection }}\n"
    )
    runner = {
        "type": "ansible",
        "source": "site/site.yml",
        "args": """-e '{"word": "two words"}'""",
    }
    assert "site/roles does not travel" in admin.publish(runners=[runner]).stderr
    admin.publish(runners=[{**runner, "with": ["site/roles/", "site/templates"]}])
    node.agent()
    assert node.read("/out") == "two words localhost local\n"


def test_a_failed_task_fails_the_run(admin, node):
    admin.publish(runners=[playbook("  tasks:\n    - fail: {msg: on purpose}\n")])
    node.agent(status=1)
    assert "on purpose" in node.steps()["play"]["output"]


@pytest.fixture
def without_ansible(node):
    node.run("dpkg --remove ansible-core; rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*")
    return node


def test_missing_ansible_is_named(admin, without_ansible):
    admin.publish(runners=[TOUCH], install_ansible=False)
    assert "install_ansible is false" in without_ansible.agent(status=1).stderr
    admin.publish(runners=[TOUCH])
    assert (
        "ansible-playbook is not on this node, and installing"
        in without_ansible.agent(status=1).stderr
    )


def test_ansible_is_installed_once_the_package_lock_is_free(admin, without_ansible):
    node = without_ansible
    host("cp", "-r", image.ansible_repository(), node.root / "repository")
    node.put("/etc/apt/sources.list", "deb [trusted=yes] file:/repository ./\n")
    hold = (
        "import fcntl, time; f = open('/var/lib/dpkg/lock-frontend', 'w'); fcntl.lockf(f,"
        " fcntl.LOCK_EX); print(flush=True); time.sleep(600)"
    )
    holder = node.spawn(f'exec python3 -c "{hold}"')
    holder.stdout.readline()
    admin.publish(runners=[TOUCH])
    agent = node.spawn("agent >/log 2>&1")
    node.wait_for_step("play", "(python3), which holds /var/lib/dpkg/lock-frontend")
    node.run("pkill -x python3")  # fails unless the agent has left the holder alone
    assert agent.wait(600) == 0, node.read("/log")
    assert node.read("/out") == "done"
