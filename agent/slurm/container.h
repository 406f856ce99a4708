#pragma once

#include "agent/context.h"
#include "agent/step.h"

namespace slurmboot {

/// Whether this is a TPU VM without Slurm, which then runs in the nodeset's container image.
bool needs_container(const Context& context);

/// The host's one step: keeps the container running, and has the agent apply the bundle inside it,
/// where jobs will see the mounts and what the runners did.
Step container_step(const Context& context);

}  // namespace slurmboot
