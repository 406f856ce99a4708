#include "runners/packages.h"

#include <fcntl.h>

namespace slurmboot {
namespace {

void refuse_while_locked() {
  for (const char* path :
       {"/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock", "/var/lib/apt/lists/lock",
        "/var/cache/apt/archives/lock", "/var/lib/rpm/.rpm.lock"}) {
    const UniqueFd fd(::open(path, O_RDONLY | O_CLOEXEC));
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (!fd || ::fcntl(fd.get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) continue;
    const auto name = read_file_if_present(fmt::format("/proc/{}/comm", lock.l_pid));
    throw TransientError("waiting for process {} ({}), which holds {}", lock.l_pid,
                         trim(name.value_or("unknown")), path);
  }
}

ExitStatus run_when_unlocked(Command command, Strings argv, const RetryPolicy& policy) {
  command.argv = std::move(argv);
  command.environment["DEBIAN_FRONTEND"] = "noninteractive";
  ExitStatus status;
  retry(policy, [&] {
    refuse_while_locked();
    status = run(command);
    // Someone may have taken the lock since we looked.
    if (!status.ok()) refuse_while_locked();
  });
  return status;
}

}  // namespace

void install_package(const Package& package, const Command& like, const Notify& notify) {
  const RetryPolicy policy{deadline_after(like.timeout), Seconds(2), notify};
  Strings install{"dnf", "install", "-y"};
  std::string names = package.rpm;
  if (find_program("apt-get")) {
    // One broken repository fails the update; whether that matters shows in the install.
    run_when_unlocked(like, {"apt-get", "update"}, policy);
    install = {"apt-get", "install", "-y", "--no-install-recommends"};
    names = package.deb;
  } else if (!find_program("dnf")) {
    throw Error("this node has neither apt-get nor dnf");
  }
  for (const std::string& name : split(names, " ")) install.push_back(name);
  const ExitStatus status = run_when_unlocked(like, install, policy);
  if (!status.ok()) throw Error("`{}` {}", join(install, " "), status.describe());
}

}  // namespace slurmboot
