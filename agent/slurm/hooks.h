#pragma once

#include "agent/slurm/slurm.h"
#include "agent/system_files.h"

namespace slurmboot {

/// A dispatcher for every kind of hook, so that slurm.conf may name one before this node has its
/// scripts, and the cluster's scripts.
SystemFiles hook_files(const Controller& controller);
Step hooks_step(const Slurm& slurm);

}  // namespace slurmboot
