#pragma once

#include "runners/file.h"

namespace slurmboot {

/// What a script did to a file that an earlier runner delivered: unpacked and deleted it, say, or
/// filled in an address. That is the node's intended state, not drift.
struct Edit {
  /// The names of the scripts, one a line; empty if the file was not edited.
  std::string editor;
  /// The file's mark as delivered.
  std::string delivered;
  /// Its mark, mode and owner as the script left it.
  std::string result;
};

/// Finds and remembers such edits.
class EditWatch {
 public:
  EditWatch(Journal& journal, Ledger& ledger) : journal_(journal), ledger_(ledger) {}

  Strings edited_paths() const { return journal_.keys("edit"); }
  Edit edit_of(const fs::path& path) const;
  bool is_as_left(const fs::path& path, const Edit& edit) const;

  /// Takes the placement's files as they are now as the state to compare with.
  void watch(const Placement& placement);
  bool is_watching(const Placement& placement) const { return signatures_.contains(&placement); }
  /// For after the agent's own writes.
  void unwatch(const Placement& placement) { signatures_.erase(&placement); }

  void unwatch_all() { signatures_.clear(); }

  /// Records every watched file that has changed as the work of `editor`.
  void attribute_changes(const std::string& editor);

 private:
  std::string state_of(const fs::path& path) const;

  Journal& journal_;
  Ledger& ledger_;
  std::map<const Placement*, std::vector<size_t>> signatures_;
};

}  // namespace slurmboot
