#include "agent/storage/mount_table.h"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace slurmboot {

bool Mounted::is_network() const {
  return type == "nfs" || type == "nfs4" || type == "lustre" || type == "cifs" || type == "fuse" ||
         type == "fuse.gcsfuse" || type == "fuse.daos";
}

std::vector<Mounted> read_mount_table() {
  std::vector<Mounted> table;
  for (const std::string& line : split(read_file("/proc/self/mountinfo"), "\n")) {
    const Strings fields = split(line, " ");
    const auto dash = std::ranges::find(fields, "-");
    if (fields.end() - dash < 3) continue;
    table.push_back(
        {octal_unescape(dash[2]), octal_unescape(fields[4]), dash[1], octal_unescape(fields[3])});
  }
  return table;
}

std::optional<Mounted> mounted_at(const std::string& target) {
  std::optional<Mounted> top;
  for (const Mounted& mounted : read_mount_table()) {
    if (mounted.target == target && mounted.type != "autofs") top = mounted;
    // A later mount on a parent hides it.
    if (mounted.target != target && mounted.target != "/" && is_within(target, mounted.target))
      top.reset();
  }
  return top;
}

void sync_local_disks() {
  std::set<std::string> done;
  for (const Mounted& mounted : read_mount_table()) {
    const bool is_disk =
        mounted.target == "/" || (mounted.source.starts_with("/dev/") && !mounted.is_network());
    if (!is_disk || done.contains(mounted.source)) continue;
    const UniqueFd fd(::open(mounted.target.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!fd) continue;
    if (::syncfs(fd.get()) != 0) throw_errno("write out", mounted.target);
    done.insert(mounted.source);
  }
}

std::string octal_escape(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    out += byte <= ' ' || c == '\\' || c == '#' || c == '"' ? fmt::format("\\{:03o}", byte)
                                                            : std::string(1, c);
  }
  return out;
}

std::string octal_unescape(std::string_view text) {
  std::string out;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = text[at] == '\\' && at + 3 < text.size()
                          ? parse_number<unsigned char>(text.substr(at + 1, 3), 8)
                          : std::nullopt;
    out += byte ? static_cast<char>(*byte) : text[at];
    if (byte) at += 3;
  }
  return out;
}

}  // namespace slurmboot
