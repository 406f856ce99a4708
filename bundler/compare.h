#pragma once

#include "manifest/archive.h"

namespace slurmboot {

struct Change {
  /// "runner tune.sh", "mount /home", "partition gpu".
  std::string subject;
  /// "added", "removed" or "changed".
  std::string change;
  /// Changed fields and diffs of files.
  std::string detail;
  /// The audiences that it touches.
  Strings nodes;
};

/// What nodes would notice if `after` took the place of `before`.
std::vector<Change> compare(const Archive& before, const Archive& after);

std::string describe_changes(const std::vector<Change>& changes);
nlohmann::json changes_report(const std::vector<Change>& changes);

}  // namespace slurmboot
