#pragma once

#include "manifest/yaml_reader.h"

/// A blueprint's values are YAML nodes that keep their place in the file, and may be unknown.
namespace slurmboot {

/// Why a value is unknown. It matters only if a node needs that value.
struct Gap {
  /// What the user must supply, such as vars.zone; empty for a mistake.
  std::string missing;
  Position position;
  /// Of the mistake.
  std::string message;
  std::string remedy;
};

struct Unknown : YamlNode {
  /// The module, the output and any members below it, if the value is just that.
  Strings reference;
  std::vector<Gap> gaps;
};

/// Null if the value is known, or absent.
const Unknown* as_unknown(const Yaml& value);

Yaml make_unknown(std::vector<Gap> gaps, Strings reference = {});
Yaml make_mistake(Position position, std::string message, std::string remedy);

/// The gaps of every unknown part.
std::vector<Gap> gaps_in(const Yaml& value);

Yaml make_null(Position position);
Yaml make_text(std::string text, Position position);
/// A number or a boolean.
Yaml make_plain(std::string text, Position position);
Yaml make_list(std::vector<Yaml> items, Position position);

using Entries = std::vector<std::pair<std::string, Yaml>>;

/// Leaves out entries that are absent, null or empty.
Yaml make_map(const Entries& entries, Position position);

/// Null if `map` has no such key.
Yaml field_of(const Yaml& map, std::string_view key);

/// Absent, null, "", [] or {}.
bool is_empty(const Yaml& value);

/// The leaves of nested lists, without nulls. Any other value is a list of one.
std::vector<Yaml> flattened(const Yaml& value);

/// The parts joined as text, which is unknown if any of them is.
Yaml concatenated(const std::vector<Yaml>& parts, Position position);

}  // namespace slurmboot
