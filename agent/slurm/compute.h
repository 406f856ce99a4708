#pragma once

#include "agent/slurm/slurm.h"

/// The daemon of a node that gets its configuration from the controller.
namespace slurmboot {

/// Moves aside a slurm.conf that came with the image, which would win over the controller's.
void retire_local_config(Slurm& slurm, StepLog& log);

/// slurmd on a compute node. On a login node sackd or, where there is none, a slurmd that is in no
/// partition: either keeps the configuration where every client finds it.
Step node_daemon_step(Slurm& slurm);

}  // namespace slurmboot
