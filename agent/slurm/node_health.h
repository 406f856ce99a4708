#pragma once

#include "agent/slurm/slurm.h"

/// Telling Slurm whether nodes are fit for jobs, and asking what it makes of them.
namespace slurmboot {

/// Throws TransientError until the controller has heard from a slurmd on this node that started at
/// `since` or later, and Error if it rejects it.
void require_registered(const Slurm& slurm, std::time_t since);

/// Whether the controller takes this node for one with no VM, as it does if it died before saving
/// the node's registration. False while no controller answers.
bool is_forgotten(const Slurm& slurm);

/// Throws TransientError unless some controller accepts connections.
void require_controller(const Slurm& slurm);

/// After a failed run on a compute node. One with a slurmd is drained, so that its jobs finish and
/// no more come; one without is marked down. It only warns if Slurm cannot be told.
void report_failure(Slurm& slurm, const std::string& step, const std::optional<ExitStatus>& ending);

/// After a good run: clears the drain that `report_failure` set, and no other.
void clear_drain(const Slurm& slurm);

/// Keeps Slurm from giving jobs to nodes that have never come up and that nothing can create. Each
/// returns to service when its slurmd registers.
void mark_absent_nodes_down(const Slurm& slurm);

}  // namespace slurmboot
