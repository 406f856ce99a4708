#include "agent/dry_run.h"

#include "base/json.h"
#include "base/log.h"
#include "base/program.h"
#include "base/sha256.h"

namespace slurmboot {

void show_plan(const Plan& plan, const std::string& digest, const AgentOptions& options) {
  Json steps = Json::array();
  std::string text = fmt::format("plan for bundle {}\n", short_digest(digest));
  for (const Step& step : plan.steps()) {
    std::string reason;
    std::string preview;
    try {
      reason = step.check();
      if (!reason.empty() && step.preview) preview = log::redact(step.preview());
    } catch (const Interrupted&) {
      throw;
    } catch (const Error& error) {
      reason += fmt::format("{}as things stand: {}", reason.empty() ? "" : "; ", error.what());
    }
    steps.push_back(
        {{"name", step.name}, {"due", !reason.empty()}, {"reason", reason}, {"diff", preview}});
    text += reason.empty()
                ? fmt::format("  keep  {}\n", step.name)
                : fmt::format("  do    {}: {}\n{}", step.name, reason, indented(preview));
  }
  print(options.json ? to_text({{"wanted", digest}, {"steps", steps}}, 2) + "\n" : text);
}

}  // namespace slurmboot
