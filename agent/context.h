#pragma once

#include "agent/node.h"
#include "agent/paths.h"
#include "base/journal.h"
#include "cloud/credentials.h"
#include "manifest/chunk_codec.h"
#include "manifest/manifest.h"

namespace slurmboot {

/// All that a plan is computed from: bundle, node and state. It outlives the plan.
struct Context {
  const Manifest& manifest;
  const Node& node;
  const AgentOptions& options;
  Journal& journal;
  Credentials& credentials;
  ChunkReader read_chunk;
  Paths paths;
  std::string source;
  std::string boot;
  /// The public key that is pinned; empty if there is none.
  std::string signing_key;

  const Cluster& cluster() const { return manifest.cluster; }
  Role role() const { return node.audience.role; }
  bool owns_slurm() const { return cluster().controller && role() != Role::kNone; }
};

}  // namespace slurmboot
