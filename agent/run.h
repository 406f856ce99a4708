#pragma once

#include "agent/options.h"

namespace slurmboot {

/// Does what the options ask and returns the exit status.
int run_agent(AgentOptions options);

}  // namespace slurmboot
