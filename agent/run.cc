#include "agent/run.h"

#include <algorithm>

#include "agent/fleet/command.h"
#include "agent/fleet/rollout.h"
#include "agent/reboot.h"
#include "agent/report.h"
#include "agent/runner_process.h"
#include "agent/session.h"
#include "agent/slurm/control.h"
#include "agent/state.h"
#include "agent/systemd.h"
#include "base/log.h"
#include "base/program.h"
#include "cloud/endpoints.h"
#include "runners/packages.h"

namespace slurmboot {
namespace {

using Action = AgentOptions::Action;

/// Whether the node's state is open to us, and of any concern.
bool uses_state(const AgentOptions& options) {
  return options.action != Action::kRender || ::geteuid() == 0;
}

/// Off the cloud, what was given once as --role and --nodeset holds until it is given again.
Instance find_instance(HttpClient& http, AgentOptions& options) {
  if (const auto endpoint = metadata_endpoint()) {
    return read_instance(http, *endpoint, std::min(options.fetch_timeout, Seconds(30)));
  }
  if (!options.role && uses_state(options)) {
    const Strings identity = read_node_journal().get("meta", "identity", 2);
    options.role = from_name<Role>(identity[0]);
    options.nodeset = identity[1];
  }
  if (!options.role) {
    throw InputError(
        "there is no metadata server, since this is not a Compute Engine VM; pass "
        "--role (controller, login, compute or none), or set GCE_METADATA_HOST");
  }
  return local_instance();
}

std::string choose_source(const AgentOptions& options, const Instance& instance) {
  for (const std::string& given :
       {options.bundle, instance.attribute("slurmboot-bundle"), options.channel}) {
    if (!given.empty()) return given;
  }
  for (const char* memory : {"channel", "bundle"}) {
    std::string source = uses_state(options) ? read_node_journal().value("meta", memory) : "";
    if (!source.empty()) return source;
  }
  throw InputError(
      "no bundle is named; pass --bundle, set the metadata attribute slurmboot-bundle, "
      "or run the startup script that `bundle --upload` wrote");
}

int install_missing(const Strings& words) {
  if (find_program(words[0])) return kExitDone;
  install_package({.deb = words[1], .rpm = words[2]},
                  {.timeout = Seconds(1800), .on_output = print}, {});
  return kExitDone;
}

/// A rollout reaches compute nodes that have a slurmd, and runs on the controller in charge.
bool is_left_to_rollout(const AgentOptions& options, const Instance& instance) {
  const auto role =
      options.role ? options.role : from_name<Role>(instance.attribute("slurm_instance_role"));
  if (role == Role::kController)
    return unit_is_active("slurmctld") && Control().is_in_charge(instance.name);
  return role == Role::kCompute && (unit_is_active("slurmd") || jobs_are_running());
}

/// The job that started this agent would pass for a user's, and hold up a reboot.
void await_rollout_job() {
  const auto deadline = Clock::now() + Seconds(60);
  retry({Clock::time_point::max(), Milliseconds(200), say_nothing}, [&] {
    if (jobs_are_running() && Clock::now() < deadline) throw TransientError("a job is running");
  });
}

/// The unit's task: each bundle that asked for it, unless the startup script got there first.
int apply_at_boot(AgentOptions options, const Instance& instance, Credentials& credentials) {
  const Journal journal = read_node_journal();
  int worst = kExitDone;
  for (const std::string& key : journal.keys("boot")) {
    options.channel = journal.value("boot", key);
    const int status =
        Session(options, instance, credentials, choose_source(options, instance)).apply();
    if (status != kExitDone && worst != kExitFailed) worst = status;
  }
  return worst;
}

}  // namespace

int run_agent(AgentOptions options) {
  if (options.action == Action::kStatus) return show_status(options);
  if (options.action == Action::kLogs) return show_logs(options);
  adopt_standard_environment();
  if (options.is_about_power()) return run_power_command(options);
  if (options.action != Action::kRender && ::geteuid() != 0) {
    throw InputError("the agent must run as root; use sudo");
  }
  hide_proxy_passwords();
  if (options.action == Action::kInstall) return install_missing(options.package);
  if (options.changes_node() || options.action == Action::kRollout) log::show_time();
  if (!options.rollout_node.empty()) await_rollout_job();

  // Static, for the thread that sends events.
  static HttpClient http;
  const Instance instance = find_instance(http, options);
  static Credentials credentials(http, Credentials::Kind::kNode);
  credentials.set_identity(instance.service_account);
  if (options.action == Action::kBoot) return apply_at_boot(options, instance, credentials);
  if (options.action == Action::kRollout)
    return roll_out(options, credentials, choose_source(options, instance));
  if (options.action == Action::kFollow && is_left_to_rollout(options, instance)) return kExitDone;
  if (options.action == Action::kPreempted && !instance.is_preempted) return kExitDone;
  if (!options.key.empty()) options.channel = read_node_journal().value("boot", options.key);
  Session session(options, instance, credentials, choose_source(options, instance));
  if (options.action == Action::kPreempted) return session.run_on_preemption();
  return options.changes_node() ? session.apply() : session.preview();
}

}  // namespace slurmboot
