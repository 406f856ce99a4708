#pragma once

#include "bundler/blueprint/value.h"

namespace slurmboot {

struct BlueprintOptions {
  std::string file;
  /// NAME=VALUE, and MODULE.OUTPUT=VALUE.
  Strings variables;
  Strings outputs;
  /// The JSON of `terraform output -json`.
  Strings output_files;
  /// Names of unsupported settings to do without.
  Strings waived;
  /// The one to convert, where that is not the blueprint's only controller.
  std::string module;
};

/// The values that the user gives beside the blueprint.
class Supplied {
 public:
  /// Throws InputError for a file that cannot be read.
  Supplied(const BlueprintOptions& options, Diagnostics& diagnostics);

  /// `path` is {"vars", NAME}, or a module, an output and members. Null if it was not given.
  Yaml find(const Strings& path, Position position);

  /// What was given with --var or --set, and never asked for.
  Strings unused() const;

 private:
  void add(const std::string& option, const std::string& prefix, const std::string& assignment,
           Diagnostics& diagnostics);

  std::map<std::string, Yaml> by_option_;
  std::set<std::string> used_;
  /// Terraform names them OUTPUT_MODULE.
  std::map<std::string, Yaml> from_terraform_;
};

}  // namespace slurmboot
