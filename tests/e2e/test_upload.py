"""bundle --upload: the order of writes, faults, and each kind of credentials."""

import json
import os
import pty
import subprocess

import pytest

from lab.admin import CHANNEL, PROGRAMS
from spec import counted, data

UPLOAD = ["--shell", "x.sh", "--upload", CHANNEL]
NO_TOKEN = {"CLOUDSDK_AUTH_ACCESS_TOKEN": None, "GCE_METADATA_HOST": None}


@pytest.fixture(autouse=True)
def script(admin):
    admin.write("x.sh", "true\n")


def written(cloud):
    return [request.query["name"].split("/")[1] for request in cloud.requests_to("POST /upload")]


def stored_bundle(cloud):
    digest = json.loads(cloud.storage.objects["hpc/current"].data)["bundle"]
    return cloud.storage.objects[f"hpc/bundles/{digest}.bundle"].data


def test_the_channel_is_written_last_and_nothing_twice(admin, cloud):
    printed = admin.bundle(*UPLOAD, "--script", "my script.sh").stdout
    assert written(cloud) == ["agents", "bundles", "current"]
    assert printed.endswith("--metadata-from-file startup-script='my script.sh'\n")
    assert (admin.directory / "my script.sh").stat().st_size < 4096
    admin.bundle(*UPLOAD)
    assert len(written(cloud)) == 3


def test_a_failed_upload_leaves_the_channel_alone(admin, cloud):
    admin.publish(runners=[counted("one")])
    before = cloud.storage.objects["hpc/current"]
    cloud.fail("POST /upload", 400, times=1)
    assert "HTTP 400" in admin.bundle(*UPLOAD, status=1).stderr
    assert cloud.storage.objects["hpc/current"] is before


def test_another_admins_upload_is_not_overwritten(admin, cloud):
    admin.publish(runners=[counted("one")])
    theirs = cloud.storage.objects["hpc/current"].data + b"\n"
    cloud.fail("POST /upload", lambda: cloud.storage.put("hpc/current", theirs), times=1)
    assert "someone else changed" in admin.bundle(*UPLOAD, status=1).stderr
    assert cloud.storage.objects["hpc/current"].data == theirs


def test_lost_replies_are_not_taken_for_conflicts(admin, cloud):
    cloud.fail("POST /upload", "lose", times=5, chance=0.7)
    admin.bundle(*UPLOAD)
    assert len(written(cloud)) > 3
    assert stored_bundle(cloud) == (admin.directory / "startup.bundle").read_bytes()


def test_a_large_upload_resumes(admin, cloud):
    admin.write("big", os.urandom(40 << 20))
    # In turn: the first piece arrives, the second fails, and so does the question how much arrived.
    for action in (None, 503, 503, None, "lose"):
        cloud.fail("PUT", action, times=1)
    admin.publish(runners=[data("/big", source="big")])
    assert stored_bundle(cloud) == (admin.directory / "startup.bundle").read_bytes()
    ranges = [request.headers["Content-Range"] for request in cloud.requests_to("PUT")]
    assert (
        sum(text.startswith("bytes 0-") for text in ranges) == 1
    ), "the piece that arrived was resent"


def test_a_damaged_object_is_replaced(admin, cloud):
    admin.bundle(*UPLOAD)
    cloud.storage.put(next(name for name in cloud.storage.objects if "bundles" in name), b"junk")
    admin.bundle(*UPLOAD)
    assert stored_bundle(cloud) == (admin.directory / "startup.bundle").read_bytes()


def test_progress_is_drawn_on_a_terminal_only(admin):
    screen, terminal = pty.openpty()
    subprocess.run(
        [PROGRAMS / "bundle", *UPLOAD],
        cwd=admin.directory,
        env=admin.environment,
        stderr=terminal,
        check=True,
    )
    assert b"#" * 30 + b"]" in os.read(screen, 65536)
    assert "#" not in admin.bundle("--shell", "x.sh", "--upload", "gs://bucket/other").stderr


def test_refusals_name_the_remedy(admin, cloud):
    token = cloud.identity.token_for("node-account")
    refused = admin.bundle(*UPLOAD, status=1, CLOUDSDK_AUTH_ACCESS_TOKEN=token).stderr
    assert "roles/storage.objectUser" in refused and token not in refused
    assert (
        "there is no bucket other"
        in admin.bundle("--shell", "x.sh", "--upload", "gs://other/x", status=2).stderr
    )


def test_a_users_default_credentials(admin, cloud):
    cloud.identity.refresh_tokens["1//a+b&c"] = "admin"
    user = {
        "type": "authorized_user",
        "client_id": "i",
        "client_secret": "s",
        "refresh_token": "1//a+b&c",
    }
    admin.write(".config/gcloud/application_default_credentials.json", json.dumps(user))
    admin.bundle(*UPLOAD, **NO_TOKEN)
    assert len(cloud.requests_to("/token")) == 1 and "hpc/current" in cloud.storage.objects


def test_a_service_account_key(admin, cloud):
    key = subprocess.check_output(["openssl", "genrsa", "2048"])
    cloud.identity.public_keys["admin"] = subprocess.check_output(
        ["openssl", "pkey", "-pubout"], input=key
    )
    account = {"type": "service_account", "client_email": "admin", "private_key": key.decode()}
    admin.bundle(
        *UPLOAD,
        GOOGLE_APPLICATION_CREDENTIALS=str(admin.write("key.json", json.dumps(account))),
        **NO_TOKEN,
    )
    assert "hpc/current" in cloud.storage.objects


def test_the_metadata_servers_account(admin, cloud):
    cloud.add_instance("workstation", cloud.address, {}).account = "admin"
    admin.bundle(*UPLOAD, CLOUDSDK_AUTH_ACCESS_TOKEN=None)
    assert "hpc/current" in cloud.storage.objects


def test_other_credentials_are_told_how_to_pass_a_token(admin):
    file = admin.write("key.json", '{"type": "external_account"}')
    refused = admin.bundle(*UPLOAD, status=2, GOOGLE_APPLICATION_CREDENTIALS=str(file), **NO_TOKEN)
    assert "external_account" in refused.stderr and "CLOUDSDK_AUTH_ACCESS_TOKEN=" in refused.stderr
