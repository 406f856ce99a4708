"""The admin's machine: a directory of files, and `bundle`."""

import os
import subprocess
import textwrap
from pathlib import Path

import yaml

from .machine import Result, put

PROJECT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ.get("SLURMBOOT_BIN", PROJECT / "build/bin"))
CHANNEL = "gs://bucket/hpc"


class Admin:
    def __init__(self, directory, cloud):
        self.directory = directory
        directory.mkdir()
        self.environment = {
            "PATH": "/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": str(directory),
            "CLOUDSDK_AUTH_ACCESS_TOKEN": cloud.identity.token_for("admin"),
            "CLOUDSDK_CORE_PROJECT": "lab",
            **cloud.endpoints,
        }

    def write(self, name, content, mode=0o644):
        """Text is dedented, bytes are kept, and anything else is written as YAML."""
        if isinstance(content, str):
            content = textwrap.dedent(content)
        elif not isinstance(content, bytes):
            content = yaml.safe_dump(content)
        put(self.directory, name, content, mode)
        return self.directory / name

    def bundle(self, *arguments, status=0, directory=None, **environment):
        """A variable given as None is unset."""
        merged = {**self.environment, **environment}
        done = subprocess.run(
            [PROGRAMS / "bundle", *arguments],
            cwd=directory or self.directory,
            env={key: value for key, value in merged.items() if value is not None},
            capture_output=True,
            errors="replace",
            timeout=300,
        )
        return Result(done.returncode, done.stdout, done.stderr).expect(status, arguments)

    def publish(self, cluster=None, channel=CHANNEL, options=(), **keys):
        """Uploads a cluster file, given as text, as a mapping or as keywords."""
        self.write("cluster.yaml", cluster or keys)
        return self.bundle("--cluster", "cluster.yaml", "--upload", channel, *options)

    @property
    def startup_script(self):
        return (self.directory / "startup-script.sh").read_text()
