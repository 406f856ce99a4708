#pragma once

#include "agent/slurm/slurm_node.h"
#include "base/process.h"

namespace slurmboot {

/// Talks to the controller in charge, through Slurm's own commands. Thread-safe.
class Control {
 public:
  /// `conf_server` is for a node whose daemon has not yet stored the configuration.
  explicit Control(std::string conf_server = "") : conf_server_(std::move(conf_server)) {}

  ExitStatus call(Strings argv) const;

  /// The output of a command that must succeed. Throws Error.
  std::string must(const Strings& argv) const;

  /// Throws TransientError unless the controller answers a query.
  void require_answer() const;

  /// Throws Error.
  std::string slurmd_port() const;

  /// The controllers that answer a ping. The first is in charge.
  Strings controllers_up() const;
  bool is_in_charge(const std::string& host) const;

  /// These throw TransientError if the controller cannot tell.
  SlurmNodes nodes() const { return show({"scontrol", "--all", "show", "nodes"}); }
  SlurmNode node(const std::string& name) const;

  /// Only its states, reason and comment. For `node`, the controller packs and sends all nodes,
  /// which a large cluster cannot afford from each of them.
  SlurmNode glance_at(const std::string& name) const;

  /// `scontrol update`, unless there are no names. Throws Error.
  void update(const Strings& names, const Strings& changes) const;

  /// As `update`, for a change that fails where someone else has made it first.
  void try_update(const Strings& names, const Strings& changes) const;

 private:
  Command command(Strings argv) const;
  SlurmNodes show(Strings argv) const;

  std::string conf_server_;
};

/// Parts whose host lists fit one argument of a command, however scattered the names.
std::vector<Strings> in_parts(const Strings& names);

}  // namespace slurmboot
