#pragma once

#include <nlohmann/json_fwd.hpp>

#include "manifest/cluster.h"

namespace slurmboot {

/// Raise it with any change that an older agent would misread or ignore.
inline constexpr int kManifestFormat = 2;
inline constexpr size_t kMaxManifestBytes = 32 << 20;

/// The first member of a bundle: the cluster, with the place and hash of every chunk.
struct Manifest {
  /// The SHA-256 of `text`, which identifies the bundle.
  std::string digest;
  std::string text;
  Cluster cluster;

  static Manifest of(Cluster cluster);
  /// Throws Error if the text is damaged, invalid or of a newer format.
  static Manifest parse(std::string text);
};

/// As they stand in a manifest.
nlohmann::json json_of(const Cluster& cluster);
nlohmann::json json_of(const Runner& runner);
nlohmann::json json_of(const Mount& mount);

/// Changes whenever what the runner does would: its files, their place and mode, or its arguments.
/// Stored on nodes, so its recipe is part of the state's format.
std::string fingerprint_of(const Runner& runner);

}  // namespace slurmboot
