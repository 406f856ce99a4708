#pragma once

#include <functional>

#include "base/file.h"

namespace slurmboot {

/// An exclusive lock that the kernel releases when its holder ends, however it ends.
class FileLock {
 public:
  /// Creates the file if need be. If another process holds it, calls `on_wait` and waits.
  explicit FileLock(const fs::path& path, const std::function<void()>& on_wait = {});

  /// Looks without taking the lock or creating the file.
  static bool is_held(const fs::path& path);

 private:
  UniqueFd fd_;
};

}  // namespace slurmboot
