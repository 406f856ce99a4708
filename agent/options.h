#pragma once

#include <optional>

#include "base/interrupt.h"
#include "manifest/cluster.h"

namespace slurmboot {

struct AgentOptions {
  enum class Action { kApply, kBoot, kDryRun, kRender, kStatus, kLogs, kInstall, kResume, kSuspend, kSync, kRetry };

  Action action = Action::kApply;
  bool reapply = false;
  std::string bundle;
  /// From the startup script; it yields to `bundle` and to instance metadata.
  std::string channel;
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
  bool changes_node() const { return action == Action::kApply || action == Action::kBoot; }
};

/// Nothing if the call asked only for help or the version, which is then printed.
/// Throws InputError.
std::optional<AgentOptions> parse_agent_options(int argc, const char* const* argv);

}  // namespace slurmboot
