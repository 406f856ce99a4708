#include "runners/ledger.h"

#include <fcntl.h>
#include <sys/sysinfo.h>
#include <sys/xattr.h>

#include <algorithm>
#include <boost/filesystem/directory.hpp>
#include <climits>

#include "base/error.h"
#include "base/parallel.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

/// Reading a smaller file costs less than remembering it.
constexpr off_t kRememberedSize = 1 << 20;

UniqueFd open_found(const OnDisk& found, const fs::path& path) {
  UniqueFd fd(::openat(found.directory, found.name.c_str(),
                       O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!fd) throw_errno("read", path.string());
  return fd;
}

std::string target_of(const OnDisk& found, const fs::path& path) {
  std::array<char, PATH_MAX> target{};
  if (::readlinkat(found.directory, found.name.c_str(), target.data(), target.size() - 1) < 0) {
    throw_errno("read", path.string());
  }
  return target.data();
}

std::string hash_file(const OnDisk& found, const fs::path& path) {
  const UniqueFd fd = open_found(found, path);
  const auto size = static_cast<uint64_t>(found.info.st_size);
  Strings pieces((size + kChunkBytes - 1) / kChunkBytes);
  parallel_for(pieces.size(), 4, [&](size_t index, size_t /*worker*/) {
    const uint64_t at = index * kChunkBytes;
    pieces[index] = sha256(read_at(fd, at, std::min(kChunkBytes, size - at), path));
  });
  return mark_of({.value = content_digest(pieces)});
}

/// Copies a file or a symlink, with its owner and mode, to `name` in `directory`.
void copy_entry(const OnDisk& from, int directory, const std::string& name, const fs::path& shown) {
  const struct stat& info = from.info;
  if (S_ISLNK(info.st_mode)) {
    ::unlinkat(directory, name.c_str(), 0);
    if (::symlinkat(target_of(from, shown).c_str(), directory, name.c_str()) != 0 ||
        ::fchownat(directory, name.c_str(), info.st_uid, info.st_gid, AT_SYMLINK_NOFOLLOW) != 0) {
      throw_errno("copy", shown.string());
    }
    return;
  }
  const UniqueFd in = open_found(from, shown);
  const UniqueFd out = create_in(directory, name, shown);
  try {
    for (uint64_t at = 0, size = size_of(in); at < size; at += kChunkBytes) {
      write_at(out, at, read_at(in, at, std::min(kChunkBytes, size - at), shown), shown);
    }
    copy_access_rules(from, out);
    set_permissions(out, {info.st_mode & 07777, info.st_uid, info.st_gid}, shown);
    sync_file(out, shown);
  } catch (const Error&) {
    ::unlinkat(directory, name.c_str(), 0);
    throw;
  }
}

bool predates_boot(const struct stat& info) {
  struct sysinfo system {};
  ::sysinfo(&system);
  return info.st_ctim.tv_sec < std::time(nullptr) - system.uptime - 1;
}

}  // namespace

OnDisk look_at(const fs::path& path, DirectoryWalker& walker) {
  OnDisk found{walker.find(path.parent_path()), path.filename().string()};
  if (found.directory >= 0 &&
      ::fstatat(found.directory, found.name.c_str(), &found.info, AT_SYMLINK_NOFOLLOW) != 0 &&
      errno != ENOENT) {
    throw_errno("examine", path.string());
  }
  return found;
}

std::string signature_of(const struct stat& info) {
  return fmt::format("{}:{}:{}.{}", info.st_ino, info.st_size, info.st_ctim.tv_sec,
                     info.st_ctim.tv_nsec);
}

std::string mark_of(const Entry& entry) {
  if (entry.kind == Entry::Kind::kDirectory) return "d";
  return entry.is_file() ? entry.value.substr(0, kComparedDigits) : "l" + entry.value;
}

UniqueFd create_in(int directory, const std::string& name, const fs::path& shown) {
  const auto create = [&] {
    return UniqueFd(
        ::openat(directory, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  };
  UniqueFd fd = create();
  if (!fd && errno == EEXIST && ::unlinkat(directory, name.c_str(), 0) == 0) fd = create();
  if (!fd) throw_errno("write", shown.string());
  return fd;
}

void copy_access_rules(const OnDisk& from, const UniqueFd& to) {
  const std::string path = fmt::format("/proc/self/fd/{}/{}", from.directory, from.name);
  for (const char* name : {"security.selinux", "system.posix_acl_access"}) {
    std::array<char, 8192> value;
    const ssize_t size = ::lgetxattr(path.c_str(), name, value.data(), value.size());
    // A file system that refuses the attribute does not enforce it either.
    if (size > 0) ::fsetxattr(to.get(), name, value.data(), static_cast<size_t>(size), 0);
  }
}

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
  const auto has = [&](char flag) { return row[2].find(flag) != std::string::npos; };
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
