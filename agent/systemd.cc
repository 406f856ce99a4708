#include "agent/systemd.h"

#include "base/process.h"

namespace slurmboot {

bool has_systemd() { return fs::exists("/run/systemd/system"); }

bool is_shutting_down() {
  return has_systemd() &&
         trim(run({.argv = {"systemctl", "is-system-running"}}).output) == "stopping";
}

void systemctl(const Strings& arguments) {
  Command command{.argv = {"systemctl"}, .timeout = Seconds(300)};
  command.argv.append_range(arguments);
  run_checked(command);
}

std::string unit_state(const std::string& unit) {
  return has_systemd() ? trim(run({.argv = {"systemctl", "is-active", "--", unit}}).output)
                       : "inactive";
}

std::string unit_property(const std::string& unit, const std::string& name) {
  return trim(
      run({.argv = {"systemctl", "show", "--value", "--property", name, "--", unit}}).output);
}

fs::path drop_in(const std::string& daemon, const std::string& name) {
  return unit_file(daemon + ".service.d") / name;
}

}  // namespace slurmboot
