#pragma once

#include "agent/step.h"
#include "agent/storage/fstab.h"
#include "base/file.h"

/// /var/spool/slurm holds the job queue. A slurmctld that finds it empty starts with no jobs, and
/// kills those that are running.
namespace slurmboot {

/// Creates the directory if need be, and makes the slurm user its owner. It keeps its mode.
void give_to_slurm(const fs::path& directory);

/// Gives it to the slurm user, and creates the handout in it.
void prepare_state_directory();

/// Throws Error if mounting `entry` would hide saved state.
void guard_state_mount(const FstabEntry& entry);

/// Throws Error if `old` holds saved state and `next_source` is another place, or empty for none.
/// Throws Deferred while slurmctld runs on it.
void guard_state_unmount(const FstabEntry& old, const std::string& next_source);

/// Formats the disk if, and only if, it is provably blank.
Step state_disk_step(const std::string& device);

/// Throws Error if the saved state is another cluster's.
void refuse_foreign_state(const std::string& cluster);

}  // namespace slurmboot
