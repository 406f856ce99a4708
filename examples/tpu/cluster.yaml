# One TPU VM, created when a job needs it. Where its image has no Slurm, slurmd runs in the
# nodeset's container image.
name: hpc

controller:

nodesets:
  - name: tpu
    node_count_dynamic_max: 1
    zone: us-central1-a
    tpu:
      node_type: v3-8
      tf_version: 2.14.0
      service_account: hpc-nodes@my-project.iam.gserviceaccount.com

partitions:
  - {partition_name: tpu, default: true, partition_nodeset_tpu: [tpu], resume_timeout: 600}
