#pragma once

#include "manifest/chunk_codec.h"
#include "manifest/cluster.h"
#include "runners/ledger.h"

namespace slurmboot {

/// One runner's files at their destination.
class Placement {
 public:
  /// Says which entries this run may touch.
  using Filter = std::function<bool(const fs::path&, const Entry&)>;

  /// Relative destinations go below `work_directory`, which only root can reach.
  Placement(const Runner& runner, const fs::path& work_directory, ChunkReader read, Ledger& ledger);

  const fs::path& root() const { return root_; }
  const std::vector<Entry>& entries() const { return entries_; }
  fs::path path_of(const Entry& entry) const {
    return entry.path.empty() ? root_ : root_ / entry.path;
  }
  const Entry* entry_at(const std::string& path) const;

  /// The indices of the entries that are missing, or differ in content, mode or owner.
  std::vector<size_t> differences(const Filter& filter) const;

  /// What `install` would change, with diffs of small text files.
  std::string preview(const Filter& filter) const;

  /// Mends the differences, and says whether there were any. Every file is written beside its
  /// target before the first is renamed, so a reader sees the old or the new, and a full disk
  /// changes nothing. `is_shared` tells which paths are on a share.
  bool install(const Filter& filter, const std::function<bool(const fs::path&)>& is_shared) const;

 private:
  class Installation;

  Permissions permissions_for(const Entry& entry, const OnDisk& found,
                              const Permissions& named) const;
  Permissions named_permissions() const;
  bool differs(const Entry& entry, const Permissions& named, DirectoryWalker& walker) const;

  const Runner& runner_;
  fs::path root_;
  ChunkReader read_;
  Ledger& ledger_;
  std::vector<Entry> entries_;
};

}  // namespace slurmboot
