#include "agent/banner.h"

#include <algorithm>

#include "agent/system_files.h"
#include "base/log.h"

namespace slurmboot {
namespace {

constexpr const char* kBannerScript =
#include "systemd/login-banner.sh.inc"
    ;

}  // namespace

std::string banner_for(const Status& status) {
  if (status.state == "running" || status.state == "rebooting") {
    return "*** slurmboot: this node is still being set up. See: sudo agent --status\n";
  }
  if (status.state != "failed") return "";
  const auto step = std::ranges::find(status.steps, "failed", &StepStatus::result);
  return fmt::format("*** slurmboot: the set-up of this node FAILED{}. See: sudo agent --status\n",
                     step == status.steps.end() ? "" : " at " + step->name);
}

void install_banner_script() {
  const SystemFile script{"/etc/profile.d/slurmboot.sh", kBannerScript};
  try {
    if (fs::exists(script.path.parent_path()) && !script.is_in_place()) {
      replace_file(script.path, script.content, script.permissions, Durability::kUnsynced);
    }
  } catch (const Error& error) {
    log::warn("{}; there will be no login banner", error.what());
  }
}

}  // namespace slurmboot
