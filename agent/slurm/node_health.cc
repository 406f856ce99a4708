#include "agent/slurm/node_health.h"

#include "agent/slurm/auth.h"
#include "agent/slurm/compute.h"
#include "agent/slurm/hosts.h"
#include "agent/slurm/reason.h"
#include "agent/step_log.h"
#include "agent/systemd.h"
#include "base/interrupt.h"
#include "base/listener.h"
#include "base/log.h"

namespace slurmboot {
namespace {

SlurmNode this_node(const Slurm& slurm) {
  return slurm.control().glance_at(slurm.context().node.name);
}

/// Slurm was powering this node up when its VM was made, and only a registration ends that.
bool is_newly_created(const Context& context) {
  const Nodeset* nodeset = context.cluster().find_nodeset(context.node.audience.group);
  return context.role() == Role::kCompute && nodeset->elastic &&
         context.journal.value("meta", "applied").empty();
}

void drain(const Slurm& slurm, const std::string& step) {
  const SlurmNode node = this_node(slurm);
  if (!node.reason.starts_with(kDrainPrefix) && (node.is("DRAIN") || node.is("DOWN"))) return;
  slurm.context().journal.set("slurm", "drained", {"yes"});
  slurm.control().update({node.name},
                         {"State=DRAIN", fmt::format("Reason={}{} failed", kDrainPrefix, step)});
  log::warn("this node is drained: its jobs finish, and it takes no more until a run succeeds");
}

/// Root on a node with the key may speak to the controller, slurmd or not.
void report_failed_boot(Slurm& slurm, const std::string& step,
                        const std::optional<ExitStatus>& ending) {
  const Context& context = slurm.context();
  require_controller(slurm);
  StepLog log(context.paths.logs(), "slurm:report", say_nothing);
  Plan needed;
  needed.then(key_step(slurm, Seconds(10)));
  if (!slurm.controller().enable_slurm_auth) needed.then(munge_step(slurm));
  for (const Step& need : needed.steps()) {
    if (!need.check().empty()) need.action(log);
  }
  retire_local_config(slurm, log);

  const SlurmNode node = this_node(slurm);
  // A slurmd that merely stopped may have left jobs running, which marking it down would kill.
  if (node.is_busy() && !node.is_coming()) return drain(slurm, step);
  const bool is_admins =
      !node.reason.empty() && node.is("DRAIN") && !node.reason.starts_with(kDrainPrefix);
  const Reason reason = Reason::of_failed_boot(step, ending, context.manifest.digest);
  if (!is_admins) mark_down(slurm.control(), {node.name}, reason);
  if (node.is_coming()) power_down(slurm.control(), {node.name});
}

}  // namespace

void require_registered(const Slurm& slurm, std::time_t since) {
  if (is_newly_created(slurm.context())) {
    const SlurmNode seen = this_node(slurm);
    if (seen.is_coming() && !seen.is("DOWN") && !seen.is("INVALID_REG"))
      throw TransientError("waiting for slurmd to register");
    if (seen.is_on() && !seen.is("DOWN") && !seen.is("INVALID_REG") && !seen.is("NOT_RESPONDING"))
      return;
  }
  const SlurmNode node = slurm.control().node(slurm.context().node.name);
  if (node.is("INVALID_REG")) throw Error("the controller rejects this node: {}", node.reason);
  // Slurm leaves it down if ReturnToService was lowered.
  if (node.slurmd_start >= since && node.is("DOWN") && !node.is_going() &&
      (node.reason.starts_with(kAbsentReason) || Reason::parse(node.reason))) {
    slurm.control().try_update({node.name}, {"State=RESUME"});
    throw TransientError("the node is returning to service");
  }
  if (node.slurmd_start < since || node.is("NOT_RESPONDING") || node.is("POWERED_DOWN") ||
      node.is("POWERING_UP")) {
    throw TransientError("waiting for slurmd to register; the node is {}", join(node.states, "+"));
  }
}

bool is_forgotten(const Slurm& slurm) {
  try {
    require_controller(slurm);
    return this_node(slurm).is("POWERED_DOWN");
  } catch (const TransientError&) {
    return false;
  }
}

void require_controller(const Slurm& slurm) {
  Strings causes;
  for (const ControllerHost& host : slurm.hosts()) {
    try {
      return require_listener(address_of(host), slurmctld_port(slurm.controller()));
    } catch (const TransientError& error) {
      causes.emplace_back(error.what());
    }
  }
  throw TransientError("waiting for the controller: {}", join(causes, "; "));
}

void report_failure(Slurm& slurm, const std::string& step,
                    const std::optional<ExitStatus>& ending) {
  if (slurm.context().role() != Role::kCompute || interrupted()) return;
  try {
    unit_is_active("slurmd") ? drain(slurm, step) : report_failed_boot(slurm, step, ending);
  } catch (const Error& obstacle) {
    log::warn("cannot tell Slurm of the failure: {}", obstacle.what());
  }
}

void clear_drain(const Slurm& slurm) {
  Journal& journal = slurm.context().journal;
  if (journal.value("slurm", "drained").empty() || !unit_is_active("slurmd")) return;
  try {
    const SlurmNode node = this_node(slurm);
    if (node.reason.starts_with(kDrainPrefix) && node.is("DRAIN"))
      slurm.control().update({node.name}, {"State=UNDRAIN"});
    journal.set("slurm", "drained", {});
  } catch (const Error& error) {
    throw Error("cannot clear this node's drain: {}", error.what());
  }
}

void mark_absent_nodes_down(const Slurm& slurm) {
  const auto select = [&](const std::function<bool(const SlurmNode&)>& is_wanted) {
    Strings names;
    for (const auto& [name, node] : slurm.control().nodes()) {
      const auto member = slurm.context().cluster().find_node(slurm.context().node.cluster, name);
      if (member && !member->nodeset->elastic && is_wanted(node)) names.push_back(name);
    }
    return names;
  };
  const Strings absent = select([](const SlurmNode& node) {
    return node.is("IDLE") && node.is_off() && node.reason.empty();
  });
  if (absent.empty()) return;
  slurm.control().update(absent, {"State=DOWN", fmt::format("Reason={}", kAbsentReason)});
  // Some may have registered between the list and the update.
  slurm.control().try_update(select([](const SlurmNode& node) {
                               return node.is("DOWN") && node.is_on() &&
                                      node.reason == kAbsentReason;
                             }),
                             {"State=RESUME"});
}

}  // namespace slurmboot
