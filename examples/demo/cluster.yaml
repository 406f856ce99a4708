# A controller, a login node and two compute nodes. `./run demo` boots it in containers.
name: hpc

runners:  # every node
  - {type: data, source: motd, destination: /etc/motd}

controller:  # exports /home and /opt/apps, and keeps accounts in MariaDB
  startup_script:
    - {type: data, content: "Hello from the shared /home\n", destination: /home/hello.txt}

login:
  startup_script:
    - {type: ansible-local, source: limits.yml, run: on_change}

compute_startup_script:  # every compute node, before its nodeset's own
  - {type: shell, source: tune.sh, args: --level 2}

nodesets:
  - name: cpu
    node_count_static: 2
    node_conf: {CPUs: 2, RealMemory: 1000}
    startup_script: |
      #!/bin/bash
      mkdir -p /scratch

partitions:
  - {partition_name: main, default: true, partition_nodeset: [cpu]}
