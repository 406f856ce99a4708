# A Cluster Toolkit blueprint, which `bundle` takes as it is:
#   ./run demo examples/blueprint/blueprint.yaml --set home.network_storage.server_ip=10.0.0.2
blueprint_name: example

vars:
  project_id:
  deployment_name: HPC
  region: us-central1
  zone: us-central1-a
  tuning:
    - type: shell
      destination: tune.sh
      content: echo "\$(hostname) is in $(vars.zone)" >/etc/tuned

deployment_groups:
  - group: primary
    modules:
      - {id: network, source: modules/network/vpc}

      - id: home
        source: modules/file-system/filestore
        use: [network]
        settings: {local_mount: /home}

      - id: setup
        source: modules/scripts/startup-script
        settings:
          configure_ssh_host_patterns: [hpc-*]
          runners: $(flatten([vars.tuning, home.install_nfs_client_runner]))

      - id: cpu_nodes
        source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset
        use: [network, setup]
        settings: {machine_type: n2-standard-2, node_count_dynamic_max: 4}

      - id: main
        source: community/modules/compute/schedmd-slurm-gcp-v6-partition
        use: [cpu_nodes]
        settings: {partition_name: main, is_default: true}

      - id: login
        source: community/modules/scheduler/schedmd-slurm-gcp-v6-login
        use: [network]

      - id: controller
        source: community/modules/scheduler/schedmd-slurm-gcp-v6-controller
        use: [network, home, main, login]
        settings:
          enable_external_prolog_epilog: true
          cloud_parameters: {unkillable_step_timeout: 500}
