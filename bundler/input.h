#pragma once

#include <nlohmann/json_fwd.hpp>

#include "bundler/blueprint/convert.h"
#include "bundler/collect.h"
#include "bundler/options.h"

namespace slurmboot {

/// The cluster that the options describe, read and checked, with all that was found wrong with it.
class Input {
 public:
  /// Throws InputError if the options describe none.
  explicit Input(const BundleOptions& options);
  Input(const Input&) = delete;
  Input& operator=(const Input&) = delete;

  /// Logs the findings, and says whether a bundle can be built.
  bool announce() const;

  /// The findings; for a blueprint also what is missing and unsupported, and its cluster file.
  nlohmann::json report() const;

  /// A blueprint's cluster file; empty if it has mistakes.
  std::string cluster_file();

  Cluster cluster;
  /// They point into `cluster`.
  std::vector<Sources> sources;

 private:
  std::optional<Converted> blueprint_;
  Diagnostics diagnostics_;
};

}  // namespace slurmboot
