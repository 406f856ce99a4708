#include "agent/slurm/retirement.h"

#include <ranges>

#include "agent/fleet/fleet_file.h"
#include "agent/step_log.h"
#include "agent/successor.h"
#include "base/host_list.h"

namespace slurmboot {
namespace {

constexpr const char* kLeavingReason = "leaving the cluster (slurmboot)";

std::set<std::string> node_lists_in(std::string_view config) {
  std::set<std::string> lists;
  for (const std::string_view line : split_lines(config)) {
    if (line.starts_with("NodeName=")) lists.emplace(line.substr(9, line.find(' ') - 9));
  }
  return lists;
}

}  // namespace

Strings leaving_nodes(std::string_view before, std::string_view after) {
  const std::set<std::string> old_lists = node_lists_in(before);
  const std::set<std::string> new_lists = node_lists_in(after);
  std::set<std::string> leaving;
  for (const std::string& list : old_lists) {
    for (std::string& name : new_lists.contains(list) ? Strings() : expand_hosts(list))
      leaving.insert(std::move(name));
  }
  for (const std::string& list : new_lists) {
    for (const std::string& name : old_lists.contains(list) ? Strings() : expand_hosts(list))
      leaving.erase(name);
  }
  return std::ranges::to<Strings>(leaving);
}

bool is_retiring(const Slurm& slurm) {
  return !slurm.context().journal.value("slurm", "retiring").empty();
}

void retire_nodes(const Slurm& slurm, const Strings& leaving, StepLog& log) {
  const Control control = slurm.control();
  Strings to_drain;
  Strings reprieved;
  for (const auto& [name, node] : control.nodes()) {
    const bool leaves = std::ranges::binary_search(leaving, name);
    if (leaves && !node.is("DRAIN") && !node.is("DOWN")) to_drain.push_back(name);
    if (!leaves && node.reason == kLeavingReason) reprieved.push_back(name);
  }
  slurm.context().journal.set("slurm", "retiring", {"yes"});
  control.update(reprieved, {"State=UNDRAIN"});
  control.update(to_drain, {"State=DRAIN", std::string("Reason=") + kLeavingReason});

  // Asked again, since a job may have begun before the drain.
  Strings busy;
  for (const auto& [name, node] : control.nodes()) {
    if (node.is_busy() && std::ranges::binary_search(leaving, name)) busy.push_back(name);
  }
  if (!busy.empty()) {
    throw Deferred(
        "jobs run on {}, which the new configuration drops; they are drained, so run `agent` when "
        "those jobs end",
        compress_hosts(busy));
  }
  // If this fails, a sync finds the VMs as orphans.
  if (!leaving.empty() && fs::exists(kFleetFile)) {
    log.output(run({.argv = {boot_agent_path().string(), "--suspend", compress_hosts(leaving)},
                    .timeout = Seconds(600)})
                   .output);
  }
  if (leaving.empty()) slurm.context().journal.set("slurm", "retiring", {});
}

}  // namespace slurmboot
