#pragma once

#include "manifest/cluster.h"
#include "manifest/yaml_reader.h"

namespace slurmboot {

/// Reads the bytes of the cluster file named `file`. Mistakes of form go to `diagnostics`, and what
/// is returned is then incomplete; mistakes of meaning are left to `validate`.
Cluster parse_cluster(std::string bytes, const std::string& file, Diagnostics& diagnostics);
Cluster parse_cluster(const Yaml& root, const std::string& file, Diagnostics& diagnostics);

}  // namespace slurmboot
