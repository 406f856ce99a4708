"""The Terraform examples, as far as they can be tried without a cloud."""

import json
import shutil
import subprocess

import pytest
from lab.admin import PROJECT
from lab.image import opentofu


@pytest.fixture
def tofu(admin):
    prefix = opentofu()
    if not prefix:
        pytest.skip("needs micromamba, which installs OpenTofu and its providers")
    shutil.copytree(PROJECT / "examples/terraform", admin.directory / "terraform")
    mirror = admin.directory / "providers"
    for program in prefix.glob("**/terraform-provider-*_v*"):
        name, version = program.name.removeprefix("terraform-provider-").split("_v")
        place = mirror / f"registry.opentofu.org/hashicorp/{name}/{version.split('_')[0]}"
        shutil.copytree(program.parent, place / "linux_amd64", dirs_exist_ok=True)

    def run(folder, *arguments, text=""):
        argv = [prefix / "bin/tofu", f"-chdir={admin.directory}/terraform/{folder}", *arguments]
        done = subprocess.run(argv, input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("cluster", "init", f"-plugin-dir={mirror}")
    return run


def test_they_are_valid_and_their_cluster_files_pass_the_check(admin, tofu):
    tofu("cluster", "validate")
    tofu("", "fmt", "-check", "-diff", "-recursive")
    for hosts, shares in ((["a"], {}), (["a", "b"], {"home": "10.0.0.2", "state": "10.0.0.3"})):
        values = {
            "name": "hpc",
            "zone": "us-central1-a",
            "controllers": {host: {"address": "10.0.0.9"} for host in hosts},
            "nodesets": {"cpu": {"count": 2}, "gpu": {"count": 1}},
            "shares": shares,
        }
        call = f'jsonencode(templatefile("cluster/cluster.yaml.tftpl", {json.dumps(values)}))'
        admin.write("c.yaml", json.loads(json.loads(tofu("", "console", text=call))).encode())
        assert "nodesets 2" in admin.bundle("check", "--cluster", "c.yaml").stdout
