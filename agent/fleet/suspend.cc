#include "agent/fleet/suspend.h"

#include "agent/fleet/failed_boots.h"

namespace slurmboot {

void suspend(Fleet& fleet, const Strings& names) {
  const Inventory inventory(fleet, names);
  const SlurmNodes nodes = fleet.control.nodes();
  note_good_boots(fleet, nodes);
  note_failed_boots(fleet, names, nodes, inventory);

  std::set<const OwnVm*> found;
  Strings foreign;
  for (const std::string& name : names) {
    if (const OwnVm* vm = inventory.own_vm_of(name)) found.insert(vm);
    if (inventory.is_foreign(name)) foreign.push_back(name);
  }
  fleet.record({"left alone", foreign, "this cluster did not create it"});

  std::vector<const OwnVm*> unwanted;
  Strings still_on;
  for (const OwnVm* vm : found) {
    Strings on;
    bool is_busy = false;
    for (const std::string& name : vm->nodes) {
      const auto node = nodes.find(name);
      if (node == nodes.end() || node->second.is_off() || node->second.is_going()) continue;
      on.push_back(name);
      // A job whose slice lost a host before it began can never begin.
      is_busy = is_busy || (node->second.is_busy() && !node->second.is_coming());
    }
    if (is_busy) {
      fleet.record({"left alone", vm->nodes, "a job runs there"});
      continue;
    }
    still_on.append_range(on);
    if (vm->is_held_by_admin() || is_kept(fleet, *vm)) {
      fleet.record(
          {"left alone", vm->nodes, is_kept(fleet, *vm) ? "kept for inspection" : "it is held"});
    } else {
      unwanted.push_back(vm);
    }
  }
  // The rest of a slice, or a node that an admin named: Slurm must give them no more jobs.
  power_down(fleet.control, still_on);
  release(fleet, unwanted, "");
}

}  // namespace slurmboot
