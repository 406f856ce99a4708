#include "agent/fleet/sync.h"

#include "agent/fleet/failed_boots.h"
#include "agent/slurm/power.h"
#include "base/file_lock.h"
#include "base/log.h"
#include "base/parallel.h"

namespace slurmboot {
namespace {

constexpr const char* kPreempted = "preempted";
constexpr const char* kVanished = "its VM is gone";

/// Whether its reason is ours, or one that Slurm gives a node whose VM is lost; not an admin's.
bool has_automatic_reason(const SlurmNode& node) {
  const std::string& reason = node.reason;
  return Reason::parse(reason) || reason.starts_with(kDrainPrefix) ||
         reason.starts_with(kAbsentReason) || has_timed_out(node) ||
         (reason.ends_with("Not responding") && !node.is("DRAIN"));
}

class Sync {
 public:
  enum class Patience { kUsual, kNone };

  // VMs first: Slurm asks for a node before it has a VM, so no new VM can pass for an orphan.
  Sync(Fleet& fleet, Patience patience)
      : fleet_(fleet), patience_(patience), inventory_(fleet, {}), nodes_(fleet.control.nodes()) {}

  void run() {
    note_good_boots(fleet_, nodes_);
    for (const auto& [name, node] : nodes_) {
      const auto member = fleet_.find(name);
      if (member && !node.is("DYNAMIC_NORM")) examine(node, *member);
    }
    lose(preempted_, kPreempted);
    lose(confirmed_missing(), kVanished);
    fleet_.record({"marked down", stopped_, "its VM is stopped"});
    mark_down(fleet_.control, stopped_, {"its VM is stopped"});
    change("powered down", idle_, {"State=POWER_DOWN"});
    change("returned to service", recovered_, {"State=RESUME", "Reason=none"});
    change("powered up", static_, {"State=POWER_UP"});
    if (inventory_.is_complete() && !nodes_.empty()) remove_orphans();
  }

 private:
  void examine(const SlurmNode& node, const Cluster::Member& member) {
    const OwnVm* vm = inventory_.own_vm_of(node.name);
    const bool is_foreign = inventory_.is_foreign(node.name);
    const bool is_static = member.index < member.nodeset->node_count_static;
    if (!node.is_on()) {
      if (node.is_coming() ||
          (vm != nullptr ? !is_preserved(fleet_, *vm) : !inventory_.is_complete()))
        return;
      const bool is_down = node.is("DOWN") || node.is("DRAIN");
      // A last reply of a dying slurmd ends a node's being down, but not its powering down.
      const bool is_stranded =
          node.has_stale_reason && node.is("POWERING_DOWN") && !node.is("POWER_DOWN");
      if ((is_down ? !may_return(node, *member.nodeset) : !node.is_off() && !is_stranded) ||
          is_foreign)
        return;
      if (is_down || is_stranded) recovered_.push_back(node.name);
      if (is_static && fleet_.obstacle_to(*member.nodeset) == nullptr) static_.push_back(node.name);
    } else if (vm == nullptr) {
      if (!is_foreign && inventory_.is_complete()) missing_.push_back(node.name);
    } else if (vm->state != Vm::State::kUp && vm->is_spot) {
      preempted_.push_back(node.name);
    } else if (vm->state == Vm::State::kStopped) {
      // Someone stopped it, and may want its disk: it returns when they start it.
      if (!node.is("DOWN") && !node.is("DRAIN")) stopped_.push_back(node.name);
    } else if (is_unneeded(*vm, member)) {
      idle_.push_back(node.name);
    }
  }

  bool may_return(const SlurmNode& node, const Nodeset& nodeset) {
    if (node.is("POWER_DOWN") || !has_automatic_reason(node) ||
        fleet_.obstacle_to(nodeset) != nullptr)
      return false;
    const auto reason = Reason::parse(node.reason);
    int pause = fleet_.cluster().controller->retry_failed_after;
    if (!reason) return !has_timed_out(node) || now_ - node.reason_time >= pause;
    if (patience_ == Patience::kNone || reason->text == kPreempted || reason->text == kVanished)
      return true;
    if (!reason->bundle.empty()) {
      if (!fleet_.current_bundle().empty() && fleet_.current_bundle() != reason->bundle)
        return true;
      pause += fleet_.cluster().resume_limit(nodeset);
    }
    return now_ - node.reason_time >= pause;
  }

  /// For the VMs whose idle time Slurm cannot judge, and a slice that has lost a node.
  bool is_unneeded(const OwnVm& vm, const Cluster::Member& member) {
    const auto [limit, is_new] = idle_limits_.try_emplace(member.nodeset);
    if (is_new)
      limit->second = idle_limit_for_sync(fleet_.cluster(), *member.nodeset, fleet_.file.machines);
    bool is_idle = limit->second && member.index >= member.nodeset->node_count_static;
    bool is_broken = false;
    for (const std::string& name : vm.nodes) {
      const auto node = nodes_.find(name);
      if (node == nodes_.end() || node->second.is_busy() || node->second.is_coming()) return false;
      is_broken = is_broken || !node->second.is_on();
      is_idle = is_idle &&
                now_ - std::max(node->second.last_busy, node->second.boot_time) >= *limit->second;
    }
    return is_idle || is_broken;
  }

  /// A listing may be wrong, or older than Slurm's view, and giving a node up kills its jobs. So
  /// its slurmd must be silent too, and its VM not be found by name.
  Strings confirmed_missing() {
    const std::string port = missing_.empty() ? "" : fleet_.control.slurmd_port();
    parallel_for(missing_.size(), 32, [&](size_t index, size_t /*worker*/) {
      const Cluster::Member member = *fleet_.find(missing_[index]);
      const auto is_there = [&](const std::string& zone) {
        return member.nodeset->tpu ? fleet_.tpus.exists(zone, fleet_.slice_of(member).front())
                                   : !fleet_.instances.find(zone, missing_[index]).is_null();
      };
      if (nodes_.at(missing_[index]).answers(port) ||
          std::ranges::any_of(fleet_.zones_of(*member.nodeset), is_there)) {
        missing_[index].clear();
      }
    });
    std::erase(missing_, "");
    return missing_;
  }

  void lose(const Strings& names, const char* why) {
    Strings ours = names;
    std::erase_if(ours, [&](const std::string& name) {
      return !nodes_.at(name).reason.empty() && !has_automatic_reason(nodes_.at(name));
    });
    fleet_.record({"lost", names, why});
    mark_down(fleet_.control, ours, {why});
    power_down(fleet_.control, names);
  }

  void change(const char* what, const Strings& names, const Strings& changes) {
    fleet_.record({what, names});
    fleet_.control.try_update(names, changes);
  }

  bool has_no_node(const OwnVm& vm) const {
    return std::ranges::all_of(vm.nodes, [&](const std::string& name) {
      const auto node = nodes_.find(name);
      return node == nodes_.end() ||
             (node->second.is_off() && !node->second.is_busy() && !node->second.is("DYNAMIC_NORM"));
    });
  }

  void remove_orphans() {
    const std::set<std::string> suspects = fleet_.memory.suspects;
    const auto kept_before = fleet_.memory.kept;
    std::vector<const OwnVm*> orphans;
    fleet_.memory = FleetMemory::update([&](FleetMemory& memory) {
      // A VM is kept for as long as one of its nodes stays down.
      for (const auto& [nodeset, name] : kept_before) {
        const OwnVm* vm = inventory_.own_vm_of(name);
        const auto is_down = [&](const std::string& it) {
          return nodes_.contains(it) && nodes_.at(it).is("DOWN");
        };
        const bool is_gone = vm == nullptr && std::ranges::contains(recovered_, name);
        if (is_gone || std::ranges::none_of(vm != nullptr ? vm->nodes : Strings{name}, is_down))
          memory.kept.erase(nodeset);
      }
      memory.suspects.clear();
      for (const OwnVm& vm : inventory_.own()) {
        const bool is_held = vm.is_held_by_admin() || (memory.kept.contains(vm.nodeset) &&
                                                       memory.kept[vm.nodeset] == vm.name);
        if (is_held || is_preserved(fleet_, vm) || !has_no_node(vm)) continue;
        memory.suspects.insert(vm.id);
        if (suspects.contains(vm.id)) orphans.push_back(&vm);
      }
    });
    release(fleet_, orphans, "an orphan");
  }

  Fleet& fleet_;
  Patience patience_;
  Inventory inventory_;
  SlurmNodes nodes_;
  std::time_t now_ = std::time(nullptr);
  std::map<const Nodeset*, std::optional<int>> idle_limits_;
  Strings preempted_;
  Strings missing_;
  Strings stopped_;
  Strings idle_;
  Strings recovered_;
  Strings static_;
};

void sync(Fleet& fleet, Sync::Patience patience) {
  const FileLock one_at_a_time(fleet_directory() / "sync.lock");
  // The sync that held the lock may have changed it.
  fleet.memory = FleetMemory::update([](FleetMemory&) {});
  Sync(fleet, patience).run();
}

}  // namespace

void sync(Fleet& fleet) {
  if (!fleet.control.is_in_charge(fleet.file.host))
    return log::info("this controller is not in charge");
  sync(fleet, Sync::Patience::kUsual);
}

void retry_failed(Fleet& fleet) {
  Strings kept;
  fleet.memory = FleetMemory::update([&](FleetMemory& memory) {
    for (const auto& [nodeset, name] : std::exchange(memory.kept, {})) kept.push_back(name);
    memory.streaks.clear();
  });
  if (!kept.empty()) {
    const Inventory inventory(fleet, kept);
    std::vector<const OwnVm*> vms;
    for (const std::string& name : kept) {
      const OwnVm* vm = inventory.own_vm_of(name);
      if (vm != nullptr && !vm->is_held_by_admin() && !fleet.control.node(name).is_on())
        vms.push_back(vm);
    }
    release(fleet, vms, "it was kept for inspection");
  }
  sync(fleet, Sync::Patience::kNone);
}

}  // namespace slurmboot
