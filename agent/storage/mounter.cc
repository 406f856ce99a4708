#include "agent/storage/mounter.h"

#include <sys/vfs.h>

#include <atomic>
#include <memory>

#include "agent/step.h"
#include "agent/storage/mount_table.h"
#include "base/parallel.h"
#include "base/process.h"

namespace slurmboot {
namespace {

constexpr Seconds kProbeLimit{5};
constexpr Seconds kUnmountLimit{30};

}  // namespace

void require_mount_helper(const std::string& type) {
  const char* package = type.starts_with("nfs") ? "nfs-common (Debian, Ubuntu) or nfs-utils (Rocky)"
                        : type == "lustre"      ? "the Lustre client"
                        : type == "gcsfuse"     ? "gcsfuse"
                                                : nullptr;
  if (package == nullptr || find_program("mount." + type)) return;
  throw Error(
      "this node has no mount.{}; install {} in the image, or in a runner with phase: "
      "before_mounts",
      type, package);
}

void try_mount(const FstabEntry& entry, Seconds limit) {
  Strings options = split(entry.options, ",");
  // These would let mount report success with nothing mounted.
  std::erase_if(options,
                [](const std::string& option) { return option == "nofail" || option == "bg"; });
  if (entry.type.starts_with("nfs")) options.emplace_back("retry=0");
  const ExitStatus status =
      run({.argv = {"mount", "-t", entry.type, "-o",
                    options.empty() ? "defaults" : join(options, ","), entry.source, entry.target},
           .timeout = limit});
  if (status.ok()) return;
  const std::string message =
      fmt::format("cannot mount {} on {}: mount {}", entry.source, entry.target, status.describe());
  for (const char* hopeless :
       {"incorrect mount option", "unknown filesystem type", "wrong fs type", "No such device"}) {
    if (status.output.contains(hopeless)) throw Error("{}", message);
  }
  throw TransientError("{}", message);
}

void unmount(const std::string& target) {
  const ExitStatus status = run({.argv = {"umount", "--no-canonicalize", target},
                                 .environment = {{"LC_ALL", "C"}},
                                 .timeout = kUnmountLimit});
  if (status.ok()) return;
  if (status.output.contains("busy")) {
    throw Deferred("{} is in use; run `agent` again when it is not", target);
  }
  if (status.kind == ExitStatus::Kind::kTimedOut) {
    throw Deferred("the server of {} does not answer; run `agent` again when it does, or reboot",
                   target);
  }
  throw Error("cannot unmount {}: umount {}", target, status.describe());
}

Health probe_mount(const std::string& target) {
  const auto failure = std::make_shared<std::atomic<int>>(0);
  const bool answered = finishes_within(kProbeLimit, [target, failure] {
    struct statfs info{};
    if (::statfs(target.c_str(), &info) != 0) *failure = errno;
  });
  if (*failure == ESTALE || *failure == ENOTCONN) return Health::kStale;
  return answered && *failure == 0 ? Health::kGood : Health::kSilent;
}

}  // namespace slurmboot
