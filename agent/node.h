#pragma once

#include "agent/options.h"
#include "cloud/metadata.h"
#include "manifest/audience.h"

namespace slurmboot {

/// Who this machine is in a cluster.
struct Node {
  Instance instance;
  Audience audience;
  /// Its name in Slurm.
  std::string name;
  std::string cluster;
};

/// What stands in for metadata off the cloud: the host name and the machine id.
Instance local_instance();

/// Its name in Slurm, as far as metadata tells.
std::string slurm_name_of(const Instance& instance);

/// Throws InputError if the bundle is not for this node.
Node identify(const Instance& instance, const AgentOptions& options, const Cluster& cluster);

}  // namespace slurmboot
