#include "agent/report.h"

#include <algorithm>
#include <boost/filesystem/directory.hpp>
#include <set>

#include "agent/state.h"
#include "agent/status.h"
#include "agent/step_log.h"
#include "base/json.h"
#include "base/program.h"
#include "cloud/bundle_source.h"

namespace slurmboot {
namespace {

/// How long `--wait` gives the agent to start after a boot.
constexpr Seconds kStartGrace{30};

/// Corrects a status that its run can no longer correct.
std::optional<Status> true_status(const Paths& paths) {
  auto status = read_status(paths);
  if (FileLock::is_held(paths.lock())) {
    if (status) status->state = "running";
    return status;
  }
  // The run may have ended between the two looks.
  status = read_status(paths);
  if (!status) return status;
  if (status->boot != current_boot()) {
    status->state = "failed";
    status->error = "the agent has not run since this boot; the steps are from an earlier one";
  } else if (status->state == "running") {
    status->state = "failed";
    status->error = "the agent was killed before it finished; run it again";
    for (StepStatus& step : status->steps) {
      if (step.result == "running") step = {step.name, "failed", 0, status->error};
      if (step.result == "pending") step.result = "skipped";
    }
  }
  return status;
}

/// The one in the worst state first, and of equals the latest.
std::vector<Status> all_statuses(const AgentOptions& options) {
  if (::geteuid() != 0) throw InputError("only root can read the agent's state; use sudo");
  std::set<std::string> keys{kUnknownKey};
  if (const fs::path root = Paths{}.state(); fs::exists(root)) {
    for (const auto& entry : fs::directory_iterator(root))
      keys.insert(entry.path().filename().string());
  }
  if (!options.bundle.empty()) {
    const std::string key =
        read_node_journal().value("key", BundleSource(options.bundle).lineage());
    keys = {key.empty() ? kUnknownKey : key};
  }
  std::vector<Status> statuses;
  for (const std::string& key : keys) {
    if (auto status = true_status({key})) statuses.push_back(std::move(*status));
  }
  const std::string boot = current_boot();
  std::ranges::sort(statuses, {}, [&](const Status& status) {
    return std::tuple(
        status.boot != boot,
        find_name(status.state, {"failed", "running", "rebooting", "degraded", "ready"}),
        -status.started);
  });
  return statuses;
}

void wait_for_runs(const AgentOptions& options) {
  const auto start = Clock::now();
  retry({Clock::time_point::max(), Milliseconds(200), say_nothing}, [&] {
    const std::vector<Status> statuses = all_statuses(options);
    const bool has_started = !statuses.empty() && statuses.front().boot == current_boot();
    if (std::ranges::contains(statuses, "running", &Status::state) ||
        (!has_started && Clock::now() - start < kStartGrace)) {
      throw TransientError("still running");
    }
  });
}

std::string describe(const Status& status) {
  std::string text = fmt::format("{}: {}\n  source  {}\n  applied {}\n", status.node, status.state,
                                 status.source, status.bundle.value_or("nothing yet"));
  if (status.wanted && status.wanted != status.bundle)
    text += fmt::format("  wanted  {}\n", *status.wanted);
  if (status.error) text += fmt::format("  error   {}\n", *status.error);
  for (const StepStatus& step : status.steps) {
    text += fmt::format("  {:<10}{:>8.3f} s  {}{}\n{}", step.result, step.seconds, step.name,
                        step.error ? ": " + *step.error : "", indented(step.output));
  }
  return text;
}

}  // namespace

int show_status(const AgentOptions& options) {
  if (options.wait) wait_for_runs(options);
  std::vector<Status> statuses = all_statuses(options);
  if (statuses.empty()) {
    statuses.push_back(
        {.state = "failed", .node = "this node", .error = "the agent has not run here"});
  }
  if (options.json) {
    Json report = json_of(statuses.front());
    report["others"] = Json::array();
    for (size_t index = 1; index < statuses.size(); ++index)
      report["others"].push_back(json_of(statuses[index]));
    print(to_text(report, 2) + "\n");
  } else {
    for (const Status& status : statuses) print(describe(status));
  }
  const std::string& state = statuses.front().state;
  return state == "failed"                      ? kExitFailed
         : state == "rebooting" && options.wait ? kExitDeferred
                                                : kExitDone;
}

int show_logs(const AgentOptions& options) {
  Strings names;
  Json logs = Json::array();
  for (const Status& status : all_statuses(options)) {
    for (const StepStatus& step : status.steps) {
      names.push_back(step.name);
      if (!options.step.empty() && step.name != options.step) continue;
      const auto output = read_log(Paths{status.key}.logs(), step.name);
      if (options.json) {
        logs.push_back({{"name", step.name}, {"output", output.value_or("")}});
      } else if (output) {
        print((options.step.empty() ? "== " + step.name + "\n" : "") + *output);
      }
    }
  }
  if (names.empty()) throw Error("the agent has not run here");
  if (!options.step.empty() && !std::ranges::contains(names, options.step)) {
    throw InputError("there is no step {}; {}", options.step, suggest(options.step, names));
  }
  if (options.json) print(to_text({{"steps", logs}}, 2) + "\n");
  return kExitDone;
}

}  // namespace slurmboot
