#include "agent/fleet/command.h"

#include <grp.h>

#include "agent/fleet/resume.h"
#include "agent/fleet/suspend.h"
#include "agent/fleet/sync.h"
#include "base/accounts.h"
#include "base/host_list.h"
#include "base/json.h"
#include "base/log.h"
#include "base/program.h"
#include "cloud/endpoints.h"

namespace slurmboot {
namespace {

/// Slurm's state belongs to that user, who could otherwise steer root's writes there.
void become_slurm_user() {
  const Account slurm = find_account("slurm");
  if (::geteuid() == slurm.user) return;
  if (::geteuid() != 0)
    throw InputError("only root and the slurm user can create and delete nodes; use sudo");
  if (::setgroups(0, nullptr) != 0 || ::setgid(slurm.group) != 0 || ::setuid(slurm.user) != 0 ||
      ::chdir("/") != 0) {
    throw_errno("become", "the slurm user");
  }
}

Strings nodes_in(const std::string& list) {
  Strings nodes = expand_hosts(list);
  if (nodes.empty() ||
      !std::ranges::all_of(nodes, [](const std::string& node) { return is_word(node, "._-"); })) {
    throw InputError("{} is not a list of nodes; write it like hpc-gpu-[0-3,7]", list);
  }
  return nodes;
}

}  // namespace

int run_power_command(const AgentOptions& options) {
  using Action = AgentOptions::Action;
  const bool takes_nodes = options.action == Action::kResume || options.action == Action::kSuspend;
  const Strings nodes = takes_nodes ? nodes_in(options.nodes) : Strings();
  if (fs::exists(kFleetFile)) become_slurm_user();
  FleetFile file = FleetFile::read();
  for (const auto& [name, value] : file.environment) ::setenv(name.c_str(), value.c_str(), 0);
  hide_proxy_passwords();
  log::show_time(log::Stamp::kDateAndTime);

  // Static, for the thread that sends events.
  static HttpClient http;
  static Credentials credentials(http, Credentials::Kind::kNode);
  credentials.set_identity(file.service_account);
  Fleet fleet(std::move(file), credentials);
  if (options.action == Action::kResume) resume(fleet, nodes);
  if (options.action == Action::kSuspend) suspend(fleet, nodes);
  if (options.action == Action::kSync) sync(fleet);
  if (options.action == Action::kRetry) retry_failed(fleet);

  Json actions = Json::array();
  for (const FleetAction& action : fleet.actions()) {
    actions.push_back(
        {{"action", action.what}, {"nodes", action.nodes}, {"detail", log::redact(action.detail)}});
  }
  if (options.json) print(to_text({{"actions", actions}}, 2) + "\n");
  return std::ranges::any_of(fleet.actions(), &FleetAction::is_failure) ? kExitFailed : kExitDone;
}

}  // namespace slurmboot
