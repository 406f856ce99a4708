#include "agent/edit_watch.h"

#include <algorithm>

#include "base/error.h"

namespace slurmboot {
namespace {

size_t signature_at(const fs::path& path) {
  struct stat info{};
  if (::lstat(path.c_str(), &info) != 0) return 0;
  // A directory's times change with what is in it.
  return std::hash<std::string>()(
      S_ISDIR(info.st_mode) ? fmt::format("{}:{}:{}", info.st_mode, info.st_uid, info.st_gid)
                            : signature_of(info));
}

}  // namespace

Edit EditWatch::edit_of(const fs::path& path) const {
  const Strings row = journal_.get("edit", path.string(), 3);
  return {row[0], row[1], row[2]};
}

std::string EditWatch::state_of(const fs::path& path) const {
  try {
    DirectoryWalker walker;
    const OnDisk found = look_at(path, walker);
    return fmt::format("{} {:o} {}:{}", ledger_.mark_at(path, found), found.info.st_mode,
                       found.info.st_uid, found.info.st_gid);
  } catch (const Interrupted&) {
    throw;
  } catch (const Error&) {
    return "out of reach";
  }
}

bool EditWatch::is_as_left(const fs::path& path, const Edit& edit) const {
  return state_of(path) == edit.result;
}

void EditWatch::watch(const Placement& placement) {
  std::vector<size_t>& signatures = signatures_[&placement] = {};
  for (const Entry& entry : placement.entries())
    signatures.push_back(signature_at(placement.path_of(entry)));
}

void EditWatch::attribute_changes(const std::string& editor) {
  for (auto& [placement, signatures] : signatures_) {
    for (size_t index = 0; index < signatures.size(); ++index) {
      const Entry& entry = placement->entries()[index];
      const fs::path path = placement->path_of(entry);
      const size_t now = signature_at(path);
      if (std::exchange(signatures[index], now) == now) continue;
      // Of several scripts that edit one file, each is remembered.
      Strings editors = split(edit_of(path).editor, "\n");
      if (!std::ranges::contains(editors, editor)) editors.push_back(editor);
      journal_.stage("edit", path.string(), {join(editors, "\n"), mark_of(entry), state_of(path)});
    }
  }
  journal_.flush();
}

}  // namespace slurmboot
