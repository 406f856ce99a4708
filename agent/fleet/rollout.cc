#include "agent/fleet/rollout.h"

#include "agent/bundle_cache.h"
#include "agent/fleet/fleet_file.h"
#include "agent/fleet/mark.h"
#include "agent/fleet/node_rollout.h"
#include "agent/slurm/handout.h"
#include "agent/state.h"
#include "agent/status.h"
#include "agent/successor.h"
#include "base/host_list.h"
#include "base/json.h"
#include "base/log.h"
#include "base/program.h"
#include "base/sha256.h"
#include "cloud/bundle_source.h"

namespace slurmboot {
namespace {

using State = NodeProgress::State;

/// All that compute nodes get from the controller: Slurm's configuration, and its exports.
Json services_of(const Cluster& cluster) {
  Json all = json_of(cluster);
  Json services{{"controller", all["controller"]},
                {"nodesets", all["nodesets"]},
                {"partitions", all["partitions"]}};
  services["controller"].erase("scope");
  for (Json& hook : services["controller"]["hooks"]) hook = hook["kind"];
  for (Json& nodeset : services["nodesets"]) nodeset.erase("scope");
  for (Json& partition : services["partitions"]) partition.erase("network_storage");
  services["exports"] = exported_directories(cluster);
  return services;
}

class Rollout {
 public:
  Rollout(const AgentOptions& options, Credentials& credentials, const std::string& source)
      : options_(options),
        source_(source),
        store_(credentials, {.role = kStorageViewer, .waits_for_objects = false}),
        paths_{read_node_journal().value("meta", "slurm-owner")} {
    if (paths_.key.empty() || !fs::exists(handout_directory()) || !source_.is_channel()) {
      throw InputError("a rollout runs on a controller whose bundle comes from a channel");
    }
    const Channel channel = source_.read_channel(store_);
    is_staged_ = channel.candidate.has_value();
    digest_ = channel.candidate.value_or(channel.current).bundle;
    name_ = read_status(paths_).value_or(Status()).node;
    present_ = BundleCache::load_manifest(
        paths_.cache(),
        Journal(paths_.journal(), Journal::Access::kReadOnly).value("meta", "wanted"));
  }

  int run() {
    const FileLock one_at_a_time(handout_directory() / "rollout.lock",
                                 [] { log::info("waiting for another rollout to end"); });
    log::info("rolling out the {} bundle {}", is_staged_ ? "staged" : "current",
              short_digest(digest_));
    // So that a node whose VM has just gone is known to be gone.
    if (fs::exists(kFleetFile)) run_agent_here({"--sync"});
    const bool goes_first = nodes_need_controller();
    if (goes_first) update_controller();
    NodeRollout nodes(options_, source_.text(), digest_, progress_);
    if (goes_first && !is_applied_here()) {
      stop_ = "the compute nodes need this controller's new configuration";
      nodes.survey();
    } else {
      stop_ = nodes.run();
    }
    const auto has = [&](State state) {
      return std::ranges::any_of(progress_,
                                 [&](const auto& it) { return it.second.state == state; });
    };
    // It is the canary only where no compute node is up.
    if (!goes_first && stop_.empty() && (has(State::kApplied) || !has(State::kWaiting)))
      update_controller();
    if (is_applied_here()) controller_ = {State::kApplied};
    progress_[name_] = controller_;
    return report();
  }

 private:
  bool is_applied_here() const {
    const Status status = read_status(paths_).value_or(Status());
    return status.bundle == digest_ && status.wanted == digest_ &&
           (status.state == "ready" || status.state == "degraded");
  }

  bool nodes_need_controller() {
    // After a failed update, nobody knows which configuration is in force.
    const Status status = read_status(paths_).value_or(Status());
    if (status.bundle != status.wanted) return true;
    try {
      const Archive next = source_.open(store_, digest_);
      return !next.manifest().cluster.controller ||
             services_of(next.manifest().cluster) != services_of(present_.cluster);
    } catch (const NewerFormat&) {
      return true;
    }
  }

  ExitStatus run_agent_here(const Strings& arguments) const {
    Command command{.argv = {boot_agent_path().string()},
                    .environment = {{kRolloutBundleVariable, digest_}},
                    .timeout = {},
                    .on_output = [](std::string_view bytes) { log::relay(trim(bytes)); }};
    command.argv.append_range(arguments);
    return slurmboot::run(command);
  }

  void update_controller() {
    if (is_applied_here()) return;
    log::info("updating {}", name_);
    const ExitStatus status = run_agent_here({"--channel", source_.text()});
    controller_ = {status.ok() || status.code == kExitDeferred ? State::kWaiting : State::kFailed,
                   "see `agent --status`"};
  }

  /// What has no slurmd, and so cannot be reached.
  Strings out_of_reach() const {
    Strings names;
    // The bundle that was last fetched may be one that was refused for having no controller.
    if (const std::optional<Controller>& controller = present_.cluster.controller) {
      for (const ControllerHost& host : controller->hosts) {
        if (host.name != name_) names.push_back(host.name);
      }
    }
    names.emplace_back("login nodes");
    return names;
  }

  int report() const {
    const Strings states{"waiting", "waiting", "applied", "failed", "gone"};
    const bool follows = present_.cluster.follow_channel > 0;
    Json json{{"bundle", digest_},
              {"staged", is_staged_},
              {"stopped", stop_.empty() ? Json() : Json(stop_)},
              {"details", Json::object()},
              {"following", follows ? out_of_reach() : Strings()},
              {"by_hand", follows ? Strings() : out_of_reach()}};
    for (const std::string& state : states) json[state] = Json::array();
    std::map<std::pair<std::string, std::string>, Strings> groups;
    for (const auto& [name, progress] : progress_) {
      const std::string& state = states.at(static_cast<size_t>(progress.state));
      const std::string detail = progress.state == State::kUpdating ? "its update has not ended"
                                 : progress.state == State::kGone   ? ""
                                                                    : progress.detail;
      json[state].push_back(name);
      if (!detail.empty()) json["details"][name] = detail;
      groups[{state, detail}].push_back(name);
    }
    std::string text = stop_.empty() ? "" : "stopped: " + stop_ + "\n";
    for (const auto& [key, names] : groups) {
      text += fmt::format("{:<8}{:>6}  {}{}{}\n", key.first, names.size(), compress_hosts(names),
                          key.second.empty() ? "" : ": ", key.second);
    }
    text += fmt::format("{}: {}\n",
                        follows      ? "these follow the channel's current bundle"
                        : is_staged_ ? "run `agent --candidate` by hand on"
                                     : "run `agent` by hand on",
                        join(out_of_reach(), ", "));
    if (is_staged_ && json["failed"].empty() && stop_.empty())
      text += "new nodes get it after `bundle promote " + source_.text() + "`\n";
    print(options_.json ? to_text(json, 2) + "\n" : text);
    return !json["failed"].empty()    ? kExitFailed
           : !json["waiting"].empty() ? kExitDeferred
                                      : kExitDone;
  }

  const AgentOptions& options_;
  BundleSource source_;
  ObjectStore store_;
  Paths paths_;
  std::string name_;
  Manifest present_;
  std::string digest_;
  bool is_staged_ = false;
  NodeProgress controller_{State::kWaiting, "it comes after the compute nodes"};
  RolloutProgress progress_;
  std::string stop_;
};

}  // namespace

int roll_out(const AgentOptions& options, Credentials& credentials, const std::string& source) {
  return Rollout(options, credentials, source).run();
}

}  // namespace slurmboot
