#pragma once

#include <set>

#include "base/journal.h"
#include "manifest/archive.h"

namespace slurmboot {

/// The node's copy of a bundle: its manifest and the node's own chunks, each in a file named by its
/// SHA-256. So a download resumes, versions share chunks, and a reboot needs no storage.
class BundleCache {
 public:
  /// `archive` supplies what is missing; without one, only the copy is used.
  BundleCache(fs::path directory, const Archive* archive, Journal::Access access)
      : directory_(std::move(directory)), archive_(archive), access_(access) {}

  /// Throws Error if the manifest is not in `directory`, intact.
  static Manifest load_manifest(const fs::path& directory, const std::string& digest);

  /// Downloads, in parallel, and verifies whatever the runners need that is not here yet.
  void fill(const Manifest& manifest, const std::vector<const Runner*>& runners);

  /// Deletes all that the last `fill` did not need.
  void prune() const;

  /// The verified plain bytes. A damaged copy is fetched again. Thread-safe.
  std::string read(const Chunk& chunk) const;

 private:
  std::string download(const Chunk& chunk) const;

  fs::path directory_;
  const Archive* archive_;
  Journal::Access access_;
  std::set<std::string> needed_;
  /// Written by this run, in a directory that only root can reach.
  std::set<std::string> just_verified_;
};

}  // namespace slurmboot
