#pragma once

#include "agent/slurm/slurm.h"

namespace slurmboot {

/// Generates Slurm's files, has Slurm's own parser check them, and only then puts them in place.
Step config_step(Slurm& slurm);

/// On the backup: waits until the primary has started the cluster once, since only then is there
/// state to take over.
Step primary_step(Slurm& slurm);

/// Starts slurmctld, or gives a running one its new files by the mildest means that works. If it
/// does not take them, the files that it last ran on come back.
Step slurmctld_step(Slurm& slurm);

}  // namespace slurmboot
