# Two controllers on a shared state directory and Cloud SQL. Either may be lost.
name: hpc

network_storage:
  - server_ip: 10.80.0.2
    remote_mount: /nfsshare
    local_mount: /home
    fs_type: nfs
    mount_options: _netdev,hard,intr

controller:
  hosts:
    - {name: hpc-controller-0, address: 10.80.0.10}
    - {name: hpc-controller-1, address: 10.80.0.11}
  network_storage:
    - server_ip: 10.80.0.3
      remote_mount: /nfsshare
      local_mount: /var/spool/slurm
      fs_type: nfs
      mount_options: _netdev,hard,intr
  cloudsql: {secret: hpc-slurm-secret-cloudsql}
  slurm_conf: {SlurmctldTimeout: 30}  # how long the backup waits before it takes over

login_nodes:
  - group_name: debug

nodesets:
  - name: a2nodes  # created for each job, and deleted after it
    node_count_dynamic_max: 4
    instance_template: hpc-compute-a2nodes
    zone: us-central1-a

partitions:
  - partition_name: debug
    default: true
    enable_job_exclusive: true
    partition_nodeset: [a2nodes]
