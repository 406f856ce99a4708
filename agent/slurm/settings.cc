#include "agent/slurm/settings.h"

#include <algorithm>

namespace slurmboot {

std::string assignments(const Settings& settings, const char* before, const char* after) {
  std::string text;
  for (const auto& [name, value] : settings) {
    if (value && !value->empty()) text += before + assignment(name, *value) + after;
  }
  return text;
}

Settings overridden(Settings settings, const Settings& overrides) {
  for (const auto& [name, value] : overrides) set_setting(settings, name, value);
  return settings;
}

void require_items(Settings& settings, const std::string& name, const Strings& needed) {
  Strings items = split(find_setting(settings, name).value_or(""), ", ");
  for (const std::string& item : needed) {
    if (!std::ranges::contains(items, item)) items.push_back(item);
  }
  set_setting(settings, name, join(items, ","));
}

std::string assignment(const std::string& name, const std::string& value) {
  const std::string escaped = replace_all(replace_all(value, "\\", "\\\\"), "#", "\\#");
  return name + "=" + (value.contains(' ') ? '"' + escaped + '"' : escaped);
}

void set_setting(Settings& settings, const std::string& name,
                 const std::optional<std::string>& value) {
  const auto same = std::ranges::find_if(
      settings, [&](const auto& it) { return is_same_setting(it.first, name); });
  (same == settings.end() ? settings[name] : same->second) = value;
}

}  // namespace slurmboot
