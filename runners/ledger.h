#pragma once

#include "base/journal.h"
#include "manifest/payload.h"
#include "runners/directory.h"
#include "runners/on_disk.h"

namespace slurmboot {

/// What we know of a path that we wrote. It is recorded before the write, so after a crash either
/// mark may be the one on disk.
struct Claim {
  /// Empty if the path is not ours.
  std::string mark;
  std::string earlier_mark;
  bool executable = false;
  /// On a share, where other nodes may depend on it.
  bool shared = false;
  /// Whether what we replaced was kept.
  bool has_original = false;
};

/// The files that a bundle has put on this node, and what they replaced.
class Ledger {
 public:
  /// `originals` is a private directory; `boot` identifies this boot and `node`, in a few letters,
  /// this machine.
  Ledger(Journal& journal, fs::path originals, std::string boot, std::string node)
      : journal_(journal),
        originals_(std::move(originals)),
        boot_(std::move(boot)),
        node_(std::move(node)) {}

  /// As `mark_of`; "-" for nothing. Large files are read only if they may have changed.
  std::string mark_at(const fs::path& path, const OnDisk& found);

  /// Spares `mark_at` the reading of a large file that was just written.
  void note_written(const fs::path& path, const Entry& entry, DirectoryWalker& walker);

  Claim claim_on(const fs::path& path) const;
  /// Also forgets any script's edit of the version that this one replaces.
  void claim(const fs::path& path, const Claim& claim);
  /// They make the claims so far survive a crash, and a power cut.
  void flush() { journal_.flush(); }
  void sync() { journal_.sync(); }

  /// Copies a file or symlink that is about to be replaced.
  void keep_original(const fs::path& path, const OnDisk& found);

  /// Where a new version is written first: the same on every run, so that a crash leaves nothing
  /// for long, and different on every node, since the directory may be on a share.
  std::string temporary_name(const fs::path& path) const;

  /// Brackets the time during which a directory may hold temporary files.
  void begin_writing_in(const fs::path& directory) {
    journal_.set("writing", directory.string(), {"yes"});
  }
  void end_writing_in(const fs::path& directory) {
    journal_.stage("writing", directory.string(), {});
  }
  /// The directories in which a killed run may have left some, and their removal.
  Strings littered() const { return journal_.keys("writing"); }
  void sweep(const fs::path& directory, DirectoryWalker& walker);

  /// The claimed paths that `select` accepts, children before their directories.
  Strings claimed(const std::function<bool(const std::string&)>& select) const;

  /// Removes a dropped path, or puts back what it replaced, if it is unmodified and on a local
  /// disk. Either way it is ours no longer. Returns what was done, or why not.
  std::string release(const fs::path& path, const std::function<bool(const fs::path&)>& is_shared,
                      DirectoryWalker& walker);

 private:
  void remember(const fs::path& path, const OnDisk& found, const std::string& mark);
  fs::path original_of(const fs::path& path) const;
  std::string temporary_prefix() const;
  std::string undo(const fs::path& path, const Claim& claim, DirectoryWalker& walker);

  Journal& journal_;
  fs::path originals_;
  std::string boot_;
  std::string node_;
};

}  // namespace slurmboot
