#pragma once

#include "agent/runner_plan.h"
#include "agent/slurm/slurm.h"

namespace slurmboot {

/// Every step that brings the node to its bundle, in order. Making it changes nothing, so first
/// boot, reboot, --reapply and --dry-run all share it.
class NodePlan {
 public:
  /// Throws InputError if the bundle cannot be applied on this node at all.
  explicit NodePlan(const Context& context);

  const Plan& plan() const { return plan_; }

  /// Tells Slurm how the run went; `failed_step` is empty if it went well.
  void report_outcome(const std::string& failed_step);

 private:
  std::unique_ptr<Slurm> slurm_;
  std::unique_ptr<Mounts> mounts_;
  std::unique_ptr<RunnerPlan> runners_;
  Plan plan_;
};

}  // namespace slurmboot
