# Nodes with four GPUs each. Their CPUs, memory and GPUs are looked up from the machine type.
name: hpc

controller:

nodesets:
  - name: gpu
    node_count_static: 2
    machine_type: a2-highgpu-4g
    startup_script: |
      #!/bin/bash
      if command -v nvidia-smi; then nvidia-smi --persistence-mode=1; fi

partitions:
  - {partition_name: gpu, default: true, partition_nodeset: [gpu]}
