#include "agent/status.h"

#include "base/json.h"

namespace slurmboot {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StepStatus, name, result, seconds, error, reason,
                                                output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Status, format, state, bundle, wanted, key, source,
                                                node, boot, started, seconds, error, steps)

Json json_of(const Status& status) { return status; }

std::optional<Status> read_status(const Paths& paths) {
  for (const fs::path& path : {paths.live_status(), paths.saved_status()}) {
    const Json document = Json::parse(read_file_if_present(path).value_or(""), nullptr, false);
    if (document.is_object()) return document.get<Status>();
  }
  return std::nullopt;
}

}  // namespace slurmboot
