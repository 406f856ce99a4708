#pragma once

#include "agent/context.h"
#include "agent/step.h"

namespace slurmboot {

/// The step that installs the agent's unit, for a bundle that must carry on after a reboot even if
/// no startup script starts it; and, where it owns Slurm, the gates on Slurm's daemons.
Step unit_step(const Context& context);

}  // namespace slurmboot
