#include "runners/on_disk.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include <algorithm>
#include <climits>

#include "base/error.h"
#include "base/parallel.h"
#include "base/sha256.h"
#include "base/text.h"

namespace slurmboot {
namespace {

UniqueFd open_found(const OnDisk& found, const fs::path& path) {
  UniqueFd fd(::openat(found.directory, found.name.c_str(),
                       O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!fd) throw_errno("read", path.string());
  return fd;
}

}  // namespace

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

std::string mark_of(const Entry& entry) {
  if (entry.kind == Entry::Kind::kDirectory) return "d";
  return entry.is_file() ? entry.value.substr(0, kComparedDigits) : "l" + entry.value;
}

}  // namespace slurmboot
