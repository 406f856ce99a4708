#include "agent/boot_hooks.h"

#include "agent/reboot.h"
#include "agent/slurm/daemon.h"
#include "agent/state.h"
#include "agent/step_log.h"
#include "agent/successor.h"
#include "agent/system_files.h"
#include "agent/systemd.h"
#include "base/log.h"

namespace slurmboot {
namespace {

constexpr const char* kUnit =
#include "systemd/slurmboot.service.inc"
    ;
constexpr const char* kGate =
#include "systemd/slurm-gate.conf.inc"
    ;
constexpr const char* kBannerScript =
#include "systemd/login-banner.sh.inc"
    ;

constexpr std::array kGatedDaemons{"slurmd", "slurmctld", "slurmdbd", "slurmrestd", "sackd"};
constexpr const char* kEnabledLink =
    "/etc/systemd/system/multi-user.target.wants/slurmboot.service";

SystemFiles unit_files(const Context& context) {
  SystemFiles files{{"/etc/systemd/system/slurmboot.service", kUnit}};
  if (!context.owns_slurm()) return files;
  for (const char* daemon : kGatedDaemons)
    files.push_back({drop_in(daemon, "slurmboot-gate.conf"), kGate});
  return files;
}

/// A bundle that is tried once with --bundle does not displace the channel that the node boots
/// from.
std::string boot_source(const Context& context) {
  const std::string registered = read_node_journal().value("boot", context.paths.key);
  return registered.starts_with("gs://") && !context.options.bundle.empty() &&
                 !read_node_journal().value("meta", "channel").empty()
             ? registered
             : context.source;
}

/// An image may have slurmd enabled, and on the first boot there was no gate to hold it.
void stop_ungated_slurmd(StepLog& log) {
  if (is_gate_open() || unit_state("slurmd") == "inactive") return;
  if (jobs_are_running()) {
    throw Error("slurmd was started by something else and is running jobs; drain the node first");
  }
  log.say("stopping slurmd, which started before this node was set up");
  systemctl({"stop", "slurmd"});
}

}  // namespace

Step unit_step(const Context& context) {
  const auto check = [&context]() -> std::string {
    if (std::string stale = stale_reason(unit_files(context)); !stale.empty()) return stale;
    if (!is_boot_agent()) return "the unit would start another version of the agent";
    const bool is_registered =
        read_node_journal().value("boot", context.paths.key) == boot_source(context);
    return is_registered && fs::is_symlink(kEnabledLink) ? ""
                                                         : "the unit does not start this bundle";
  };
  const auto action = [&context](StepLog& log) {
    if (!is_boot_agent()) become_boot_agent();
    install_files(unit_files(context));
    systemctl({"--quiet", "enable", "slurmboot.service"});
    if (context.owns_slurm()) stop_ungated_slurmd(log);
    update_node_journal([&](Journal& journal) {
      journal.set("boot", context.paths.key, {boot_source(context)});
      journal.sync();
    });
    return Effect::kChanged;
  };
  return {"agent:units", check, action, [&context] { return preview_files(unit_files(context)); }};
}

void install_banner_script() {
  const SystemFile script{"/etc/profile.d/slurmboot.sh", kBannerScript};
  try {
    if (fs::exists(script.path.parent_path()) && !script.is_in_place()) {
      replace_file(script.path, script.content, script.permissions, Durability::kUnsynced);
    }
  } catch (const Error& error) {
    log::warn("{}; there will be no login banner", error.what());
  }
}

}  // namespace slurmboot
