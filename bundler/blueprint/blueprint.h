#pragma once

#include "bundler/blueprint/expression.h"
#include "bundler/blueprint/supplied.h"

namespace slurmboot {

struct Module {
  std::string id;
  /// Without any query.
  std::string source;
  /// The last part of its source, without schedmd-slurm-gcp-v6-.
  std::string kind;
  Position position;
  std::vector<Yaml> uses;
  /// As written; may be null.
  Yaml settings;
  /// It builds an image, and is no part of a node's boot.
  bool is_packer = false;
};

/// A blueprint's variables and modules. Each value is evaluated when it is first asked for.
/// Evaluation throws InputError past the limits of size and nesting.
class Blueprint : public Names {
 public:
  Blueprint(const Yaml& root, const std::string& file, Supplied& supplied,
            Diagnostics& diagnostics);

  const std::vector<Module>& modules() const { return modules_; }
  const Module* find(const std::string& id) const;
  Strings module_ids() const;
  bool declares(const std::string& variable) const { return variables_.contains(variable); }

  /// The module's setting; else the output of the modules that it uses, the first's or for a list
  /// all; else the variable of that name; else null.
  Yaml input(const Module& module, const std::string& name);

  /// As `input`, with a default.
  Yaml input(const Module& module, const std::string& name, const std::string& otherwise);

  /// What `path` stands for: a module, an output and members below it.
  Yaml refer(const Strings& path, Position position);

  /// A value that only Terraform knows: as supplied, or else unknown.
  Yaml from_terraform(const Strings& path, Position position);

  /// Null if it was not supplied.
  Yaml supplied(const Strings& path, Position position) { return supplied_.find(path, position); }

  Yaml variable(const std::string& name, Position position) override;
  Yaml output(const std::string& module, const std::string& name, Position position) override;
  Yaml member(const Yaml& value, const std::string& key, Position position) override;

 private:
  void add_module(const Yaml& written, Diagnostics& diagnostics);
  Yaml evaluate_once(const std::string& name, const Yaml& written);
  void weigh(const Yaml& value, size_t depth);

  std::string file_;
  Supplied& supplied_;
  std::map<std::string, Yaml> variables_;
  std::vector<Module> modules_;
  std::map<std::string, size_t> by_id_;
  /// Null while it is being evaluated.
  std::map<std::string, Yaml> evaluated_;
  size_t depth_ = 0;
  size_t weight_ = 0;
};

}  // namespace slurmboot
