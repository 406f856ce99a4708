#pragma once

#include "agent/options.h"
#include "agent/step.h"

namespace slurmboot {

/// `--dry-run`.
void show_plan(const Plan& plan, const std::string& digest, const AgentOptions& options);

}  // namespace slurmboot
