"""What every kind of lab node can do, given a way to run a shell command on it."""

import base64
import json
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

NODE_FILES = Path(__file__).parent / "node_files"


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str = ""

    @property
    def output(self):
        return self.stdout + self.stderr

    def expect(self, status, command=""):
        assert status in (None, self.status), f"{command}: status {self.status}\n{self.output}"
        return self


def host(*argv):
    return subprocess.run(
        list(map(str, argv)), check=True, text=True, stdout=subprocess.PIPE
    ).stdout


def wait_until(probe, seconds=60, what=None, longest_pause=0.25):
    """The first true value of `probe`. `what` returns text that explains a timeout."""
    deadline, pause = time.monotonic() + seconds, longest_pause / 100
    while not (value := probe()):
        assert (
            time.monotonic() < deadline
        ), f"still waiting after {seconds} s\n{what() if what else ''}"
        time.sleep(pause)
        pause = min(pause * 1.5, longest_pause)
    return value


def put(root, path, content, mode=0o644):
    """Writes text, or copies a file, to `path` within the tree `root`."""
    target = Path(root) / path.lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_symlink():
        target.unlink()
    if isinstance(content, Path):
        shutil.copyfile(content, target)
    else:
        target.write_bytes(content if isinstance(content, bytes) else content.encode())
    target.chmod(mode)


def add_startup_script_runner(root):
    put(root, "/usr/local/sbin/startup-script", NODE_FILES / "startup-script", 0o755)
    add_unit(root, "google-startup-scripts.service", "multi-user.target")


def add_unit(root, name, *wanted_by):
    put(root, f"/etc/systemd/system/{name}", NODE_FILES / name)
    for target in wanted_by:
        wants = Path(root) / f"etc/systemd/system/{target}.wants"
        wants.mkdir(exist_ok=True)
        (wants / name).symlink_to(f"../{name}")


class Machine:
    patience = 120
    longest_pause = 0.25

    def run(self, script, status=0, timeout=None):
        """Runs bash as root. `status` is the exit status to insist on; None for any."""
        return self._run(script, timeout or self.patience).expect(status, f"{self.name}: {script}")

    def out(self, script):
        return self.run(script).stdout.strip()

    def succeeds(self, script):
        return self.run(script, None).status == 0

    def wait_for(self, script, seconds=None):
        wait_until(
            lambda: self.succeeds(script),
            seconds or self.patience,
            lambda: f"{self.name}: {script}\n{self.run(script, None).output}\n{self.console()}",
            self.longest_pause,
        )

    def read(self, path):
        return self.run(f"cat {shlex.quote(path)}").stdout

    def exists(self, path):
        return self.succeeds(f"test -e {shlex.quote(path)} -o -L {shlex.quote(path)}")

    def write(self, path, text, mode="644"):
        path, data = shlex.quote(path), base64.b64encode(text.encode()).decode()
        self.run(f"echo {data} | base64 -d | install -D -m {mode} /dev/stdin {path}")

    def console(self):
        return self.run("cat /var/log/console.log; journalctl -q -u slurmboot", None).stdout

    def agent(self, arguments="", status=0):
        return self.run(f"agent {arguments}", status)

    def status(self):
        return json.loads(self.agent("--status --json", None).stdout)

    def steps(self):
        return {step["name"]: step for step in self.status()["steps"]}

    def results(self):
        return {name: step["result"] for name, step in self.steps().items()}

    def wait_for_step(self, name, text="", seconds=None):
        """Until the step is running, and says that it waits for `text`."""

        def probe():
            step = self.steps().get(name, {}) if self.succeeds("command -v agent") else {}
            return step.get("result") == "running" and text in (step["error"] or "")

        wait_until(probe, seconds or self.patience, self.console, self.longest_pause)

    def settled(self, state="ready"):
        """Waits for the startup script to end, and insists on the state that it left."""
        self.wait_for("test -s /run/startup-script.status")
        found = self.agent("--status --wait --json", None).stdout
        assert found and json.loads(found)["state"] == state, f"{self.name}:\n{self.console()}"
        return self
