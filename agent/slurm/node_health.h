#pragma once

#include "agent/slurm/slurm.h"

/// Whether nodes are fit for jobs, and telling Slurm so.
namespace slurmboot {

/// Before slurmd starts: compares the nodeset's shape with this machine.
Step hardware_step(Slurm& slurm);

/// What is wrong with `detected`, a line from `slurmd -C`, and `gpus` device files; empty if they
/// can serve as `shape`.
Strings hardware_faults(const Shape& shape, const std::string& detected, int gpus);

/// Throws TransientError until the controller has heard from a slurmd on this node that started at
/// `since` or later, and Error if it rejects it.
void require_registered(const Slurm& slurm, std::time_t since);

/// Whether the controller takes this node for one with no VM, as it does if it died before saving
/// the node's registration. False while no controller answers.
bool is_forgotten(const Slurm& slurm);

/// Throws TransientError unless some controller accepts connections.
void require_controller(const Slurm& slurm);

/// Drains a live compute node whose update failed, so that its jobs finish and no more come. After
/// a good run, with `failed_step` empty, clears that drain and no other.
void update_drain(const Slurm& slurm, const std::string& failed_step);

/// Where nothing can create nodes, keeps Slurm from giving jobs to those that have never come up.
/// Each returns to service when its slurmd registers.
void mark_absent_nodes_down(const Slurm& slurm);

}  // namespace slurmboot
