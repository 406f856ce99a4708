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

/// Whether machines of this type can have two threads on a core.
bool has_smt(const std::string& machine_type);

/// The nodes that come and go together: the VMs of a TPU slice, else one. `machine` may be null
/// unless `needs_machine`.
int slice_hosts(const Nodeset& nodeset, const Machine* machine);

/// A nodeset's nodes as Slurm is to see them.
struct Shape {
  /// For the node line: derived values, overridden by node_conf.
  Settings settings;
  int gpus = 0;
  int hosts = 1;

  /// Zero where it is not set.
  int number(const char* name) const;
  int cpus() const;
};

/// `machine` may be null unless `needs_machine`.
Shape shape_of(const Nodeset& nodeset, const Machine* machine);

/// Sets `name`, in place of any entry that differs only in letter case.
void set_setting(Settings& settings, const std::string& name,
                 const std::optional<std::string>& value);

}  // namespace slurmboot
