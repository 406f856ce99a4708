#pragma once

#include "agent/slurm/slurm.h"
#include "agent/system_files.h"

/// The Slurm steps of nodes that get their configuration from the controller.
namespace slurmboot {

/// A dispatcher for every kind of hook, so that slurm.conf may name one before this node has its
/// scripts, and the cluster's scripts.
SystemFiles hook_files(const Controller& controller);
Step hooks_step(const Slurm& slurm);

/// Moves aside a slurm.conf that came with the image, which would win over the controller's.
void retire_local_config(Slurm& slurm, StepLog& log);

/// slurmd on a compute node. On a login node sackd or, where there is none, a slurmd that is in no
/// partition: either keeps the configuration where every client finds it.
Step node_daemon_step(Slurm& slurm);

}  // namespace slurmboot
