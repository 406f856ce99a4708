#include "agent/system_files.h"

#include <algorithm>

#include "base/diff.h"

namespace slurmboot {

std::string stale_reason(const SystemFiles& files) {
  const auto stale = std::ranges::find_if_not(files, &SystemFile::is_in_place);
  if (stale == files.end()) return "";
  return stale->path.string() + (fs::exists(stale->path) ? " differs" : " is missing");
}

std::string preview_files(const SystemFiles& files) {
  std::string text;
  for (const SystemFile& file : files) {
    if (file.is_in_place()) continue;
    const auto present = read_file_if_present(file.path);
    text += (present ? "update " : "create ") + file.path.string() + "\n";
    if (present && (file.permissions.mode & S_IROTH) != 0)
      text += unified_diff(*present, file.content);
  }
  return text;
}

bool install_files(const SystemFiles& files) {
  bool changed = false;
  for (const SystemFile& file : files) {
    if (file.is_in_place()) continue;
    fs::create_directories(file.path.parent_path());
    replace_file(file.path, file.content, file.permissions);
    changed = true;
  }
  return changed;
}

}  // namespace slurmboot
