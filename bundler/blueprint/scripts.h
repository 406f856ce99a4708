#pragma once

#include "bundler/blueprint/inputs.h"

namespace slurmboot {

/// Collects the runners and mounts of one kind of node, in the cluster file's form.
class NodeSetup {
 public:
  /// `timeout` and `phase`, which may be null, go to the user's own runners.
  NodeSetup(Inputs& owner, Yaml timeout, Yaml phase)
      : owner_(owner), timeout_(std::move(timeout)), phase_(std::move(phase)) {}

  /// A startup-script module's output, or the text of a script. `name` is for the latter.
  void add_script(const Yaml& script, const std::string& name);

  /// A startup-script module's built-in runners, in the Toolkit's order, and then the user's.
  void add_module(const Module& module);

  void add_mounts(const Yaml& network_storage);

  std::vector<Yaml> runners;
  std::vector<Yaml> mounts;

 private:
  void add_built_ins(Inputs& inputs);
  void add_runner(Inputs& inputs, const Yaml& runner);
  bool add_storage_runner(const Yaml& runner);
  const Module* script_module(const Yaml& value) const;

  Inputs& owner_;
  Yaml timeout_;
  Yaml phase_;
  std::set<const Module*> added_;
  std::set<std::string> clients_;
};

}  // namespace slurmboot
