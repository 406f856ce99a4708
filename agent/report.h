#pragma once

#include "agent/options.h"
#include "agent/status.h"
#include "agent/step.h"

/// What the agent prints on standard output.
namespace slurmboot {

/// `--status` and `--logs`. They return the exit status.
int show_status(const AgentOptions& options);
int show_logs(const AgentOptions& options);

/// `--dry-run`.
void show_plan(const Plan& plan, const std::string& digest, const AgentOptions& options);

}  // namespace slurmboot
