#pragma once

#include "agent/storage/fstab.h"
#include "base/retry.h"

/// Runs the host's mount and umount, under the agent's own deadlines.
namespace slurmboot {

/// Throws Error, with the remedy, if the node has no helper for this type of file system.
void require_mount_helper(const std::string& type);

/// One attempt, ended after `limit`. Throws TransientError naming the source and the target.
void try_mount(const FstabEntry& entry, Seconds limit);

/// Never forced or lazy. Throws Deferred if the mount is in use or its server is silent.
void unmount(const std::string& target);

enum class Health { kGood, kStale, kSilent };

/// Asks the file system a question that its server must answer, and waits a few seconds at most.
Health probe_mount(const std::string& target);

}  // namespace slurmboot
