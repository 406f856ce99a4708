#pragma once

#include "agent/fleet/fleet.h"

namespace slurmboot {

/// Slurm's SuspendProgram and ResumeFailProgram: deletes the nodes' VMs, if they are ours, are not
/// held and run no job.
void suspend(Fleet& fleet, const Strings& names);

}  // namespace slurmboot
