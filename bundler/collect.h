#pragma once

#include "base/file.h"
#include "manifest/cluster.h"

namespace slurmboot {

/// The files of one runner, as found on this machine.
struct Sources {
  Runner* runner;
  /// Sorted by path. Files have no digest yet.
  std::vector<Entry> entries;
  /// Where each entry's bytes are. Empty for the one file whose bytes are `text`.
  std::vector<fs::path> paths;
  std::string text;
};

/// Finds every runner's files, checks scripts and playbooks, and reads Slurm's hook scripts into
/// the cluster. Files in `outputs` are left out of directories: a bundle never packs itself.
std::vector<Sources> collect(Cluster& cluster, const std::vector<fs::path>& outputs,
                             Diagnostics& diagnostics);

}  // namespace slurmboot
