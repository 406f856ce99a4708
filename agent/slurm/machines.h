#pragma once

#include "agent/context.h"
#include "cloud/compute.h"

namespace slurmboot {

/// Machines by what nodesets say of them. Only controllers may ask Compute Engine; they hand this
/// on.
class Machines {
 public:
  static Machines parse(std::string_view text);
  std::string text() const;

  /// Null if it has not been looked up.
  const Machine* find(const Nodeset& nodeset) const;
  void add(const Nodeset& nodeset, Machine machine);

  /// Looks up those that the cluster needs. One that `known` has is asked for again only on
  /// --reapply, and kept if Compute Engine cannot be reached.
  static Machines look_up(const Context& context, const Machines& known);

 private:
  std::map<std::string, Machine> by_key_;
};

/// Whether the nodeset's shape takes a look-up, rather than being written out.
bool needs_machine(const Nodeset& nodeset);

/// The nodes that come and go together: the VMs of a TPU slice, else one. `machine` may be null
/// unless `needs_machine`.
int slice_hosts(const Nodeset& nodeset, const Machine* machine);

inline constexpr const char* kMachinesFile = "machines.json";

}  // namespace slurmboot
