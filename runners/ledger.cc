#include "runners/ledger.h"

#include <fcntl.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <boost/filesystem/directory.hpp>

#include "base/error.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

/// Reading a smaller file costs less than remembering it.
constexpr off_t kRememberedSize = 1 << 20;

bool predates_boot(const struct stat& info) {
  struct sysinfo system{};
  ::sysinfo(&system);
  return info.st_ctim.tv_sec < std::time(nullptr) - system.uptime - 1;
}

}  // namespace

std::string Ledger::mark_at(const fs::path& path, const OnDisk& found) {
  const mode_t mode = found.info.st_mode;
  if (!found.exists()) return "-";
  if (S_ISDIR(mode)) return "d";
  if (S_ISLNK(mode)) return "l" + target_of(found, path);
  if (!S_ISREG(mode)) return "?";
  if (found.info.st_size < kRememberedSize) return hash_file(found, path);

  // A power cut can keep a file's size and times and lose its data. So what was seen holds for this
  // boot only, unless the file had already come through a reboot.
  const Strings seen = journal_.get("seen", path.string(), 3);
  if (seen[0] == signature_of(found.info) && (seen[2].empty() || seen[2] == boot_)) return seen[1];
  std::string mark = hash_file(found, path);
  remember(path, found, mark);
  return mark;
}

void Ledger::note_written(const fs::path& path, const Entry& entry, DirectoryWalker& walker) {
  if (entry.size >= kRememberedSize) remember(path, look_at(path, walker), mark_of(entry));
}

void Ledger::remember(const fs::path& path, const OnDisk& found, const std::string& mark) {
  journal_.set("seen", path.string(),
               {signature_of(found.info), mark, predates_boot(found.info) ? "" : boot_});
}

Claim Ledger::claim_on(const fs::path& path) const {
  const Strings row = journal_.get("file", path.string(), 3);
  const auto has = [&](char flag) { return row[2].contains(flag); };
  return {row[0], row[1], has('x'), has('s'), has('o')};
}

void Ledger::claim(const fs::path& path, const Claim& claim) {
  const std::string flags = fmt::format("{}{}{}", claim.executable ? "x" : "",
                                        claim.shared ? "s" : "", claim.has_original ? "o" : "");
  journal_.stage("edit", path.string(), {});
  journal_.stage("file", path.string(), {claim.mark, claim.earlier_mark, flags});
}

fs::path Ledger::original_of(const fs::path& path) const {
  return originals_ /
         (short_digest(sha256(path.string())) + "-" + path.filename().string().substr(0, 200));
}

void Ledger::keep_original(const fs::path& path, const OnDisk& found) {
  ensure_directory(originals_, {0700});
  const UniqueFd directory = open_file(originals_, O_RDONLY | O_DIRECTORY);
  copy_entry(found, directory.get(), original_of(path).filename().string(),
             "a copy of " + path.string());
  sync_file(directory, originals_);
}

std::string Ledger::temporary_prefix() const { return ".slurmboot-" + node_; }

std::string Ledger::temporary_name(const fs::path& path) const {
  return temporary_prefix() + sha256(path.filename().string()).substr(0, 16);
}

void Ledger::sweep(const fs::path& directory, DirectoryWalker& walker) {
  boost::system::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, gone)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with(temporary_prefix())) ::unlinkat(walker.find(directory), name.c_str(), 0);
  }
  journal_.set("writing", directory.string(), {});
}

Strings Ledger::claimed(const std::function<bool(const std::string&)>& select) const {
  Strings paths = journal_.keys("file", select);
  std::ranges::sort(paths, std::greater());
  return paths;
}

std::string Ledger::release(const fs::path& path,
                            const std::function<bool(const fs::path&)>& is_shared,
                            DirectoryWalker& walker) {
  const Claim claim = claim_on(path);
  std::string outcome = claim.shared || is_shared(path) ? "left in place: it is on a share"
                                                        : undo(path, claim, walker);
  journal_.stage("seen", path.string(), {});
  journal_.stage("edit", path.string(), {});
  journal_.set("file", path.string(), {});
  return outcome;
}

std::string Ledger::undo(const fs::path& path, const Claim& claim, DirectoryWalker& walker) {
  OnDisk found;
  try {
    found = look_at(path, walker);
  } catch (const Error& error) {
    // Otherwise one user's symlink would fail every run from now on.
    return fmt::format("left in place: {}", error.what());
  }
  const std::string temporary = temporary_name(path);
  ::unlinkat(found.directory, temporary.c_str(), 0);
  const std::string mark = mark_at(path, found);
  if (mark != claim.mark && mark != claim.earlier_mark) {
    return fmt::format(
        "{}{}", found.exists() ? "left in place: it was modified" : "already gone",
        claim.has_original ? "; what it replaced is in " + original_of(path).string() : "");
  }
  if (claim.has_original) {
    begin_writing_in(path.parent_path());
    DirectoryWalker private_walker;
    copy_entry(look_at(original_of(path), private_walker), found.directory, temporary, path);
    if (::renameat(found.directory, temporary.c_str(), found.directory, found.name.c_str()) != 0) {
      throw_errno("restore", path.string());
    }
    sync_file(open_file(path.parent_path(), O_RDONLY), path);
    end_writing_in(path.parent_path());
    // The copy goes last: a claim must never promise an original that is gone.
    journal_.set("file", path.string(), {});
    journal_.sync();
    fs::remove(original_of(path));
    return "put back as it was";
  }
  if (::unlinkat(found.directory, found.name.c_str(), mark == "d" ? AT_REMOVEDIR : 0) == 0)
    return "removed";
  if (errno == ENOTEMPTY || errno == EBUSY) return "left in place: it is not empty";
  throw_errno("remove", path.string());
}

}  // namespace slurmboot
