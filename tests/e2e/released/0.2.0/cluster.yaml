# Beside this file: what slurmboot 0.2.0 made of it, and the disk of a VM that applied it.
name: hpc
runners:
  - {type: data, destination: /srv/replaced, content: ours}
  - {type: shell, name: install, run: on_change, content: echo install >>/var/runs}
  - {type: shell, name: tune, content: echo tune >>/var/runs}
nodesets:
  - {name: cpu, node_count_static: 2, instance_template: cpu, node_conf: {CPUs: 1, RealMemory: 500}}
partitions:
  - {partition_name: main, default: true, partition_nodeset: [cpu]}
