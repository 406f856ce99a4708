#include "agent/slurm/compute.h"

#include "agent/daemon.h"
#include "agent/slurm/auth.h"
#include "agent/slurm/config.h"
#include "agent/slurm/node_health.h"
#include "agent/slurm/settings.h"
#include "agent/slurm/state_directory.h"
#include "agent/step_log.h"
#include "agent/systemd.h"

namespace slurmboot {
namespace {

/// Long enough for a backup controller to take over, with Slurm's default timeouts.
constexpr Seconds kTakeover{300};

/// A later EnvironmentFile wins over the package's own, which Environment would not.
SystemFiles option_files(const std::string& unit, const std::string& variable,
                         const std::string& options) {
  const fs::path path = "/etc/slurmboot/" + unit + ".env";
  return {{path, fmt::format("{}=\"{}\"\n", variable, options)},
          {drop_in(unit), fmt::format("[Service]\nEnvironmentFile={}\n", path.string())}};
}

std::string slurmd_options(const Slurm& slurm) {
  const Context& context = slurm.context();
  std::string options =
      fmt::format("--conf-server {} -N {}", slurm.conf_server(), context.node.name);
  if (context.role() == Role::kLogin) return options + " -Z --conf Feature=slurmboot_login";
  const Nodeset& nodeset = *context.cluster().find_nodeset(context.node.audience.group);
  if (nodeset.feature.empty()) return options;
  std::string settings = "Feature=" + nodeset.feature;
  for (const auto& [name, value] : nodeset.node_conf) {
    if (value) settings += " " + assignment(name, *value);
  }
  return fmt::format("{} -Z --conf '{}'", options, settings);
}

Daemon node_daemon(Slurm& slurm) {
  const Context& context = slurm.context();
  const SlurmVersion version = slurm.installation().version;
  const std::string inputs = node_restart_mark(context.cluster(), version) + slurm_key_mark(slurm);
  // One that meets a backup still in standby sleeps for minutes before it asks again.
  const Seconds start_limit(slurm.controller().is_pair() ? 30 : 0);
  if (context.role() == Role::kLogin && version >= kSlurm2311 && find_program("sackd")) {
    const auto probe = [&slurm] { slurm.control().require_answer(); };
    return {
        "sackd",    option_files("sackd", "SACKD_OPTIONS", "--conf-server " + slurm.conf_server()),
        inputs,     probe,
        {},         kTakeover,
        start_limit};
  }
  if (!matches(context.node.name, "[A-Za-z0-9][A-Za-z0-9._-]*"))
    throw Error("{} cannot be a node's name in Slurm", context.node.name);
  return {"slurmd",
          option_files("slurmd", "SLURMD_OPTIONS", slurmd_options(slurm)),
          inputs,
          [&slurm, now = std::time(nullptr)] { require_registered(slurm, now); },
          fs::path(kSlurmLogDirectory) / "slurmd.log",
          kTakeover,
          start_limit,
          [&slurm] { return is_forgotten(slurm); }};
}

}  // namespace

void retire_local_config(Slurm& slurm, StepLog& log) {
  const fs::path path = slurm.installation().config_directory / "slurm.conf";
  if (!fs::exists(path)) return;
  log.say(fmt::format("moving {0} to {0}.before-slurmboot", path.string()));
  fs::rename(path, path.string() + ".before-slurmboot");
}

Step node_daemon_step(Slurm& slurm) {
  const bool is_login = slurm.context().role() == Role::kLogin;
  Step step = daemon_step(slurm.context(), is_login ? "slurm:client" : "slurm:slurmd",
                          [&slurm] { return node_daemon(slurm); });
  step.action = [&slurm, start = std::move(step.action)](StepLog& log) {
    give_to_slurm(kSlurmLogDirectory);
    retire_local_config(slurm, log);
    retry({Clock::now() + kControllerPatience, Seconds(2), log.waiting()},
          [&] { require_controller(slurm); });
    // A backup controller accepts connections for a while before it has taken over.
    retry({Clock::now() + kTakeover, Seconds(5), log.waiting()}, [&] {
      try {
        start(log);
      } catch (const DaemonDied& error) {
        // Its last words can reach the journal late, so with a pair any death gets another try.
        const bool lacked_config = log.tail().contains("failed to fetch");
        if (!lacked_config && !slurm.controller().is_pair()) throw;
        throw TransientError("{}", error.what());
      }
    });
    return Effect::kChanged;
  };
  return step;
}

}  // namespace slurmboot
