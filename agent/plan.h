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

  /// They tell Slurm how the run went, if it is ours.
  void report_success();
  void report_failure(const std::string& step, const std::optional<ExitStatus>& ending);

 private:
  std::unique_ptr<Slurm> slurm_;
  std::unique_ptr<Mounts> mounts_;
  std::unique_ptr<RunnerPlan> runners_;
  Plan plan_;
};

}  // namespace slurmboot
