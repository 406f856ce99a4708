#pragma once

#include "agent/context.h"

namespace slurmboot {

/// `--render`: writes the Slurm files that this node would get, without their secrets.
void render_slurm_files(const Context& context);

}  // namespace slurmboot
