#pragma once

#include <optional>

#include "base/text.h"
#include "bundler/blueprint/supplied.h"

namespace slurmboot {

/// A runner or mount option. Their order matters.
struct InputFlag {
  std::string option;
  std::string value;
};

struct BundleOptions {
  enum class Command {
    kBuild,
    kCheck,
    kImport,
    kInspect,
    kDiff,
    kHistory,
    kPromote,
    kRollback,
    kStatus,
    kWhy
  };

  Command command = Command::kBuild;
  std::string cluster_file;
  BlueprintOptions blueprint;
  std::vector<InputFlag> flags;
  std::string output = "startup.bundle";
  std::string upload;
  std::string script = "startup-script.sh";
  bool stage = false;
  /// Files of private keys.
  std::string signing_key;
  std::string earlier_key;
  /// For the commands about a channel, or its nodes.
  std::string channel;
  std::string digest;
  size_t limit = 20;
  /// For `status`, a host list; for `why`, one node.
  std::string nodes;
  std::string project;
  std::string since = "7d";
  bool wait = false;
  unsigned timeout = 1800;
  /// The operands of `inspect` and `diff`.
  Strings bundles;
  bool json = false;
};

/// Nothing if the call asked only for help or the version, which is then printed.
/// Throws InputError.
std::optional<BundleOptions> parse_bundle_options(int argc, const char* const* argv);

}  // namespace slurmboot
