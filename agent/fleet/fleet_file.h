#pragma once

#include "agent/slurm/machines.h"
#include "base/process.h"

namespace slurmboot {

/// Root writes it; the slurm user may read it.
inline constexpr const char* kFleetFile = "/etc/slurmboot/fleet.json";

/// All that the power programs need to know, since they cannot read the agent's state.
struct FleetFile {
  static constexpr int kFormat = 1;

  std::string cluster_name;
  /// This controller: its name in Slurm, and its VM.
  std::string host;
  std::string instance;
  std::string instance_id;
  std::string project;
  std::string zone;
  std::string service_account;
  /// Its `implied_address`, for new VMs.
  std::string address;
  /// Where its bundle comes from.
  std::string source;
  /// For new VMs; empty if the bundle came from no channel.
  std::string startup_script;
  /// Endpoints and proxies, which slurmctld does not pass on.
  Environment environment;
  Manifest manifest;
  Machines machines;

  /// Throws InputError if there is none.
  static FleetFile read();
  std::string text() const;
};

}  // namespace slurmboot
