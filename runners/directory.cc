#include "runners/directory.h"

#include <fcntl.h>

#include <array>
#include <climits>

#include "base/error.h"
#include "base/text.h"

namespace slurmboot {
namespace {

constexpr int kMostSymlinks = 40;
constexpr int kDirectoryFlags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

bool is_ours(const struct stat& info) { return info.st_uid == 0 || info.st_uid == ::geteuid(); }

/// Empty if `name` is no symlink.
std::string trusted_target(int directory, const std::string& name, const fs::path& whole) {
  const UniqueFd link(::openat(directory, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  struct stat link_info{};
  struct stat directory_info{};
  if (::fstat(link.get(), &link_info) != 0 || !S_ISLNK(link_info.st_mode)) return "";
  if (::fstat(directory, &directory_info) != 0 || !is_ours(link_info) || !is_ours(directory_info)) {
    throw Error(
        "will not write below {}: {} is a symlink that an ordinary user controls; "
        "remove it, or name the real directory",
        whole.string(), name);
  }
  std::array<char, PATH_MAX> target{};
  if (::readlinkat(link.get(), "", target.data(), target.size() - 1) < 0) {
    throw_errno("read the symlink in", whole.string());
  }
  return target.data();
}

}  // namespace

int DirectoryWalker::find(const fs::path& directory) { return walk(directory, Missing::kReport); }

int DirectoryWalker::make(const fs::path& directory) { return walk(directory, Missing::kCreate); }

int DirectoryWalker::walk(const fs::path& directory, Missing missing) {
  if (fd_ && directory.native() == path_.native()) return fd_.get();
  UniqueFd at = open_file("/", kDirectoryFlags);
  Strings names = split(directory.string(), "/");
  for (int symlinks = 0; !names.empty();) {
    const std::string name = std::move(names.front());
    names.erase(names.begin());
    UniqueFd next(::openat(at.get(), name.c_str(), kDirectoryFlags));
    if (!next && errno == ENOENT) {
      if (missing == Missing::kReport) return -1;
      if (::mkdirat(at.get(), name.c_str(), 0755) != 0 && errno != EEXIST) {
        throw_errno("create", directory.string());
      }
      next = UniqueFd(::openat(at.get(), name.c_str(), kDirectoryFlags));
    }
    if (next) {
      at = std::move(next);
      continue;
    }
    if (errno != ENOTDIR) throw_errno("open", directory.string());
    const std::string target = trusted_target(at.get(), name, directory);
    if (target.empty() && missing == Missing::kReport) return -1;
    if (target.empty() || ++symlinks > kMostSymlinks) {
      throw Error("cannot create {}: {} is not a directory", directory.string(), name);
    }
    if (target.starts_with('/')) at = open_file("/", kDirectoryFlags);
    const Strings detour = split(target, "/");
    names.insert(names.begin(), detour.begin(), detour.end());
  }
  path_ = directory;
  fd_ = std::move(at);
  return fd_.get();
}

bool is_public_directory(int directory) {
  struct stat info{};
  return ::fstat(directory, &info) == 0 && (info.st_mode & S_IWOTH) != 0;
}

void refuse_squatted(const fs::path& path) {
  bool in_public = false;
  fs::path so_far;
  for (const fs::path& name : path) {
    struct stat info{};
    so_far /= name;
    if (::stat(so_far.c_str(), &info) != 0) throw_errno("examine", so_far.string());
    if (in_public && !is_ours(info)) {
      throw Error(
          "will not use {} as root: {} belongs to an ordinary user; remove it, or choose a place "
          "that only root can write to",
          path.string(), so_far.string());
    }
    in_public = in_public || (info.st_mode & S_IWOTH) != 0;
  }
}

}  // namespace slurmboot
