#pragma once

#include <optional>

#include "manifest/yaml_reader.h"

namespace slurmboot {

/// Reads typed values from one YAML mapping. A value of the wrong kind is reported and leaves its
/// target alone, as does an empty one. Keys that nobody asked for are reported at the end of scope.
/// Messages never repeat a value, which might be a secret in the wrong place.
class Fields {
 public:
  /// `what` names the mapping in messages: "a runner".
  Fields(Yaml node, std::string what, const std::string& file, Diagnostics& diagnostics);
  Fields(const Fields&) = delete;
  Fields& operator=(const Fields&) = delete;
  ~Fields();

  /// Whether the key is there, even with no value.
  bool has(const std::string& key) const { return origin_.keys.contains(key); }
  /// Null if the key is absent or empty.
  Yaml get(const std::string& key);
  /// A single value counts as a list of one.
  std::vector<Yaml> list(const std::string& key);
  Fields nested(const Yaml& node, std::string what) const;

  std::optional<std::string> text(const std::string& key);
  void read(const std::string& key, std::string& target);
  void read(const std::string& key, bool& target);
  void read(const std::string& key, Strings& target);
  void read(const std::string& key, int& target, int least = 0);
  void read(const std::string& key, std::optional<int>& target, int least = 0);
  /// A mapping of names to values; an empty value stays empty.
  void read(const std::string& key, std::map<std::string, std::optional<std::string>>& target);

  void error(const std::string& key, std::string message, std::string remedy);
  const Origin& origin() const { return origin_; }
  Diagnostics& diagnostics() const { return diagnostics_; }

 private:
  Yaml node_;
  std::string what_;
  Origin origin_;
  Diagnostics& diagnostics_;
  Strings known_;
};

}  // namespace slurmboot
