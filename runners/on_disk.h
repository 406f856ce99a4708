#pragma once

#include "manifest/payload.h"
#include "runners/directory.h"

namespace slurmboot {

/// What is at a path now.
struct OnDisk {
  /// Negative if the parent is missing; else valid until the walker's next call.
  int directory = -1;
  std::string name;
  /// `st_mode` is zero if nothing is there.
  struct stat info{};

  bool exists() const { return info.st_mode != 0; }
};

OnDisk look_at(const fs::path& path, DirectoryWalker& walker);

/// Changes whenever the file does.
std::string signature_of(const struct stat& info);

/// Creates the file afresh, never through a link that someone left under that name.
UniqueFd create_in(int directory, const std::string& name, const fs::path& shown);

/// Gives `to` the SELinux label and the access list of the file that it is to replace.
void copy_access_rules(const OnDisk& from, const UniqueFd& to);

/// A short text that is equal for equal content: of a file, a symlink or any directory.
std::string mark_of(const Entry& entry);

/// Of a symlink.
std::string target_of(const OnDisk& found, const fs::path& path);

/// The mark of a regular file, from its content.
std::string hash_file(const OnDisk& found, const fs::path& path);

/// Copies a file or a symlink, with its owner and mode, to `name` in `directory`.
void copy_entry(const OnDisk& from, int directory, const std::string& name, const fs::path& shown);

}  // namespace slurmboot
