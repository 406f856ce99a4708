#pragma once

#include <memory>

#include "manifest/diagnostics.h"

namespace slurmboot {

inline constexpr size_t kMaxYamlBytes = 16 << 20;
inline constexpr size_t kMaxYamlDepth = 64;
inline constexpr size_t kMaxYamlValues = 1'000'000;

struct YamlNode;
using Yaml = std::shared_ptr<const YamlNode>;

struct YamlField {
  std::string key;
  Position position;
  Yaml value;
};

/// A YAML value with aliases and `<<` expanded. Scalars stay text: their reader knows their type.
struct YamlNode {
  /// Only the evaluation of a blueprint makes unknown values.
  enum class Kind { kNull, kScalar, kList, kMap, kUnknown };

  Kind kind = Kind::kNull;
  Position position;
  std::string text;
  std::vector<Yaml> items;
  std::vector<YamlField> fields;
  /// A scalar that was written without quotes.
  bool is_plain = false;
};

/// true, yes or on; false, no or off; in any letter case.
std::optional<bool> parse_boolean(std::string_view text);

/// Ansible only warns of a repeated key, so a playbook may have one.
enum class RepeatedKeys { kRefuse, kAllow };

/// The one document in `bytes`, or null after reporting why there is none.
Yaml read_yaml(std::string bytes, const std::string& file, RepeatedKeys repeated,
               Diagnostics& diagnostics);

}  // namespace slurmboot
