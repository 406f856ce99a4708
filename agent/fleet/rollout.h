#pragma once

#include "agent/options.h"
#include "cloud/credentials.h"

namespace slurmboot {

/// `--rollout`: brings this controller and the compute nodes to the channel's candidate, or else
/// its current bundle, and reports on each. Returns the exit status.
int roll_out(const AgentOptions& options, Credentials& credentials, const std::string& source);

}  // namespace slurmboot
