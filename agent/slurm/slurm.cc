#include "agent/slurm/slurm.h"

#include <algorithm>

#include "agent/fleet/steps.h"
#include "agent/slurm/accounting.h"
#include "agent/slurm/auth.h"
#include "agent/slurm/compute.h"
#include "agent/slurm/controller.h"
#include "agent/slurm/gate.h"
#include "agent/slurm/hardware.h"
#include "agent/slurm/hooks.h"
#include "agent/slurm/hosts.h"
#include "agent/slurm/node_health.h"
#include "agent/slurm/rest_api.h"
#include "agent/slurm/state_directory.h"
#include "agent/storage/exports.h"

namespace slurmboot {

Slurm::Slurm(const Context& context)
    : context_(context),
      hosts_(controller_hosts(controller(), context.node.cluster, implied_address(context))) {
  if (context.role() == Role::kController &&
      !std::ranges::contains(hosts_, context.node.name, &ControllerHost::name)) {
    throw InputError(
        "this controller is called {}, but the cluster expects {}; list it under controller.hosts",
        context.node.name, hosts_.front().name);
  }
}

std::vector<WantedMount> Slurm::mounts() const {
  const bool is_controller = context_.role() == Role::kController;
  const std::string& key = context_.paths.key;
  std::vector<WantedMount> wanted;
  for (const Mount& mount : mounts_for(context_.cluster(), context_.node.audience)) {
    if (!is_controller || !mount.on_controller()) {
      wanted.push_back(wanted_mount(mount, address_of(hosts_.front()), key));
    } else if (mount.remote_mount != mount.local_mount) {
      wanted.push_back({{mount.remote_mount, mount.local_mount, "none", "bind,nofail", key}});
    }
  }
  if (is_controller && !controller().state_disk.empty()) {
    wanted.push_back(
        {{controller().state_disk, kSlurmStateDirectory, "auto", "defaults,nofail", key},
         false,
         Seconds(20)});
  }
  std::ranges::sort(wanted, {},
                    [](const WantedMount& mount) -> const auto& { return mount.entry.target; });
  return wanted;
}

void Slurm::add_before_mounts(Plan& plan) {
  if (context_.role() == Role::kController && !controller().state_disk.empty()) {
    plan.then(state_disk_step(controller().state_disk));
  }
}

void Slurm::add_daemons(Plan& plan) {
  const bool is_controller = context_.role() == Role::kController;
  plan.then(key_step(*this, kControllerPatience));
  if (!controller().enable_slurm_auth) plan.then(munge_step(*this));
  if (is_controller) {
    plan.then(config_step(*this));
    if (needs_fleet(context_)) plan.then(fleet_step(*this));
    // After the runners, so that a node which can mount /opt/apps finds it complete.
    plan.then(exports_step(context_));
    if (!is_primary()) plan.then(primary_step(*this));
  } else if (context_.role() == Role::kCompute) {
    plan.then(hooks_step(*this));
    plan.then(hardware_step(*this));
  }
  plan.then(gate_step());
  if (!is_controller) return plan.then(node_daemon_step(*this));
  if (controller().enable_accounting) add_accounting_steps(*this, plan);
  plan.then(slurmctld_step(*this));
  if (needs_fleet(context_)) plan.then(sync_timer_step(*this));
  plan.then(slurmrestd_step(*this));
}

const Installation& Slurm::installation() {
  if (!installation_) installation_ = detect_installation(context_.options.slurm_version);
  return *installation_;
}

std::string Slurm::conf_server() const {
  Strings servers;
  for (const ControllerHost& host : hosts_)
    servers.push_back(address_of(host) + ":" + slurmctld_port(controller()));
  return join(servers, ",");
}

Control Slurm::control() const {
  return Control(context_.role() == Role::kController ? "" : conf_server());
}

}  // namespace slurmboot
