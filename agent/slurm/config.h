#pragma once

#include "agent/slurm/installation.h"
#include "agent/slurm/machines.h"

namespace slurmboot {

inline constexpr const char* kSlurmLogDirectory = "/var/log/slurm";

/// The files that slurmctld reads and serves to configless nodes.
struct SlurmConfig {
  /// By name: slurm.conf, cgroup.conf, gres.conf and any job_submit.lua.
  std::map<std::string, std::string> files;
  /// These change when this version's slurmctld, or every slurmd, must restart: others take a
  /// reconfigure.
  std::string restart_mark;
};

/// `name` is the cluster's, and `address` as for `controller_hosts`.
SlurmConfig make_config(const Cluster& cluster, const std::string& name,
                        const Installation& installation, const Machines& machines,
                        const std::string& address = "");

/// Changes when a slurmd or sackd must restart to follow the cluster's settings.
std::string node_restart_mark(const Cluster& cluster, SlurmVersion version);

/// The script that slurm.conf names for a kind of hook. It runs those in the same path plus ".d".
fs::path hook_path(const std::string& kind);
fs::path jwt_key_path();
/// For slurm.conf and slurmdbd.conf alike.
Settings jwt_settings();

}  // namespace slurmboot
