#pragma once

#include "bundler/blueprint/inputs.h"

namespace slurmboot {

/// A blueprint as a cluster file.
class Converted {
 public:
  /// Mistakes go to `diagnostics`. Throws Error for a file that cannot be read.
  Converted(const BlueprintOptions& options, Diagnostics& diagnostics);

  /// With an unknown node wherever a value is missing, and paths as seen from the working
  /// directory.
  const Yaml& cluster() const { return cluster_; }

  /// Without what the user waived.
  const Obstacles& obstacles() const { return obstacles_; }

  /// For `parse_cluster` and `write_yaml`: each unknown value is a text that no check lets pass.
  enum class Paths { kAsSeen, kAbsolute };
  Yaml with_placeholders(Paths paths);

  /// Whether a finding is only about such a text.
  bool is_about_placeholder(const Diagnostic& finding) const;

 private:
  Yaml fill(const Yaml& value, Paths paths);

  Yaml cluster_;
  Obstacles obstacles_;
  std::set<std::pair<int, int>> placeholders_;
};

}  // namespace slurmboot
