#include "agent/fleet/failed_boots.h"

#include "base/log.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

/// Nothing if the node is not down for a failed boot.
std::optional<Reason> failure_of(Fleet& fleet, const SlurmNode& node) {
  if (const auto reason = Reason::parse(node.reason)) {
    return reason->bundle.empty() || reason->step() == reason->text ? std::nullopt : reason;
  }
  if (!has_timed_out(node)) return std::nullopt;
  const std::string& bundle = fleet.current_bundle();
  return Reason{"ResumeTimeout: no word from the node",
                bundle.empty() ? short_digest(fleet.file.manifest.digest) : bundle};
}

}  // namespace

void note_failed_boots(Fleet& fleet, const Strings& names, const SlurmNodes& nodes,
                       const Inventory& inventory) {
  std::map<std::string, Strings> failed;
  for (const std::string& name : names) {
    if (!nodes.contains(name) || !fleet.find(name)) continue;
    if (const auto reason = failure_of(fleet, nodes.at(name)))
      failed[reason->written()].push_back(name);
  }
  for (const auto& [written, group] : failed) {
    const Reason reason = *Reason::parse(written);
    const Strings& members = group;
    fleet.record({"failed to boot", group, reason.text});
    fleet.memory = FleetMemory::update([&](FleetMemory& memory) {
      for (const std::string& name : members) {
        const Nodeset& nodeset = *fleet.find(name)->nodeset;
        Streak& streak = memory.streaks[nodeset.name];
        if (streak.step != reason.step() || streak.bundle != reason.bundle)
          streak = {reason.step(), reason.bundle};
        streak.failures.emplace(nodes.at(name).reason_time, name);
        if (streak.failures.size() > kFailuresToStop)
          streak.failures.erase(streak.failures.begin());
        const OwnVm* vm = inventory.own_vm_of(name);
        if (nodeset.keep_failed_vm && vm != nullptr)
          memory.kept.try_emplace(nodeset.name, vm->name);
      }
    });
    Strings silent = group;
    std::erase_if(silent, [&](const std::string& name) {
      return Reason::parse(nodes.at(name).reason).has_value();
    });
    mark_down(fleet.control, silent, reason);
  }
}

void note_good_boots(Fleet& fleet, const SlurmNodes& nodes) {
  if (fleet.memory.streaks.empty()) return;
  fleet.memory = FleetMemory::update([&](FleetMemory& memory) {
    for (const auto& [name, node] : nodes) {
      const auto member = fleet.find(name);
      if (!member || !memory.streaks.contains(member->nodeset->name)) continue;
      auto& failures = memory.streaks[member->nodeset->name].failures;
      // A slurmd that restarts on an old VM says nothing of how new ones boot.
      if (node.slurmd_start - node.boot_time > fleet.cluster().resume_limit(*member->nodeset))
        continue;
      failures.erase(failures.begin(), failures.lower_bound({node.slurmd_start, ""}));
      if (failures.empty()) memory.streaks.erase(member->nodeset->name);
    }
  });
}

bool is_kept(const Fleet& fleet, const OwnVm& vm) {
  const auto kept = fleet.memory.kept.find(vm.nodeset);
  return kept != fleet.memory.kept.end() && kept->second == vm.name;
}

}  // namespace slurmboot
