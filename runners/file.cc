#include "runners/file.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/accounts.h"
#include "base/diff.h"

namespace slurmboot {
namespace {

constexpr size_t kMostPreviewed = 50;

constexpr mode_t with_execute(mode_t mode) { return mode | (mode & 0444) >> 2; }

}  // namespace

Placement::Placement(const Runner& runner, const fs::path& work_directory, ChunkReader read,
                     Ledger& ledger)
    : runner_(runner),
      root_(fs::absolute(runner.destination, work_directory)),
      read_(std::move(read)),
      ledger_(ledger),
      entries_(read_entries(runner.payload, read_)) {}

const Entry* Placement::entry_at(const std::string& path) const {
  if (!is_within(path, root_.native())) return nullptr;
  return find_entry(entries_, path.substr(std::min(path.size(), root_.size() + 1)));
}

Permissions Placement::named_permissions() const {
  return {0, runner_.owner.empty() ? kSameOwner : find_user(runner_.owner),
          runner_.group.empty() ? kSameOwner : find_group(runner_.group)};
}

Permissions Placement::permissions_for(const Entry& entry, const OnDisk& found,
                                       const Permissions& named) const {
  const bool executable = entry.kind == Entry::Kind::kExecutable;
  const struct stat& old = found.info;
  // Anyone can leave a file in /tmp, hoping to own what replaces it.
  const bool planted =
      found.exists() && old.st_uid != ::geteuid() && is_public_directory(found.directory);
  Permissions wanted{entry.kind == Entry::Kind::kFile ? 0644U : 0755U,
                     planted ? ::geteuid() : kSameOwner};
  if (runner_.type == RunnerType::kData && found.exists() && !planted &&
      (entry.is_file() ? S_ISREG(old.st_mode) : S_ISDIR(old.st_mode))) {
    wanted = {old.st_mode & 07777, old.st_uid, old.st_gid};
    // What we made follows its source in being executable.
    const Claim claim = ledger_.claim_on(path_of(entry));
    if (!claim.mark.empty() && entry.is_file() && claim.executable != executable) {
      wanted.mode = executable ? with_execute(wanted.mode) : wanted.mode & ~0111U;
    }
  }
  if (runner_.mode) {
    const auto mode = static_cast<mode_t>(*runner_.mode);
    wanted.mode = entry.kind == Entry::Kind::kFile   ? mode
                  : entry.path.empty() && executable ? mode
                                                     : with_execute(mode);
  }
  if (named.owner != kSameOwner) wanted.owner = named.owner;
  if (named.group != kSameOwner) wanted.group = named.group;
  return wanted;
}

bool Placement::differs(const Entry& entry, const Permissions& named,
                        DirectoryWalker& walker) const {
  const fs::path path = path_of(entry);
  const OnDisk found = look_at(path, walker);
  if (!found.exists()) return true;
  if (entry.kind == Entry::Kind::kDirectory) {
    // A directory that was there before us, such as /etc, keeps its mode and owner.
    if (!S_ISDIR(found.info.st_mode)) return walker.find(path) < 0;
    if (ledger_.claim_on(path).mark.empty()) return false;
  }
  if (entry.is_file() && static_cast<uint64_t>(found.info.st_size) != entry.size) return true;
  if (entry.kind != Entry::Kind::kSymlink &&
      !permissions_for(entry, found, named).satisfied_by(found.info)) {
    return true;
  }
  return ledger_.mark_at(path, found) != mark_of(entry);
}

std::vector<size_t> Placement::differences(const Filter& filter) const {
  const Permissions named = named_permissions();
  DirectoryWalker walker;
  std::vector<size_t> indices;
  // The last directory that was not there: nothing below it needs a look.
  std::string absent = "nowhere";
  for (size_t index = 0; index < entries_.size(); ++index) {
    const Entry& entry = entries_[index];
    const fs::path path = path_of(entry);
    if (!filter(path, entry)) continue;
    const bool is_below_absent = is_within(path.native(), absent);
    if (!is_below_absent && !differs(entry, named, walker)) continue;
    indices.push_back(index);
    if (!is_below_absent && entry.kind == Entry::Kind::kDirectory && walker.find(path) < 0)
      absent = path.native();
  }
  return indices;
}

std::string Placement::preview(const Filter& filter) const {
  const std::vector<size_t> indices = differences(filter);
  const Permissions named = named_permissions();
  DirectoryWalker walker;
  std::string text;
  for (size_t shown = 0; shown < std::min(indices.size(), kMostPreviewed); ++shown) {
    const Entry& entry = entries_[indices[shown]];
    const fs::path path = path_of(entry);
    const OnDisk found = look_at(path, walker);
    const Permissions wanted = permissions_for(entry, found, named);
    text += fmt::format("{} {}", found.exists() ? "update" : "create", path.string());
    if (found.exists() && entry.kind != Entry::Kind::kSymlink && !wanted.satisfied_by(found.info)) {
      text += fmt::format(
          " (mode {:04o} -> {:04o}{})", found.info.st_mode & 07777, wanted.mode,
          Permissions{found.info.st_mode & 07777, wanted.owner, wanted.group}.satisfied_by(
              found.info)
              ? ""
              : ", new owner");
    }
    text += "\n";
    const bool is_plain = S_ISREG(found.info.st_mode);
    if (!entry.is_file() || (!found.exists() && runner_.type != RunnerType::kData) ||
        std::max<uint64_t>(entry.size, found.info.st_size) > kMaxDiffBytes) {
      continue;
    }
    // A file that others may not read may hold a secret, and plans get pasted into tickets.
    if (is_plain && (found.info.st_mode & S_IROTH) == 0) {
      text += "(not shown: the present file is private)\n";
      continue;
    }
    text += unified_diff(is_plain ? read_file(path) : "",
                         read_contents(runner_.payload, entries_, {indices[shown]}, read_)[0]);
  }
  if (indices.size() > kMostPreviewed)
    text += fmt::format("and {} more\n", indices.size() - kMostPreviewed);
  return text;
}

}  // namespace slurmboot
