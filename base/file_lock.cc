#include "base/file_lock.h"

#include <fcntl.h>

#include "base/retry.h"

namespace slurmboot {

FileLock::FileLock(const fs::path& path, const std::function<void()>& on_wait)
    : fd_(open_file(path, O_RDWR | O_CREAT)) {
  // F_OFD_SETLKW would not notice a held signal.
  bool told = false;
  const auto tell_once = [&](const std::string&) {
    if (!std::exchange(told, true) && on_wait) on_wait();
  };
  retry({Clock::time_point::max(), Milliseconds(50), tell_once}, [&] {
    struct flock request = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (::fcntl(fd_.get(), F_OFD_SETLK, &request) == 0) return;
    if (errno != EAGAIN) throw_errno("lock", path.string());
    throw TransientError("{} is locked", path.string());
  });
}

bool FileLock::is_held(const fs::path& path) {
  const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct flock request = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  return fd && ::fcntl(fd.get(), F_OFD_GETLK, &request) == 0 && request.l_type != F_UNLCK;
}

}  // namespace slurmboot
