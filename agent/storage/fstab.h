#pragma once

#include <optional>
#include <string>
#include <vector>

namespace slurmboot {

struct FstabEntry {
  std::string source;
  std::string target;
  std::string type;
  /// Without the owner's tag.
  std::string options;
  /// The key of the bundle that wrote it; empty for anyone else's line.
  std::string owner;

  /// Our own lines carry the option x-slurmboot=KEY, which mount(8) passes to nobody.
  std::string line() const;
  bool operator==(const FstabEntry&) const = default;
};

/// The lines that mount something; comments and malformed lines are passed over.
std::vector<FstabEntry> parse_fstab(std::string_view text);

/// `text` with the owner's line for `target` replaced, added or, given nothing, removed.
/// All other lines keep their bytes and their order.
std::string with_entry(std::string_view text, const std::string& owner, const std::string& target,
                       const std::optional<FstabEntry>& entry);

/// The same on /etc/fstab.
std::vector<FstabEntry> read_fstab();
void write_fstab_entry(const std::string& owner, const std::string& target,
                       const std::optional<FstabEntry>& entry);

}  // namespace slurmboot
