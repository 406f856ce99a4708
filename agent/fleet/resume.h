#pragma once

#include "agent/fleet/fleet.h"

namespace slurmboot {

/// Slurm's ResumeProgram: gives each node a VM, and marks down at once those that cannot get one.
void resume(Fleet& fleet, const Strings& nodes);

}  // namespace slurmboot
