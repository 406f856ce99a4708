#pragma once

#include "base/file.h"
#include "base/text.h"

namespace slurmboot {

bool has_systemd();
bool is_shutting_down();

/// Throws Error if it fails.
void systemctl(const Strings& arguments);

/// "active", "activating", "failed", "inactive" and so on.
std::string unit_state(const std::string& unit);
inline bool unit_is_active(const std::string& unit) { return unit_state(unit) == "active"; }
std::string unit_property(const std::string& unit, const std::string& name);
inline bool unit_exists(const std::string& unit) {
  return unit_property(unit, "LoadState") == "loaded";
}

inline fs::path unit_file(const std::string& unit) {
  return fs::path("/etc/systemd/system") / unit;
}
fs::path drop_in(const std::string& daemon, const std::string& name = "slurmboot.conf");

}  // namespace slurmboot
