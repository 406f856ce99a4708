"""`bundle` on Cluster Toolkit blueprints."""

import json

import pytest
import yaml
from lab.admin import PROJECT

EXAMPLE = PROJECT / "examples/blueprint/blueprint.yaml"
ADDRESS = ["--set", "home.network_storage.server_ip=10.0.0.2"]
FOLDERS = {"startup-script": "scripts", "vpc": "network", "slurm-cloudsql-federation": "database"}


def module(id, kind, *use, **settings):
    is_slurm = kind.split("-")[0] in ("nodeset", "partition", "login", "controller")
    source = f"modules/{FOLDERS.get(kind, 'file-system')}/{kind}"
    if is_slurm:
        source = f"github.com/x/y//community/schedmd-slurm-gcp-v6-{kind}?ref=v1&depth=1"
    return {"id": id, "source": source, "use": list(use), "settings": settings}


def check(admin, *modules, options=(), status=None, **variables):
    blueprint = {
        "vars": {"deployment_name": "9 My-Big-Cluster", **variables},
        "deployment_groups": [{"group": "all", "modules": list(modules)}],
    }
    admin.write("b.yaml", yaml.safe_dump(blueprint, sort_keys=False).encode())
    done = admin.bundle("check", "--blueprint", "b.yaml", "--json", *options, status=status)
    return json.loads(done.stdout)


def script_of(admin, content, *others, **keys):
    """The report on a lone startup script with this text."""
    runner = {"type": "data", "destination": "/x", "content": content}
    return check(admin, module("s", "startup-script", runners=[runner]), *others, **keys)


def test_defaults_names_and_what_use_and_variables_fill(admin):
    cluster = check(
        admin,
        module("net", "vpc"),
        module("nfs", "nfs-server", local_mounts=["/home", "/apps"]),
        module("data", "cloud-storage-bucket"),
        module("Big_GPU-nodes-number-1", "nodeset", "net", zone="own-zone1-a"),
        module("tpu", "nodeset-tpu", "net", node_type="v3-8", node_count_dynamic_max=1),
        module("dyn", "nodeset-dynamic"),
        module("a", "partition", "Big_GPU-nodes-number-1", "dyn", partition_name="a"),
        module("b", "partition", "tpu", partition_name="b", partition_conf={"MaxTime": None}),
        module("front_end", "login"),
        module("c", "controller", "net", "nfs", "data", "a", "b", "front_end"),
        options=["--set=data.gcs_bucket_name=b-1", "--var", "zone=us-east1-b"]
        + ["--set", "nfs.network_storage=[{server_ip: n}, {server_ip: n}]"],
        status=0,
        zone=None,
        project_id=None,
    )["cluster"]
    assert (cluster["name"], cluster["login_nodes"]) == ("mybigclust", [{"group_name": "frontend"}])
    assert [(it["remote_mount"], it["local_mount"]) for it in cluster["network_storage"]] == [
        ("/exports/home", "/home"),
        ("/exports/apps", "/apps"),
        ("b-1", "/mnt"),
    ]
    vms, dynamic, tpus = cluster["nodesets"]
    assert vms == {
        "name": "ignodesnumber1",
        "node_count_static": 0,
        "node_count_dynamic_max": 10,
        "instance_template": "mybigclust-compute-ignodesnumber1-*",
        "machine_type": "c2-standard-60",
        "threads_per_core": 1,
        "zone": "own-zone1-a",
        "enable_placement": True,
    }
    assert dynamic == {"name": "dyn", "feature": "dyn"}
    assert tpus["zone"] == "us-east1-b"
    assert tpus["tpu"] == {"node_type": "v3-8", "tf_version": "2.14.0"}
    first, second = cluster["partitions"]
    assert first["enable_job_exclusive"] and not first["default"]
    assert second["partition_conf"] == {"MaxTime": None}
    assert cluster["controller"]["state_disk"] == {"device_name": "mybigclust-controller-save"}


def test_a_pair_keeps_its_state_share_to_itself_and_no_password_is_bundled(admin):
    state = {"server_ip": "s", "remote_mount": "/s", "local_mount": "/var/spool/slurm"}
    database = {"value": {"password": "hunter2", "user": "u"}, "sensitive": True}
    admin.write("out.json", json.dumps({"cloudsql_db": database}))
    modules = [
        module("db", "slurm-cloudsql-federation"),
        module("c", "controller", "db", enable_backup_controller=True, network_storage=[state]),
    ]
    modules[1]["settings"]["static_ips"] = ["10.0.0.8", "10.0.0.9"]
    report = check(admin, *modules, options=["--outputs", "out.json"], status=0)
    controller = report["cluster"]["controller"]
    assert controller["hosts"][1] == {"name": "mybigclust-controller-1", "address": "10.0.0.9"}
    assert controller["cloudsql"] == {"secret": "mybigclust-slurm-secret-cloudsql"}
    assert controller["network_storage"] == [state] and "network_storage" not in report["cluster"]

    leak = script_of(admin, "$(db.cloudsql.password)", modules[0], options=["--outputs=out.json"])
    assert "Cloud SQL password" in leak["errors"][0]["message"]
    assert "hunter2" not in json.dumps([report, leak])


@pytest.mark.parametrize(
    "text, value",
    [
        ("$(vars.map.list[1])-$(vars.number)", "b-7"),
        (r"\$(date) \\$(vars.number) ${HOME}", r"$(date) \7 ${HOME}"),
        ('$(merge(vars.map, {k = "new"})["k"])', "new"),
        ('$(join("+", concat(vars.map.list, flatten([["c"], "d)"]))))', "a+b+c+d)"),
        ('(("${var.number}$${x}\\n"))', "7${x}\n"),
        ("((module.fs.network_storage.local_mount))", "/shared"),
        ('$(vars.number == 7 ? "yes" : cidrhost(1))', "yes"),
    ],
)
def test_expressions(admin, text, value):
    variables = {"map": {"list": ["a", "b"], "k": "old"}, "number": 7, "unused": "$(oops(("}
    report = script_of(admin, text, module("fs", "filestore"), status=0, **variables)
    assert report["cluster"]["runners"][0]["content"] == value


@pytest.mark.parametrize(
    "text, variables, message",
    [
        ("$(cidrhost(1))", {}, "cannot evaluate the function cidrhost"),
        ("echo $(date +%s)", {}, "cannot evaluate $(date +%s)"),
        ("$(t.x)", {}, "there is no module t"),
        ("$(vars.a)", {"a": "$(vars.b)", "b": "$(vars.a)"}, "refers to itself"),
        ("$(" + "[" * 500, {}, "cannot evaluate"),
        ("$(vars.v40)", {f"v{n + 1}": [f"$(vars.v{n})"] * 2 for n in range(40)}, "million values"),
        ("$(vars.v40)", {f"v{n + 1}": f"$(vars.v{n})" * 2 for n in range(40)}, "expanded"),
    ],
    ids=range(7),
)
def test_what_cannot_be_evaluated_is_named_with_its_line(admin, text, variables, message):
    (error,) = script_of(admin, text, status=2, v0="x", **variables)["errors"]
    assert message in error["message"] and (error["line"] or "b.yaml:" in error["message"])


def test_all_that_is_missing_is_listed_at_once_and_can_come_from_terraform(admin):
    runners = [{"type": "shell", "destination": "x.sh", "source": '$(ghpc_stage("x.sh"))'}]
    modules = [
        module("fs", "filestore"),
        module("s", "startup-script", runners=runners + ["$(fs.mount_runner)"]),
        module("n", "nodeset", "s", node_count_dynamic_max="$(vars.size)"),
        module("p", "partition", "n", partition_name="p"),
        module("c", "controller", "p"),
    ]
    report = check(admin, *modules, status=2, size=None, project_id=None)
    assert report["missing"] == ["fs.network_storage.server_ip", "vars.size", "x.sh"]
    assert report["errors"] == [] and "--var size=" in report["remedies"]["vars.size"]
    assert report["cluster"]["nodesets"][0]["network_storage"][0]["server_ip"] is None
    assert admin.bundle("--blueprint", "b.yaml", status=2).stderr.count("error:") == 1

    admin.write("x.sh", "true\n")
    admin.write("o.json", json.dumps({"network_storage_fs": {"value": {"server_ip": "1.2.3.4"}}}))
    report = check(admin, *modules, options=["--outputs", "o.json"], status=0, size=3)
    assert report["cluster"]["nodesets"][0]["network_storage"][0]["server_ip"] == "1.2.3.4"


def test_nothing_is_dropped_until_it_is_waived_by_name(admin):
    runner = {"type": "shell", "destination": "x.sh", "content": "true", "args": "$HOME"}
    modules = [
        {"id": "mine", "source": "./modules/mine"},
        module("fast", "parallelstore"),
        module("s", "startup-script", install_cloud_ops_agent=True, runners=[runner]),
        module("n", "nodeset", "s", dws_flex={"enabled": True}, disk_size_gb=9, brand_new=False),
        module("p", "partition", "n", partition_name="p", is_defualt=True),
        module("c", "controller", "p", "mine", "fast", cloud_parameters={"topology_plugin": "x"}),
    ]
    report = check(admin, *modules, status=2)
    assert report["unsupported"] == [
        "c.cloud_parameters.topology_plugin",
        "c.network_storage./parallelstore",
        "c.use.mine",
        "n.dws_flex",
        "p.is_defualt",
        "s.install_cloud_ops_agent",
        "s.runners.x.sh.args",
    ]
    assert report["remedies"]["p.is_defualt"] == "did you mean is_default?"
    waivers = [f"--waive={name}" for name in report["unsupported"]]
    admin.bundle("--blueprint", "b.yaml", *waivers[1:], status=2)
    admin.bundle("--blueprint", "b.yaml", *waivers)


def test_templates_scripts_and_timeouts_of_the_controller(admin):
    template = "# mine\nMinJobAge=60\nClusterName={name}\n{slurmctld_hosts}\ninclude cloud.conf\n"
    admin.write("slurm.tpl", template + "JobCompLoc={slurmlog}/jobs\nProlog={scripts}/p\n")
    admin.write("dbd.tpl", "PurgeJobAfter=1month\nStoragePass={db_pass}\n")
    report = check(
        admin,
        module(
            "c",
            "controller",
            slurm_conf_tpl="slurm.tpl",
            slurmdbd_conf_tpl="dbd.tpl",
            cloud_parameters={"scheduler_parameters": ["defer", "bf_continue"]},
            compute_startup_script="echo compute",
            login_startup_script="echo login",
            login_startup_scripts_timeout=900,
            prolog_scripts=[{"filename": "p.sh", "content": "true"}],
        ),
    )
    cluster = report["cluster"]
    assert (report["errors"], report["unsupported"]) == ([], ["c.slurm_conf_tpl:7"])
    assert cluster["controller"]["slurm_conf"] == {
        "MinJobAge": 60,
        "JobCompLoc": "/var/log/slurm/jobs",
        "SchedulerParameters": "defer,bf_continue",
    }
    assert cluster["controller"]["slurmdbd_conf"] == {"PurgeJobAfter": "1month"}
    assert cluster["controller"]["prolog_scripts"] == [{"filename": "p.sh", "content": "true"}]
    (login,) = cluster["login"]["startup_script"]
    assert (login["phase"], login["run"], login["timeout"]) == ("after_slurm", "on_change", 900)
    assert cluster["compute_startup_script"][0]["content"] == "echo compute"


@pytest.mark.parametrize("text", ["0644", " lead\n", "two\n\n", "a: b # c", "null", "é\t\n", ""])
def test_an_imported_file_gives_the_same_bundle(admin, text):
    script_of(admin, text, status=0)
    admin.write("c.yaml", admin.bundle("import", "b.yaml").stdout.encode())
    digests = {
        json.loads(admin.bundle(option, file, "--json").stdout)["digest"]
        for option, file in (("--blueprint", "b.yaml"), ("--cluster", "c.yaml"))
    }
    assert len(digests) == 1


def test_an_expanded_blueprint_and_one_saved_on_windows_read_the_same(admin):
    text = EXAMPLE.read_text()
    expanded = text.replace(
        "          enable_external",
        "          partitions: ((flatten([module.main.partitions])))\n"
        "          nodeset: ((flatten([module.main.nodeset])))\n"
        "          network_storage: ((flatten([module.home.network_storage])))\n"
        "          project_id: ((var.project_id))\n"
        "          enable_external",
    )
    forms = [text.encode(), expanded.encode(), text.replace("\n", "\r\n").encode("utf-16")]
    files = {admin.bundle("import", admin.write("b.yaml", it), *ADDRESS).stdout for it in forms}
    assert len(files) == 1 and "instance_template: hpc-compute-cpunodes-*" in files.pop()


def test_one_nodeset_can_move_on_its_own(admin, node):
    admin.bundle("--blueprint", EXAMPLE, "--module", "cpu_nodes", "--upload", "gs://bucket/hpc")
    node.agent()
    assert node.read("/etc/tuned") == "vm is in us-central1-a\n"
