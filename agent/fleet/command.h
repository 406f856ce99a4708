#pragma once

#include "agent/options.h"

namespace slurmboot {

/// `--resume`, `--suspend`, `--sync` and `--retry`. Root first becomes the slurm user. Returns the
/// exit status.
int run_power_command(const AgentOptions& options);

}  // namespace slurmboot
