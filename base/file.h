#pragma once

#include <sys/stat.h>

#include <boost/filesystem/operations.hpp>
#include <boost/filesystem/path.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/unique_fd.h"

/// Every function here throws Error, naming the path, when the system call fails.

namespace slurmboot {

namespace fs = boost::filesystem;

/// chown's "leave it as it is".
inline constexpr uid_t kSameOwner = static_cast<uid_t>(-1);

struct Permissions {
  mode_t mode = 0600;
  uid_t owner = kSameOwner;
  gid_t group = kSameOwner;

  bool satisfied_by(const struct stat& info) const;
};

UniqueFd open_file(const fs::path& path, int flags, mode_t mode = 0600);
uint64_t size_of(const UniqueFd& fd);

/// `length` bytes from `offset`, or fewer where the file ends.
std::string read_at(const UniqueFd& fd, uint64_t offset, size_t length, const fs::path& name);
void write_at(const UniqueFd& fd, uint64_t offset, std::string_view bytes, const fs::path& name);

/// Works on pipes and /proc too. Throws InputError past `limit` bytes.
std::string read_file(const fs::path& path, size_t limit = SIZE_MAX);
std::optional<std::string> read_file_if_present(const fs::path& path);

void set_permissions(const UniqueFd& fd, const Permissions& permissions, const fs::path& name);
void sync_file(const UniqueFd& fd, const fs::path& name);

/// Creates `path` and any missing parents (0755), and gives `path` the permissions.
void ensure_directory(const fs::path& path, const Permissions& permissions);

/// Whether `path` is `directory` or lies below it, by name alone.
bool is_within(std::string_view path, std::string_view directory);

/// Whether a write must survive a power cut that follows it at once.
enum class Durability { kSynced, kUnsynced };

/// A file being written beside its target. It replaces the target whole on `commit`, or vanishes.
class PendingFile {
 public:
  explicit PendingFile(fs::path target);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const UniqueFd& fd() const { return fd_; }
  void commit(const Permissions& permissions, Durability durability);

 private:
  fs::path target_;
  std::string temporary_;
  UniqueFd fd_;
};

void replace_file(const fs::path& path, std::string_view content, const Permissions& permissions,
                  Durability durability = Durability::kSynced);

/// Whether `path` is a file with just this content and these permissions.
bool file_matches(const fs::path& path, std::string_view content, const Permissions& permissions);

/// An empty directory that is removed with all it holds.
class TemporaryDirectory {
 public:
  explicit TemporaryDirectory(const fs::path& parent = fs::temp_directory_path());
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// Without repeated or trailing slashes, or `.` parts.
std::string tidy_path(const std::string& path);

/// The secret in `path`, which is first created if there is none. Of several nodes that try at
/// once, on a share, all get the same.
std::string create_once(const fs::path& path, const std::string& content,
                        const Permissions& permissions);

}  // namespace slurmboot
