#include "agent/boot_unit.h"

#include "agent/slurm/gate.h"
#include "agent/state.h"
#include "agent/step_log.h"
#include "agent/successor.h"
#include "agent/system_files.h"
#include "agent/systemd.h"

namespace slurmboot {
namespace {

constexpr const char* kUnit =
#include "systemd/slurmboot.service.inc"
    ;

constexpr const char* kEnabledLink =
    "/etc/systemd/system/multi-user.target.wants/slurmboot.service";

SystemFiles unit_files(const Context& context) {
  SystemFiles files = context.owns_slurm() ? gate_files() : SystemFiles();
  files.push_back({unit_file("slurmboot.service"), kUnit});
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

}  // namespace slurmboot
