#pragma once

#include <vector>

#include "base/file.h"

namespace slurmboot {

/// A small file that the agent itself generates.
struct SystemFile {
  fs::path path;
  std::string content;
  Permissions permissions{0644};

  bool is_in_place() const { return file_matches(path, content, permissions); }
};

using SystemFiles = std::vector<SystemFile>;

/// A step's reason: empty if all are in place.
std::string stale_reason(const SystemFiles& files);

/// Diffs of those that differ. A file that others may not read is named but never shown.
std::string preview_files(const SystemFiles& files);

/// Replaces those that differ, and says whether any did.
bool install_files(const SystemFiles& files);

}  // namespace slurmboot
