#pragma once

#include "bundler/collect.h"
#include "manifest/manifest.h"

namespace slurmboot {

/// Compresses the sources, which belong to `cluster`, and replaces `output` with the bundle.
/// Memory use does not grow with the size of the files.
Manifest pack(Cluster& cluster, std::vector<Sources> sources, const fs::path& output);

}  // namespace slurmboot
