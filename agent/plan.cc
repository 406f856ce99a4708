#include "agent/plan.h"

#include <algorithm>

#include "agent/boot_unit.h"
#include "agent/slurm/container.h"
#include "agent/slurm/node_health.h"
#include "agent/standing_units.h"
#include "agent/state.h"
#include "agent/systemd.h"
#include "base/log.h"

namespace slurmboot {
namespace {

bool stock_setup_is_here() {
  return fs::exists("/slurm/slurm_configured_do_not_remove") && fs::exists("/slurm/scripts");
}

void refuse_second_owner(const Context& context) {
  if (stock_setup_is_here()) {
    throw InputError(
        "slurm-gcp's own set-up has run on this node (see /slurm), and two owners of "
        "Slurm would fight; use a bundle without a controller, or a fresh VM without "
        "the stock startup script");
  }
  const std::string owner = read_node_journal().value("meta", "slurm-owner");
  if (!owner.empty() && owner != context.paths.key) {
    throw InputError(
        "Slurm on this node belongs to the bundle of cluster {}, and only one bundle may "
        "have a controller; use a fresh VM",
        owner);
  }
  if (!context.options.changes_node()) return;
  if (!has_systemd())
    throw InputError("a bundle with a controller needs systemd, and this node runs without");
  update_node_journal(
      [&](Journal& journal) { journal.set("meta", "slurm-owner", {context.paths.key}); });
}

}  // namespace

NodePlan::NodePlan(const Context& context) {
  const auto runners = runners_for(context.cluster(), context.node.audience);
  const auto rebooting = std::ranges::find(runners, true, &Runner::reboot);
  if (rebooting != runners.end() && stock_setup_is_here()) {
    throw InputError(
        "{} has reboot: true, but slurm-gcp's set-up never runs twice, so this node "
        "would not come back into Slurm; do that work in the image",
        (*rebooting)->name);
  }
  if (wants_standing_units(context) && !has_systemd())
    log::warn("without systemd, this node neither follows the channel nor notices preemption");
  if (context.owns_slurm()) {
    refuse_second_owner(context);
  } else if (read_node_journal().value("meta", "slurm-owner") == context.paths.key) {
    throw InputError(
        "this cluster owns Slurm here, but {}, so Slurm would not start again; put it back, or use "
        "a fresh VM",
        context.cluster().controller ? "the VM has lost its role"
                                     : "its bundle no longer has a controller");
  }
  if (needs_container(context)) {
    plan_.then(container_step(context));
    return;
  }

  if (context.owns_slurm()) slurm_ = std::make_unique<Slurm>(context);
  mounts_ = std::make_unique<Mounts>(context, slurm_ ? slurm_->mounts() : plain_mounts(context));
  runners_ = std::make_unique<RunnerPlan>(context, *mounts_);
  if (slurm_ || ((rebooting != runners.end() || wants_standing_units(context)) && has_systemd()))
    plan_.then(unit_step(context));
  // Before any runner, so that a node whose set-up fails still follows the channel.
  if (has_systemd()) add_standing_units(context, plan_);
  runners_->add_removal(plan_);
  runners_->add_phase(plan_, Phase::kBeforeMounts);
  if (slurm_) slurm_->add_before_mounts(plan_);
  mounts_->add_steps(plan_);
  runners_->add_phase(plan_, Phase::kBeforeSlurm);
  if (slurm_) slurm_->add_daemons(plan_);
  runners_->add_phase(plan_, Phase::kAfterSlurm);
  runners_->add_phase(plan_, Phase::kOnPreemption);
}

void NodePlan::report_success() {
  if (slurm_) clear_drain(*slurm_);
}

void NodePlan::report_failure(const std::string& step, const std::optional<ExitStatus>& ending) {
  if (slurm_) slurmboot::report_failure(*slurm_, step, ending);
}

}  // namespace slurmboot
