#pragma once

#include "agent/slurm/slurm.h"

/// Taking nodes out of a live cluster. Slurm kills the jobs of a node that its configuration drops.
namespace slurmboot {

/// The nodes that the slurm.conf `before` defines and `after` does not.
Strings leaving_nodes(std::string_view before, std::string_view after);

/// Drains the nodes, and throws Deferred while jobs run on them. Then it deletes their VMs. Nodes
/// that an earlier call drained and that are not among them return to service.
void retire_nodes(const Slurm& slurm, const Strings& leaving, StepLog& log);

/// Whether an earlier call of `retire_nodes` left nodes drained.
bool is_retiring(const Slurm& slurm);

}  // namespace slurmboot
