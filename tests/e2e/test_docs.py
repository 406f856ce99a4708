"""The manual's commands and examples work, and its links lead somewhere."""

import re
import shutil
import subprocess

import pytest
from lab.admin import PROGRAMS, PROJECT

PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted(PROJECT.glob("docs/*.md"))]
PLAYBOOK = "- hosts: localhost\n"
FILES = {"y.yml": PLAYBOOK, "site.yml": PLAYBOOK}
FILES.update(dict.fromkeys("x.sh tune.sh driver.sh motd conf/a roles/a templates/a".split(), ":"))


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def admin(admin):
    """With the files that the manual speaks of."""
    for name, content in FILES.items():
        admin.write(name, content)
    shutil.copytree(PROJECT / "examples", admin.directory / "examples")
    blueprint = (PROJECT / "examples/blueprint/blueprint.yaml").read_text()
    admin.write("hpc.yaml", blueprint)
    address = '{"network_storage_home": {"value": {"server_ip": "10.0.0.2"}}}'
    admin.write("outputs.json", address)
    return admin


@pages_with("yaml")
def test_the_cluster_files_pass_the_check(admin, page):
    for text in blocks(page, "yaml"):
        admin.write("example.yaml", text)
        admin.bundle("check", "--cluster", "example.yaml")


def test_the_commands_run(lab, admin):
    """Those of bundle and agent, page by page. A rollout needs a cluster, and has its own tests."""
    node = lab.sandbox("hpc-gpu-3")
    environment = {**admin.environment, "PATH": f"{PROGRAMS}:{admin.environment['PATH']}"}
    commands = [
        re.sub(r"^(sudo |build/bin/)", "", line).replace("my-bucket", "bucket")
        for page in PAGES
        for block in blocks(page, "sh")
        for line in block.split("\n")
        if re.match(r"(sudo |build/bin/)?(bundle|agent|openssl) ", line + " ")
        and not re.search(r"terraform|--rollout|--wait", line)
    ]
    assert len(commands) > 15
    for command in commands:
        shutil.copy(PROJECT / "examples/gpu/cluster.yaml", admin.directory)
        if "--sign" in command:
            command = command.replace("bucket/hpc", "bucket/signed")
        if not command.startswith("agent"):
            run = {"cwd": admin.directory, "env": environment, "capture_output": True}
            done = subprocess.run(["bash", "-c", command], **run)
            assert done.returncode == 0, (command, done.stderr)
            continue
        admin.bundle("--cluster", "examples/demo/cluster.yaml")
        node.put("/startup.bundle", admin.directory / "startup.bundle")
        # This node has no Slurm to set up.
        admin.publish(runners="true")
        node.run(f"cd /; {command}")


def test_every_option_is_in_the_page_on_commands(admin, node):
    manual = (PROJECT / "docs/commands.md").read_text()
    helps = [node.agent("--help").stdout, admin.bundle("--help").stdout]
    subcommands = re.findall(r"^  ([a-z]+)  ", helps[1], re.M)
    helps += [admin.bundle(name, "--help").stdout for name in subcommands]
    options = set(re.findall(r"^  (--[a-z-]+)", "\n".join(helps), re.M))
    assert {"--rollout", "--since"} <= options
    assert [name for name in (*options, *subcommands) if name not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in titles]
