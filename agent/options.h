#pragma once

#include <optional>

#include "base/clock.h"
#include "manifest/cluster.h"

namespace slurmboot {

struct AgentOptions {
  enum class Action {
    kApply,
    kBoot,
    kFollow,
    kPreempted,
    kRollout,
    kDryRun,
    kRender,
    kStatus,
    kLogs,
    kInstall,
    kResume,
    kSuspend,
    kSync,
    kRetry
  };

  Action action = Action::kApply;
  bool reapply = false;
  std::string bundle;
  /// From the startup script; it yields to `bundle` and to instance metadata.
  std::string channel;
  /// From the startup script: the public key that must have signed what runs.
  std::string signing_key;
  /// Take the channel's staged bundle, if it has one.
  bool candidate = false;
  /// Set when a rollout started this agent: the digest that it wants, and the node's name.
  std::string rollout_bundle;
  std::string rollout_node;
  /// For kFollow and kPreempted: which of the node's bundles.
  std::string key;
  struct {
    /// By default a tenth of the nodes.
    std::optional<size_t> batch;
    size_t max_failures = 1;
    Seconds timeout{3600};
  } rollout;
  Seconds fetch_timeout{300};
  std::optional<Role> role;
  std::string nodeset;
  std::string slurm_version;
  std::string render_directory;
  /// For kLogs; empty for every step.
  std::string step;
  /// For kResume and kSuspend: a host list.
  std::string nodes;
  /// For kInstall: a program, and the Debian and the Red Hat packages that have it.
  Strings package;
  bool wait = false;
  bool json = false;
  /// The whole command line, for an agent that takes over.
  Strings argv;

  bool is_about_power() const { return action >= Action::kResume && action <= Action::kRetry; }
  bool changes_node() const {
    return action == Action::kApply || action == Action::kBoot || action == Action::kFollow;
  }
};

/// Nothing if the call asked only for help or the version, which is then printed.
/// Throws InputError.
std::optional<AgentOptions> parse_agent_options(int argc, const char* const* argv);

}  // namespace slurmboot
