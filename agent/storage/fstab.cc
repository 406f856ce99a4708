#include "agent/storage/fstab.h"

#include <fmt/core.h>

#include "agent/state.h"
#include "agent/storage/mount_table.h"

namespace slurmboot {
namespace {

constexpr const char* kFstab = "/etc/fstab";
constexpr std::string_view kTag = "x-slurmboot=";

std::optional<FstabEntry> parse_line(std::string_view line) {
  const Strings fields = split(line, " \t\r");
  if (fields.size() < 3 || fields[0].starts_with('#')) return std::nullopt;
  FstabEntry entry{octal_unescape(fields[0]), tidy_path(octal_unescape(fields[1])), fields[2]};
  Strings options;
  for (const std::string& option : split(fields.size() > 3 ? fields[3] : "", ",")) {
    if (option.starts_with(kTag)) {
      entry.owner = option.substr(kTag.size());
    } else {
      options.push_back(option);
    }
  }
  entry.options = join(options, ",");
  return entry;
}

}  // namespace

std::string FstabEntry::line() const {
  return fmt::format("{} {} {} {},{}{} 0 0\n", octal_escape(source), octal_escape(target), type,
                     options, kTag, owner);
}

std::vector<FstabEntry> parse_fstab(std::string_view text) {
  std::vector<FstabEntry> entries;
  for (const std::string_view line : split_lines(text)) {
    if (auto entry = parse_line(line)) entries.push_back(std::move(*entry));
  }
  return entries;
}

std::string with_entry(std::string_view text, const std::string& owner, const std::string& target,
                       const std::optional<FstabEntry>& entry) {
  std::string out;
  std::string pending = entry ? entry->line() : "";
  for (const std::string_view line : split_lines(text)) {
    const auto found = parse_line(line);
    const bool is_ours = found && found->owner == owner;
    // `mount -a` goes from the top, so a parent stands before what is mounted below it.
    if (is_ours && is_within(found->target, target)) out += std::exchange(pending, {});
    if (!is_ours || found->target != target) out.append(line).append("\n");
  }
  return out + pending;
}

std::vector<FstabEntry> read_fstab() {
  return parse_fstab(read_file_if_present(kFstab).value_or(""));
}

void write_fstab_entry(const std::string& owner, const std::string& target,
                       const std::optional<FstabEntry>& entry) {
  const FileLock lock = lock_node();
  const std::string before = read_file_if_present(kFstab).value_or("");
  const std::string after = with_entry(before, owner, target, entry);
  if (after == before) return;
  struct stat info = {.st_mode = 0644};
  ::stat(kFstab, &info);
  replace_file(fs::weakly_canonical(kFstab), after,
               {info.st_mode & 07777, info.st_uid, info.st_gid});
}

}  // namespace slurmboot
