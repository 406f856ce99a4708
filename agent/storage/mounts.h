#pragma once

#include <mutex>

#include "agent/context.h"
#include "agent/step.h"
#include "agent/step_log.h"
#include "agent/storage/fstab.h"
#include "agent/storage/mount_table.h"
#include "agent/storage/mounter.h"

namespace slurmboot {

struct WantedMount {
  FstabEntry entry;
  bool optional = false;
  /// How long to keep trying; zero for ever.
  Seconds patience{300};
};

/// How a cluster file's mount reads in fstab. `controller` is the address that $controller means.
WantedMount wanted_mount(const Mount& mount, const std::string& controller,
                         const std::string& owner);

/// The mounts of a node whose Slurm is not ours.
std::vector<WantedMount> plain_mounts(const Context& context);

/// Brings a node's mounts, and its own lines in fstab, to what the bundle wants. Those lines are
/// the record of what is ours.
class Mounts {
 public:
  /// `wanted` lists parents first.
  Mounts(const Context& context, std::vector<WantedMount> wanted);

  /// Unmounts, children first; then mounts, parents first; unrelated ones side by side.
  void add_steps(Plan& plan);

  /// Why `path` cannot be touched now: its share is missing or silent. Empty if it can.
  std::string obstacle_to(const fs::path& path) const;

  /// Whether other nodes may see `path` too.
  bool is_shared(const fs::path& path) const;

 private:
  const WantedMount* wanted_at(const std::string& target) const;
  std::optional<FstabEntry> our_line(const std::string& target) const;
  bool is_mounted(const FstabEntry& entry) const;
  Health health_of(const std::string& target) const;
  void forget_observations() const;

  Step unmount_step(const FstabEntry& old, const std::string& reason);
  std::string check_mount(const WantedMount& wanted) const;
  Effect mount(const WantedMount& wanted, StepLog& log);
  bool write_line(const FstabEntry& entry) const;
  void prepare_mount_point(const FstabEntry& entry, StepLog& log) const;
  void attempt_mount(const FstabEntry& entry, Seconds limit) const;

  const Context& context_;
  std::vector<WantedMount> wanted_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Health> health_;
  mutable std::optional<Strings> shares_;
};

}  // namespace slurmboot
