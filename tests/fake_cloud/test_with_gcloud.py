"""Google's own client as the judge of the stand-in's storage and metadata."""

import json
import os
import shutil
import subprocess

import pytest

GCLOUD = shutil.which("gcloud")


@pytest.mark.skipif(not GCLOUD, reason="gcloud is not installed (conda-forge: google-cloud-sdk)")
def test_gcloud_storage_can_use_it(admin, cloud):
    cloud.add_instance("workstation", cloud.address, {}).account = "admin"
    url = f"http://{cloud.host}"
    environment = {
        **admin.environment,
        "GCE_METADATA_ROOT": cloud.host,
        "GCE_METADATA_IP": cloud.host,
        "CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE": f"{url}/storage/v1/",
        "CLOUDSDK_AUTH_TOKEN_HOST": f"{url}/token",
        "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING": "true",
        "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
        "CLOUDSDK_STORAGE_PARALLEL_COMPOSITE_UPLOAD_ENABLED": "false",
        "CLOUDSDK_STORAGE_MAX_RETRIES": "2",
    }

    def gcloud(*arguments, status=0):
        done = subprocess.run(
            [GCLOUD, "storage", *arguments],
            cwd=admin.directory,
            env=environment,
            capture_output=True,
            timeout=200,
        )
        assert done.returncode == status, done.stderr.decode()
        return done.stdout + done.stderr

    files = {"small": b"hello", "large": os.urandom(10 << 20)}
    for name, content in files.items():
        admin.write(name, content)
    gcloud("cp", *files, "gs://bucket/a b/")
    assert {name: cloud.storage.objects[f"a b/{name}"].data for name in files} == files
    assert cloud.requests_to("PUT"), "the large file did not go by resumable upload"
    gcloud("cp", "gs://bucket/a b/large", "copy")  # it checks the hashes
    assert (admin.directory / "copy").read_bytes() == files["large"]
    assert gcloud("cat", "-r", "1-3", "gs://bucket/a b/small") == b"ell"
    assert b"412" in gcloud(
        "cp", "--if-generation-match=0", "copy", "gs://bucket/a b/small", status=1
    )

    admin.publish(runners="true")
    assert json.loads(gcloud("cat", "gs://bucket/hpc/current"))["format"] == 1
