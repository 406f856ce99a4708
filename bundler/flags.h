#pragma once

#include "bundler/options.h"
#include "manifest/cluster.h"

namespace slurmboot {

/// Adds the runners and mounts of the command line, after those that the cluster has.
void apply_flags(const std::vector<InputFlag>& flags, Cluster& cluster, Diagnostics& diagnostics);

}  // namespace slurmboot
