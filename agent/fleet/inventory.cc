#include "agent/fleet/inventory.h"

#include "base/parallel.h"

namespace slurmboot {
namespace {

/// A few names are asked for one by one, so that a large cluster is not listed for each job.
std::string pattern_for(const std::string& cluster, const Strings& nodes) {
  return nodes.empty() || nodes.size() > 50 ? cluster + "-[a-z0-9]+-[0-9]+"
                                            : "(" + join(nodes, "|") + ")";
}

bool keeps_when_stopped(const Fleet& fleet, const OwnVm& vm) {
  const auto member = fleet.find(vm.name);
  return vm.is_tpu && !vm.is_spot && member && member->nodeset->tpu &&
         member->nodeset->tpu->preserve_tpu;
}

}  // namespace

Inventory::Inventory(Fleet& fleet, const Strings& nodes) {
  // Nodes of a nodeset that is gone may be of either kind.
  const auto may_have = [&](bool is_tpu) {
    return nodes.empty() || std::ranges::any_of(nodes, [&](const std::string& node) {
             const auto member = fleet.find(node);
             return !member || member->nodeset->tpu.has_value() == is_tpu;
           });
  };
  if (fleet.memory.has_instances && may_have(false)) {
    add(fleet, fleet.instances.list(pattern_for(fleet.file.cluster_name, nodes)));
  }
  if (!may_have(true)) return;
  for (const std::string& zone : fleet.memory.tpu_zones) add(fleet, fleet.tpus.list(zone));
}

void Inventory::add(const Fleet& fleet, VmList list) {
  is_complete_ = is_complete_ && list.is_complete;
  for (Vm& vm : list.vms) {
    const auto label = [&](const char* key) {
      return vm.labels.contains(key) ? vm.labels.at(key) : "";
    };
    // Labels alone prove nothing: a copy of one of our VMs has them too, under another name.
    const std::string nodeset = label("slurm_nodeset");
    const std::string prefix = fmt::format("{}-{}-", fleet.file.cluster_name, nodeset);
    const auto first = vm.name.starts_with(prefix)
                           ? parse_number<uint32_t>(vm.name.substr(prefix.size()))
                           : std::nullopt;
    if (!first || label(kOwnerLabel) != fleet.memory.owner ||
        label("slurm_instance_role") != "compute") {
      foreign_.insert(vm.name);
      continue;
    }
    Strings nodes;
    for (uint32_t host = 0; host < parse_number<uint16_t>(label(kHostsLabel)).value_or(1); ++host) {
      by_node_[nodes.emplace_back(prefix + std::to_string(*first + host))] = own_.size();
    }
    own_.push_back({std::move(vm), nodeset, std::move(nodes)});
  }
}

const OwnVm* Inventory::own_vm_of(const std::string& node) const {
  const auto found = by_node_.find(node);
  return found == by_node_.end() ? nullptr : &own_[found->second];
}

bool is_preserved(const Fleet& fleet, const OwnVm& vm) {
  return keeps_when_stopped(fleet, vm) && vm.state != Vm::State::kUp;
}

void release(Fleet& fleet, const std::vector<const OwnVm*>& vms, const std::string& why) {
  std::vector<FleetAction> outcomes(vms.size());
  parallel_for(vms.size(), 16, [&](size_t index, size_t /*worker*/) {
    const OwnVm& vm = *vms[index];
    if (is_preserved(fleet, vm)) return;
    const bool stops = keeps_when_stopped(fleet, vm);
    try {
      stops ? fleet.tpus.stop(vm) : vm.is_tpu ? fleet.tpus.remove(vm) : fleet.instances.remove(vm);
      outcomes[index] = {stops ? "stopped" : "deleted", vm.nodes, why};
    } catch (const Error& error) {
      outcomes[index] = {"not deleted", vm.nodes, error.what(), true};
    }
  });
  std::map<std::string, FleetAction> alike;
  for (FleetAction& outcome : outcomes) {
    const auto [group, is_new] = alike.try_emplace(outcome.what + outcome.detail, outcome);
    if (!is_new)
      group->second.nodes.insert(group->second.nodes.end(), outcome.nodes.begin(),
                                 outcome.nodes.end());
  }
  for (auto& [key, action] : alike) fleet.record(std::move(action));
}

}  // namespace slurmboot
