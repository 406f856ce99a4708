#include "base/file.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"

namespace slurmboot {
namespace {

std::string read_to_end(const UniqueFd& fd, const fs::path& path, size_t limit) {
  std::string content;
  content.reserve(std::min<uint64_t>(size_of(fd), limit));
  std::array<char, 65536> block;
  while (const ssize_t count = ::read(fd.get(), block.data(), block.size())) {
    if (count < 0) throw_errno("read", path.string());
    content.append(block.data(), static_cast<size_t>(count));
    if (content.size() > limit) {
      throw InputError("{} is larger than the limit of {} MiB", path.string(), limit >> 20);
    }
  }
  return content;
}

}  // namespace

bool Permissions::satisfied_by(const struct stat& info) const {
  return (info.st_mode & 07777) == mode && (owner == kSameOwner || owner == info.st_uid) &&
         (group == kSameOwner || group == info.st_gid);
}

UniqueFd open_file(const fs::path& path, int flags, mode_t mode) {
  UniqueFd fd(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!fd) throw_errno("open", path.string());
  return fd;
}

uint64_t size_of(const UniqueFd& fd) {
  struct stat info{};
  if (::fstat(fd.get(), &info) != 0) throw_errno("examine", "an open file");
  return static_cast<uint64_t>(info.st_size);
}

std::string read_at(const UniqueFd& fd, uint64_t offset, size_t length, const fs::path& name) {
  std::string bytes(length, '\0');
  size_t done = 0;
  while (done < length) {
    const ssize_t count =
        ::pread(fd.get(), &bytes[done], length - done, static_cast<off_t>(offset + done));
    if (count < 0) throw_errno("read", name.string());
    if (count == 0) break;
    done += static_cast<size_t>(count);
  }
  bytes.resize(done);
  return bytes;
}

void write_at(const UniqueFd& fd, uint64_t offset, std::string_view bytes, const fs::path& name) {
  while (!bytes.empty()) {
    const ssize_t count =
        ::pwrite(fd.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) throw_errno("write", name.string());
    bytes.remove_prefix(static_cast<size_t>(count));
    offset += static_cast<uint64_t>(count);
  }
}

std::string read_file(const fs::path& path, size_t limit) {
  return read_to_end(open_file(path, O_RDONLY), path, limit);
}

std::optional<std::string> read_file_if_present(const fs::path& path) {
  const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (fd) return read_to_end(fd, path, SIZE_MAX);
  // ESRCH: a process under /proc that has just ended.
  if (errno == ENOENT || errno == ENOTDIR || errno == ESRCH) return std::nullopt;
  throw_errno("open", path.string());
}

void set_permissions(const UniqueFd& fd, const Permissions& permissions, const fs::path& name) {
  // chown clears the set-user-ID bit, so it goes first.
  const bool owned = permissions.owner != kSameOwner || permissions.group != kSameOwner;
  if (owned && ::fchown(fd.get(), permissions.owner, permissions.group) != 0) {
    throw_errno("set the owner of", name.string());
  }
  if (::fchmod(fd.get(), permissions.mode) != 0) throw_errno("set the mode of", name.string());
}

void sync_file(const UniqueFd& fd, const fs::path& name) {
  if (::fsync(fd.get()) != 0) throw_errno("write", name.string());
}

void ensure_directory(const fs::path& path, const Permissions& permissions) {
  struct stat info{};
  if (::stat(path.c_str(), &info) != 0) {
    if (path.has_parent_path()) fs::create_directories(path.parent_path());
    if (::mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) throw_errno("create", path.string());
  } else if (permissions.satisfied_by(info)) {
    return;
  }
  set_permissions(open_file(path, O_RDONLY | O_DIRECTORY), permissions, path);
}

bool is_within(std::string_view path, std::string_view directory) {
  return path.starts_with(directory) && (path.size() == directory.size() ||
                                         directory.ends_with('/') || path[directory.size()] == '/');
}

PendingFile::PendingFile(fs::path target)
    : target_(std::move(target)),
      temporary_((target_.parent_path() / ".slurmboot-XXXXXX").string()),
      fd_(::mkostemp(temporary_.data(), O_CLOEXEC)) {
  if (!fd_) throw_errno("write", target_.string());
}

PendingFile::~PendingFile() {
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void PendingFile::commit(const Permissions& permissions, Durability durability) {
  set_permissions(fd_, permissions, target_);
  if (durability == Durability::kSynced) sync_file(fd_, target_);
  if (::rename(temporary_.c_str(), target_.c_str()) != 0) throw_errno("replace", target_.string());
  temporary_.clear();
  if (durability == Durability::kSynced) {
    sync_file(open_file(fs::absolute(target_).parent_path(), O_RDONLY | O_DIRECTORY), target_);
  }
}

void replace_file(const fs::path& path, std::string_view content, const Permissions& permissions,
                  Durability durability) {
  PendingFile file(path);
  write_at(file.fd(), 0, content, path);
  file.commit(permissions, durability);
}

bool file_matches(const fs::path& path, std::string_view content, const Permissions& permissions) {
  struct stat info{};
  return ::stat(path.c_str(), &info) == 0 && permissions.satisfied_by(info) &&
         read_file_if_present(path) == content;
}

TemporaryDirectory::TemporaryDirectory(const fs::path& parent) {
  std::string name = (parent / "slurmboot-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) throw_errno("create a directory in", parent.string());
  path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  boost::system::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string tidy_path(const std::string& path) {
  Strings parts = split(path, "/");
  std::erase(parts, ".");
  return (path.starts_with('/') ? "/" : "") + join(parts, "/");
}

std::string create_once(const fs::path& path, const std::string& content,
                        const Permissions& permissions) {
  if (auto present = read_file_if_present(path)) return *present;
  // link fails if the name exists, and is atomic on NFS too.
  const fs::path candidate = path.string() + "." + to_hex(random_bytes(8));
  replace_file(candidate, content, permissions);
  const int cause = ::link(candidate.c_str(), path.c_str()) == 0 ? 0 : errno;
  fs::remove(candidate);
  if (cause != 0 && cause != EEXIST) {
    errno = cause;
    throw_errno("create", path.string());
  }
  sync_file(open_file(path.parent_path(), O_RDONLY), path);
  return read_file(path);
}

}  // namespace slurmboot
