#pragma once

#include "agent/options.h"

namespace slurmboot {

/// `--status` and `--logs`. They return the exit status.
int show_status(const AgentOptions& options);
int show_logs(const AgentOptions& options);

}  // namespace slurmboot
