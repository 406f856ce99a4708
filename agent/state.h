#pragma once

#include <memory>

#include "agent/paths.h"
#include "base/file_lock.h"
#include "base/journal.h"

namespace slurmboot {

/// Creates the directories that all bundles share.
void prepare_node_directories();

/// Identifies this boot: the kernel's, and that of /run, which a container starts afresh.
/// It matches no other before `prepare_node_directories` has run.
std::string current_boot();

/// Held briefly, around a change to anything that bundles share: fstab, or the node's journal.
FileLock lock_node();

/// What the node remembers across bundles: sources, their keys, and who owns Slurm.
Journal read_node_journal();
void update_node_journal(const std::function<void(Journal&)>& change);

/// Takes a bundle's lock, waiting for another agent if need be; `waited` says whether it did.
FileLock lock_bundle(const Paths& paths, bool& waited);

/// Opens a bundle's journal. If it is another instance's, as on a disk that became an image, all
/// that it says was done is forgotten; the files remain ours.
std::unique_ptr<Journal> open_journal(const Paths& paths, const std::string& instance,
                                      Journal::Access access);

/// Commands inherit it: the keys of the bundles whose agents are their ancestors.
inline constexpr const char* kHeldKeysVariable = "SLURMBOOT_HELD";

}  // namespace slurmboot
