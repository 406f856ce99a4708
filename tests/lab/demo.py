"""`./run demo`: boots a cluster file in containers, through the real startup script."""

import sys
import textwrap
from pathlib import Path

import yaml

from .admin import PROJECT
from .lab import Lab
from .rehearsal import Rehearsal

EXAMPLE = PROJECT / "examples/demo/cluster.yaml"


def say(heading, text=""):
    print(f"\n== {heading}\n{textwrap.indent(text.rstrip(), '   ')}".rstrip(), flush=True)


def run_jobs(rehearsal):
    """On every partition's nodesets; returns what the jobs printed."""
    login, printed = rehearsal.logins[0], ""
    command = "cat /home/hello.txt" if login.exists("/home/hello.txt") else "echo ready"
    for partition in rehearsal.cluster["partitions"]:
        nodesets = [name for key, names in partition.items() if "_nodeset" in key for name in names]
        count = sum(rehearsal.counts[name] for name in nodesets)
        if count:
            job = (
                f"srun -p {partition['partition_name']} -N{count} sh -c 'echo $SLURMD_NODENAME:"
                f" $({command})'"
            )
            output = login.run(f"cd /tmp; timeout 100 {job} | sort; exit ${{PIPESTATUS[0]}}").stdout
            say(f"{login.name}$ {job}", output)
            printed += output
    return printed


def as_cluster_file(lab, file, options=(), directory=None):
    """The file itself, unless it is a blueprint."""
    if "deployment_groups" not in (yaml.safe_load(file.read_bytes()) or {}):
        return file
    imported = lab.admin.bundle("import", file, *options, directory=directory).stdout
    return lab.admin.write("imported.yaml", imported.encode())


def demo(lab, cluster_file):
    rehearsal = Rehearsal(lab, cluster_file)
    rehearsal.provide_database()
    say(
        f"bundle --cluster {cluster_file.name} --upload, to a stand-in cloud",
        rehearsal.publish().output,
    )
    say("Booting " + ", ".join(node.name for node in rehearsal.nodes))
    lab.launch(*rehearsal.nodes)
    for node in rehearsal.nodes:
        node.wait_for("test -s /run/startup-script.status", 3600)
        status = node.agent("--status --wait", None)
        say(f"{node.name}$ agent --status", status.output)
        assert status.status == 0, f"{node.name} did not come up"
    run_jobs(rehearsal)

    if cluster_file == EXAMPLE:
        script = EXAMPLE.with_name("tune.sh")
        rehearsal.publish([(script, script.read_text() + "echo 'this line is new'\n")])
        say(f"Added a line to {script.name}, and uploaded again")
    node = rehearsal.nodes[-1]
    say(f"{node.name}$ agent --reapply", node.agent("--reapply").output)
    return run_jobs(rehearsal)


if __name__ == "__main__":
    try:
        made = Lab()
        demo(made, as_cluster_file(made, Path(sys.argv[1]), sys.argv[3:], sys.argv[2]))
    except AssertionError as failure:
        sys.exit(f"\nThe demo failed: {failure}")
    except KeyboardInterrupt:
        sys.exit(130)
