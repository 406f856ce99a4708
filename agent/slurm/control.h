#pragma once

#include <algorithm>
#include <ctime>

#include "base/process.h"

namespace slurmboot {

/// The controller's view of one node.
struct SlurmNode {
  std::string name;
  std::string address;
  /// Empty if it is the cluster's SlurmdPort.
  std::string port;
  /// Such as DOWN, CLOUD and POWERED_DOWN.
  Strings states;
  Strings partitions;
  std::string reason;
  /// Slurm 24.11 keeps the reason of a node that was powered down when it returned to service.
  bool has_stale_reason = false;
  std::string comment;
  /// These are zero where Slurm has none.
  std::time_t reason_time = 0;
  std::time_t boot_time = 0;
  std::time_t slurmd_start = 0;
  std::time_t last_busy = 0;

  bool is(std::string_view state) const { return std::ranges::count(states, state) > 0; }
  bool is_busy() const { return is("ALLOCATED") || is("MIXED") || is("COMPLETING"); }
  /// Slurm takes it to have no VM, and is not asking for one.
  bool is_off() const { return is("POWERED_DOWN") && !is_coming(); }
  bool is_coming() const { return is("POWERING_UP") || is("POWER_UP"); }
  bool is_going() const { return is("POWERING_DOWN") || is("POWER_DOWN"); }
  bool is_on() const { return !is("POWERED_DOWN") && !is_coming() && !is_going(); }
  /// Whether anything accepts connections on its slurmd's port.
  bool answers(const std::string& slurmd_port) const;
};

using SlurmNodes = std::map<std::string, SlurmNode>;

/// From the output of `scontrol show nodes`, with times in seconds.
SlurmNodes parse_nodes(std::string_view text);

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

  /// Whether the controller `host` is the first of those that answer.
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

/// Throws TransientError unless something accepts connections there.
void require_listener(const std::string& host, const std::string& port);

}  // namespace slurmboot
