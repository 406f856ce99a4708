#include "agent/fleet/steps.h"

#include "agent/daemon.h"
#include "agent/fleet/fleet_file.h"
#include "agent/slurm/handout.h"
#include "agent/slurm/hosts.h"
#include "agent/slurm/power.h"
#include "agent/step_log.h"
#include "agent/systemd.h"
#include "base/accounts.h"
#include "cloud/endpoints.h"

namespace slurmboot {
namespace {

constexpr const char* kPowerProgram =
#include "systemd/power-program.sh.inc"
    ;
constexpr const char* kSyncService =
#include "systemd/slurmboot-sync.service.inc"
    ;
constexpr const char* kSyncTimer =
#include "systemd/slurmboot-sync.timer.inc"
    ;

SystemFiles fleet_files(const Context& context) {
  const Instance& instance = context.node.instance;
  const FleetFile file{.cluster_name = context.node.cluster,
                       .host = context.node.name,
                       .instance = instance.name,
                       .instance_id = instance.id,
                       .project = instance.project,
                       .zone = instance.zone,
                       .service_account = instance.service_account,
                       .address = implied_address(context),
                       .source = context.source,
                       .startup_script = context.journal.value("meta", "startup-script"),
                       .environment = network_variables(),
                       .manifest = context.manifest,
                       .machines = stored_machines()};
  SystemFiles files{{kFleetFile, file.text(), {0640, 0, find_account("slurm").group}}};
  for (const char* action : {"resume", "suspend", "sync"})
    files.push_back({power_program(action), kPowerProgram, {0755}});
  return files;
}

}  // namespace

bool needs_fleet(const Context& context) {
  return context.cluster().has_elastic_nodes() || fs::exists(kFleetFile);
}

Step fleet_step(const Slurm& slurm) {
  const Context& context = slurm.context();
  const auto action = [&context](StepLog& log) {
    if (context.journal.value("meta", "startup-script").empty()) {
      log.say(
          "warning: this bundle comes from no channel, so new VMs keep their template's startup "
          "script");
    }
    install_files(fleet_files(context));
    return Effect::kChanged;
  };
  return {"slurm:fleet", [&context] { return stale_reason(fleet_files(context)); }, action};
}

Step sync_timer_step(const Slurm& slurm) {
  return daemon_step(slurm.context(), "slurm:sync", [] {
    return Daemon{.unit = "slurmboot-sync.timer",
                  .files = {{unit_file("slurmboot-sync.service"), kSyncService},
                            {unit_file("slurmboot-sync.timer"), kSyncTimer}}};
  });
}

}  // namespace slurmboot
