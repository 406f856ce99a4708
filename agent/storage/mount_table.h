#pragma once

#include <optional>
#include <string>
#include <vector>

namespace slurmboot {

/// A file system that is mounted now.
struct Mounted {
  std::string source;
  std::string target;
  std::string type;
  /// The directory of that file system which shows at `target`.
  std::string root;

  bool is_network() const;
};

/// From the kernel's table, so a dead server cannot block it. Later ones cover earlier ones.
std::vector<Mounted> read_mount_table();

/// What shows at exactly `target`, if anything is mounted there.
std::optional<Mounted> mounted_at(const std::string& target);

/// Writes out all that is cached for local disks. Unlike sync(2), it never waits for a dead server.
void sync_local_disks();

/// fstab, exports and the kernel's table all write awkward characters as \\ooo.
std::string octal_escape(std::string_view text);
std::string octal_unescape(std::string_view text);

}  // namespace slurmboot
