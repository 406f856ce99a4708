"""Short ways to write the parts of a cluster file."""


def shell(name, content, **fields):
    return {"type": "shell", "name": name, "content": content, **fields}


def counted(name, then="", **fields):
    """A runner that adds its name to /var/runs."""
    return shell(name, f"echo {name} >>/var/runs\n{then}\n", **fields)


def runs(node):
    """The counted runners that have run since the last call."""
    return node.out("touch /var/runs; cat /var/runs; : >/var/runs").split()


def data(destination, content=None, **fields):
    body = {} if content is None else {"content": content}
    return {"type": "data", "destination": destination, **body, **fields}


def nfs(server, remote, local, **fields):
    return {"server_ip": server, "remote_mount": remote, "local_mount": local, **fields}


def small_cluster(controller=None, nodeset=None, **keys):
    """Cluster hpc: two nodes in nodeset cpu, in the default partition."""
    shape = {"node_conf": {"CPUs": 1, "RealMemory": 500}}
    return {
        "name": "hpc",
        "controller": {"enable_accounting": False, **(controller or {})},
        "nodesets": [{"name": "cpu", "node_count_static": 2, **shape, **(nodeset or {})}],
        "partitions": [{"partition_name": "main", "default": True, "partition_nodeset": ["cpu"]}],
        **keys,
    }
