#pragma once

#include "agent/fleet/fleet.h"

namespace slurmboot {

/// A VM or TPU slice that this cluster's own resume created.
struct OwnVm : Vm {
  std::string nodeset;
  Strings nodes;

  bool is_held_by_admin() const { return is_protected || labels.contains(kHoldLabel); }
};

/// The VMs and TPUs that bear the names of the cluster's nodes.
class Inventory {
 public:
  /// Looks for at least the VMs of `nodes`, or without any for all. Throws if a listing fails.
  Inventory(Fleet& fleet, const Strings& nodes);

  const std::vector<OwnVm>& own() const { return own_; }

  /// Null if the node has no VM of ours.
  const OwnVm* own_vm_of(const std::string& node) const;

  /// Whether something that is not ours has this name.
  bool is_foreign(const std::string& name) const { return foreign_.contains(name); }

  /// False if some zone did not answer, so that a VM which is missing here may exist.
  bool is_complete() const { return is_complete_; }

 private:
  void add(const Fleet& fleet, VmList list);

  std::vector<OwnVm> own_;
  std::map<std::string, size_t> by_node_;
  std::set<std::string> foreign_;
  bool is_complete_ = true;
};

/// Deletes the VMs, side by side; a TPU whose nodeset preserves it is stopped instead.
void release(Fleet& fleet, const std::vector<const OwnVm*>& vms, const std::string& why);

/// Whether `release` would leave it as it is.
bool is_preserved(const Fleet& fleet, const OwnVm& vm);

}  // namespace slurmboot
