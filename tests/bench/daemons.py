"""Slurm's start on a fresh node: by the agent, and by hand on files that are already in place."""

from lab.admin import CHANNEL, PROGRAMS
from lab.lab import Lab
from slurm import publish

ROUNDS = 7
OPEN_GATE = "mkdir -p /run/slurmboot; : >/run/slurmboot/slurm-ready"
CONTROLLER = """
systemctl start munge mariadb
mariadb -e "CREATE USER slurm@localhost IDENTIFIED BY '$(cat /password)';
  GRANT ALL ON slurm_acct_db.* TO slurm@localhost"
systemctl start slurmdbd; until sacctmgr -n list cluster; do :; done
systemctl start slurmctld; until scontrol ping; do :; done
"""
FIRST_JOB = "until sbatch --hold --wrap true; do :; done"
COMPUTE = "systemctl start munge slurmd"
IDLE = """
until SLURM_CONF_SERVER=hpc-controller sinfo -hn $HOSTNAME -o %T | grep -x idle; do :; done
"""
READY_MADE = """/etc/munge /etc/slurm /etc/slurmboot /var/spool/slurm/jwt_hs256.key /password
    /etc/mysql/conf.d /etc/systemd/system/slurm*.service.d"""


def timed(lab, name, role, script, files=None):
    """On a node that has just booted, with the agent installed as the startup script leaves it."""
    node = lab.container(name, role, **{"slurmboot-bundle": CHANNEL})
    node.put("/usr/local/libexec/slurmboot/agent-0", PROGRAMS / "agent", 0o755)
    (node.root / "usr/local/bin/agent").symlink_to("../libexec/slurmboot/agent-0")
    if files:
        node.put("/files.tar", files)
        node.start().run("install -do slurm /var/spool/slurm; tar xf /files.tar")
        node.kill()
    node.boot().run("systemctl is-system-running --wait", None)
    clock = f"cd /tmp; s=$EPOCHREALTIME; (set -e\n{script}\n) >&2 && echo $s $EPOCHREALTIME"
    start, end = map(float, node.out(clock).split())
    return node, end - start


def files_of(node):
    node.run("cp /var/lib/slurmboot/clusters/hpc/database-password /password", None)
    node.run(f"tar cf /files.tar --ignore-failed-read {' '.join(READY_MADE.split())}")
    return (node.root / "files.tar").read_bytes()


def compare(lab, names, role, by_hand, until):
    times = {"floor": [], "agent": []}
    for ours, theirs in names:
        node, seconds = timed(lab, ours, role, f"agent\n{until}")
        times["agent"].append(seconds)
        files = files_of(node).replace(f"-N {ours}".encode(), f"-N {theirs}".encode())
        lab.destroy(node)
        node, seconds = timed(lab, theirs, role, f"{OPEN_GATE}\n{by_hand}\n{until}", files)
        times["floor"].append(seconds)
        lab.destroy(node)
    return times


def benchmark(results):
    results.begin()
    lab = Lab()
    settings = {"enable_accounting": True, "enable_default_mounts": False}
    publish(lab, controller=settings, nodeset={"node_count_static": 99})
    names = [("hpc-controller", "hpc-controller")] * ROUNDS
    times = compare(lab, names, "controller", CONTROLLER, FIRST_JOB)
    results.add("Controller, to its first job", times, {"agent": 1.1})
    lab.launch(lab.container("hpc-controller", "controller")).settled()
    names = [(f"hpc-cpu-{10 + n}", f"hpc-cpu-{50 + n}") for n in range(ROUNDS)]
    results.add(
        "Compute node, to idle", compare(lab, names, "compute", COMPUTE, IDLE), {"agent": 1.1}
    )
    lab.close()
