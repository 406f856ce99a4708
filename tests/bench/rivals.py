"""What the agent is timed against, each set up on the benchmark's node."""

import base64
import io
import shutil
import tarfile
from pathlib import Path

import yaml
from lab.machine import host

# Two metadata requests, curl | tar and a loop: no checks, and no state.
FLOOR = """#!/bin/sh
get() { curl -fs -H 'Metadata-Flavor: Google' "$GCE_METADATA_HOST/computeMetadata/v1/instance/$1"; }
get attributes/slurmboot-bundle >/dev/null
token=$(get service-accounts/default/token); token=${token#*: \\"}
cd /srv
curl -fs -H "Authorization: Bearer ${token%%\\"*}" \\
  "$STORAGE_EMULATOR_HOST/storage/v1/b/bucket/o/floor.tar?alt=media" | tar x
for script in *.sh; do [ ! -e "$script" ] || bash "$script"; done
for play in *.yml; do
  [ ! -e "$play" ] || LANG=C.UTF-8 ansible-playbook -c local -i localhost, -l localhost "$play"
done
[ -z "$1" ] || sync -f /srv
"""

# One copy for each runner, as Cluster Toolkit makes.
GCLOUD = """#!/bin/sh -e
export GCE_METADATA_ROOT=$GCE_METADATA_HOST GCE_METADATA_IP=$GCE_METADATA_HOST HOME=/root \\
  CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE=$STORAGE_EMULATOR_HOST/storage/v1/ \\
  CLOUDSDK_CORE_DISABLE_USAGE_REPORTING=true CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK=true \\
  CLOUDSDK_PYTHON=/usr/bin/python3
token=$(curl -fs -H 'Metadata-Flavor: Google' \\
  "$GCE_METADATA_HOST/computeMetadata/v1/instance/service-accounts/default/token")
export CLOUDSDK_AUTH_ACCESS_TOKEN=$(echo "$token" | cut -d'"' -f4)
for name in $(cat /objects); do
  /lab/gcloud/bin/gcloud storage cp "gs://bucket/plain/$name" "/srv/$name"
  case $name in *.sh) bash "/srv/$name" ;; esac
done
"""

CLOUD_INIT = """#!/bin/sh -e
cloud-init init --local; cloud-init init; cloud-init modules -m config; cloud-init modules -m final
"""

# Only what the workloads need, and no source but the seed on its disk.
CLOUD_INIT_SETTINGS = {
    "datasource_list": ["NoCloud"],
    "network": {"config": "disabled"},
    "cloud_init_modules": ["write-files"],
    "cloud_config_modules": ["runcmd"],
    "cloud_final_modules": ["scripts-user"],
    "system_info": {"distro": "debian"},
}


def share_gcloud(lab):
    """Before the node starts. Says whether there is a gcloud."""
    program = shutil.which("gcloud")
    if program:
        (lab.shared / "gcloud").mkdir()
        host(
            "mount", "--bind", "-o", "ro", Path(program).resolve().parents[1], lab.shared / "gcloud"
        )
    return bool(program)


def install(node):
    for name, script in {"floor": FLOOR, "gcloud": GCLOUD, "cloud-init": CLOUD_INIT}.items():
        node.put(f"/{name}", script, 0o755)
    node.put("/etc/cloud/cloud.cfg", yaml.safe_dump(CLOUD_INIT_SETTINGS))
    node.put("/seed/meta-data", "instance-id: bench\n")


def publish(lab, node, files):
    """Gives each of them the same work. Names that end in .sh are run."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    lab.cloud.storage.put("floor.tar", archive.getvalue())
    if len(files) > 100:
        return
    node.put("/objects", "\n".join(files))
    for name, content in files.items():
        lab.cloud.storage.put(f"plain/{name}", content)
    written = [
        {"path": f"/srv/{name}", "encoding": "b64", "content": base64.b64encode(body).decode()}
        for name, body in files.items()
        if len(body) < 1 << 20
    ]
    commands = [["bash", f"/srv/{name}"] for name in files if name.endswith(".sh")]
    seed = yaml.safe_dump({"write_files": written, "runcmd": commands})
    node.put("/seed/user-data", "#cloud-config\n" + seed)
