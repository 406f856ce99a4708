#pragma once

#include "bundler/blueprint/value.h"

namespace slurmboot {

/// What the names in an expression stand for.
class Names {
 public:
  virtual ~Names() = default;
  virtual Yaml variable(const std::string& name, Position position) = 0;
  virtual Yaml output(const std::string& module, const std::string& name, Position position) = 0;
  /// A mapping's field or a list's item.
  virtual Yaml member(const Yaml& value, const std::string& key, Position position) = 0;
};

/// The value with every $(...) and ((...)) in it evaluated. What cannot be evaluated becomes
/// unknown, and nothing is reported.
Yaml evaluate(const Yaml& written, Names& names);

}  // namespace slurmboot
