#pragma once

#include "base/file.h"

namespace slurmboot {

/// Reaches destinations without letting an ordinary user redirect root: on the way it follows only
/// symlinks that root made, in directories that root owns. Others throw Error.
/// It keeps the last directory open, so one is needed for each thread.
class DirectoryWalker {
 public:
  /// A descriptor for the *at calls, valid until the next call; -1 if the directory is not there.
  int find(const fs::path& directory);

  /// As `find`, but creates what is missing, 0755.
  int make(const fs::path& directory);

 private:
  enum class Missing { kReport, kCreate };
  int walk(const fs::path& directory, Missing missing);

  fs::path path_;
  UniqueFd fd_;
};

/// Whether anyone may create files in it, as in /tmp.
bool is_public_directory(int directory);

/// Throws Error if an ordinary user got there first: if the path leads through a directory of
/// theirs that lies in a public one.
void refuse_squatted(const fs::path& path);

}  // namespace slurmboot
