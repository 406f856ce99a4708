"""bundle, as an admin uses it."""

import json
import os
import subprocess
import tarfile

import pytest

from lab.admin import PROJECT
from spec import counted, data, nfs, shell, small_cluster

PLAYBOOK = "- hosts: localhost\n  tasks: []\n"


def inspect(admin, name="startup.bundle"):
    return json.loads(admin.bundle("inspect", name, "--json").stdout)


def test_runner_options_keep_their_order_and_scope(admin):
    for name, text in {"x.sh": "true", "y.yml": PLAYBOOK, "motd": "hi"}.items():
        admin.write(name, text)
    admin.bundle(
        *"--file motd:/etc/motd --shell x.sh --timeout 5 --ansible y.yml --run once".split(),
        *["--mount", "10.0.0.2:/share:/home", "--for", "nodeset:gpu", "--shell", "x.sh"],
        *["--args", "--level 'two words'"],
    )
    cluster = inspect(admin)["cluster"]
    assert [(r["name"], r["timeout"], r["run"]) for r in cluster["all"]["runners"]] == [
        ("/etc/motd", None, None),
        ("x.sh", 5, None),
        ("y.yml", None, "once"),
    ]
    assert cluster["all"]["network_storage"][0]["local_mount"] == "/home"
    (runner,) = cluster["nodesets"][0]["scope"]["runners"]
    assert (runner["name"], runner["args"]) == ("nodeset:gpu/x.sh", ["--level", "two words"])
    assert "10.0.0.2:/share on /home" in admin.bundle("inspect", "startup.bundle").stdout


def test_the_same_inputs_give_the_same_plain_tar(admin):
    noise = os.urandom(9 << 20)
    for copy, mode in (("one", 0o644), ("two", 0o664)):
        for name in sorted(["a", "b/c", "d"], reverse=copy == "two"):
            admin.write(f"{copy}/tree/{name}", noise if name == "d" else name, mode)
        os.utime(
            admin.write(f"{copy}/cluster.yaml", {"runners": [data("/x", source="tree")]}), (1, 1)
        )
        admin.bundle("--cluster", f"{copy}/cluster.yaml", "-o", f"{copy}.bundle")
    assert (admin.directory / "one.bundle").read_bytes() == (
        admin.directory / "two.bundle"
    ).read_bytes()

    listed = subprocess.run(
        ["tar", "xvf", "one.bundle"], cwd=admin.directory, capture_output=True, text=True
    )
    assert (listed.returncode, listed.stderr) == (0, "")
    assert listed.stdout.split()[0] == "manifest.json" and listed.stdout.count("chunks/") == 5
    digest = subprocess.check_output(["sha256sum", "manifest.json"], cwd=admin.directory, text=True)
    assert digest.split()[0] == inspect(admin, "one.bundle")["digest"]
    assert tarfile.is_tarfile(admin.directory / "one.bundle")


def test_a_directory_does_not_pack_the_bundle_that_lies_in_it(admin):
    admin.write("a", "a")
    digests = {
        json.loads(admin.bundle("--file", ".:/x", "--json").stdout)["digest"] for _ in range(2)
    }
    assert len(digests) == 1


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("", "nothing to bundle"),
        ("--shell absent.sh", "cannot read absent.sh: No such file"),
        ("--cluster absent.yaml", "cannot open absent.yaml"),
        ("--args x --shell ok.sh", "the runner just before it"),
        ("--shell ok.sh --run evry_boot", "did you mean every_boot?"),
        ("--shell ok.sh --timeout 5m", "not a number of seconds"),
        ("--shell ok.sh --for compute", "no runner follows"),
        ("--file ok.sh", "not SOURCE:DEST"),
        ("--file ok.sh:/etc/../x", "plain path"),
        ("--mount server:/only", "not SERVER:/REMOTE:/LOCAL"),
        (
            "--cluster gpu.yaml --for nodeset:gpuu --shell ok.sh",
            "no nodeset gpuu; did you mean gpu?",
        ),
        ("--shell broken.sh", "broken.sh:3: syntax error"),
        ("--ansible broken.yml", "broken.yml:3: not valid YAML"),
        ("--ansible ok.sh", "must be a list of plays"),
        ("--shell ok.sh -o ok.sh", "is an input and an output"),
        ("--cluster gpu.yaml -o gpu.yaml", "will not replace gpu.yaml"),
        ("--shell ok.sh --upload s3://x", "not a Cloud Storage address"),
        ("--shell ok.sh --frobnicate", "--frobnicate"),
        ("inspect absent.bundle", "no bundle file"),
        ("inspect gs://bucket/absent", "gs://bucket/absent/current does not exist"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(admin, arguments, message):
    admin.write("ok.sh", "true\n")
    admin.write("broken.sh", "#!/bin/bash\ntrue\nfi\n")
    admin.write("broken.yml", "- hosts: all\n  tasks: []\n bad: [\n")
    admin.write("gpu.yaml", {"nodesets": [{"name": "gpu"}]})
    admin.write("startup.bundle", "the last good one")
    before = {path: path.read_bytes() for path in admin.directory.iterdir()}
    assert message in admin.bundle(*arguments.split(), status=2).stderr
    assert {path: path.read_bytes() for path in admin.directory.iterdir()} == before


@pytest.mark.parametrize(
    "arguments",
    [
        "--shell ok.sh --cluster",
        "--shell ok.sh --blueprint",
        "--shell ok.sh --sign",
        "--shell ok.sh --upload",
        "check --shell ok.sh --cluster",
        "rollback gs://bucket/hpc --to",
    ],
)
def test_an_unset_shell_variable_does_not_select_a_default(admin, arguments):
    admin.write("ok.sh", "true\n")
    option = arguments.split()[-1]
    assert f"{option} is empty" in admin.bundle(*arguments.split(), "", status=2).stderr


def test_check_reports_every_mistake_at_once_and_writes_nothing(admin):
    admin.write(
        "c.yaml",
        """\
        runers: []
        compute_startup_script:
          - {type: shell, source: absent.sh}
        partitions:
          - {partition_name: p, partition_nodeset: [none]}
        """,
    )
    report = json.loads(admin.bundle("check", "--cluster", "c.yaml", "--json", status=2).stdout)
    assert sorted((e["file"], e["line"]) for e in report["errors"]) == [
        ("c.yaml", n) for n in (1, 3, 5)
    ]
    admin.write("c.yaml", small_cluster())
    assert "ok" in admin.bundle("check", "--cluster", "c.yaml").stdout
    assert os.listdir(admin.directory) == ["c.yaml"]


def test_timeouts_that_outlast_resume_timeout_are_a_warning(admin):
    runners = [counted("a", timeout=200), counted("b", timeout=200), counted("c")]
    admin.write("c.yaml", small_cluster(compute_startup_script=runners))
    assert "add up to 400 s" in admin.bundle("check", "--cluster", "c.yaml").stderr


def test_a_pair_without_addresses_is_a_warning(admin):
    state = nfs("filer", "/state", "/var/spool/slurm")
    pair = {"hosts": ["a", "b"], "network_storage": [state], "cloudsql": {"secret": "s"}}
    admin.write("c.yaml", {"controller": pair})
    assert "only within its zone" in admin.bundle("check", "--cluster", "c.yaml").stderr


def test_a_password_is_refused_and_not_repeated(admin):
    for controller in (
        {"cloudsql": {"password": "hunter2"}},
        {"cloudsql": {"pasword": "hunter2"}},
        {"slurm_conf": {"AccountingStoragePass": "hunter2"}},
        {"hosts": "hunter2!"},
    ):
        admin.write("c.yaml", small_cluster(controller))
        assert "hunter2" not in admin.bundle("--cluster", "c.yaml", "--json", status=2).output


def test_a_tree_past_the_limit_is_refused(admin):
    with open(admin.write("huge", ""), "w") as file:
        file.truncate(101 << 30)
    assert (
        "at most 100000 files and 100.0 GiB" in admin.bundle("--file", "huge:/x", status=2).stderr
    )


def test_diff_says_which_nodes_a_change_touches(admin):
    def build(name, level, **keys):
        nodesets = [
            {"name": "cpu"},
            {"name": "gpu", "startup_script": [shell("tune", f"level={level}\n")]},
        ]
        admin.write("c.yaml", {"runners": [counted("same")], "nodesets": nodesets, **keys})
        admin.bundle("--cluster", "c.yaml", "-o", name)

    build("a.bundle", 1)
    build("b.bundle", 2, login={"network_storage": [nfs("s", "/x", "/x")]})
    changes = json.loads(admin.bundle("diff", "a.bundle", "b.bundle", "--json").stdout)["changes"]
    assert [(c["change"], c["subject"], c["nodes"]) for c in changes] == [
        ("added", "mount /x", ["login"]),
        ("changed", "runner tune", ["nodeset:gpu"]),
    ]
    assert "-level=1\n    +level=2" in admin.bundle("diff", "a.bundle", "b.bundle").stdout
    assert admin.bundle("diff", "a.bundle", "a.bundle").stdout == "no node is affected\n"


@pytest.mark.parametrize(
    "example", sorted(PROJECT.glob("examples/*/cluster.yaml")), ids=lambda path: path.parent.name
)
def test_every_example_bundles_without_a_warning(admin, example):
    assert admin.bundle("--cluster", example).stderr == ""


def test_help_has_examples(admin):
    assert "bundle --cluster cluster.yaml --upload" in admin.bundle("--help").stdout
