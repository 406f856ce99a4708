#include "agent/standing_units.h"

#include <algorithm>

#include "agent/daemon.h"
#include "agent/systemd.h"

namespace slurmboot {
namespace {

constexpr const char* kFollowService =
#include "systemd/slurmboot-follow.service.inc"
    ;
constexpr const char* kFollowTimer =
#include "systemd/slurmboot-follow.timer.inc"
    ;
constexpr const char* kPreemptionService =
#include "systemd/slurmboot-preemption.service.inc"
    ;

bool has_preemption_runners(const Context& context) {
  return std::ranges::contains(runners_for(context.cluster(), context.node.audience),
                               Phase::kOnPreemption, &Runner::phase);
}

void add_unit(const Context& context, const char* step, const Daemon& daemon, bool is_wanted,
              Plan& plan) {
  if (is_wanted) return plan.then(daemon_step(context, step, [daemon] { return daemon; }));
  if (!fs::exists(unit_file(daemon.unit))) return;
  plan.then({step, [] { return "the bundle no longer asks for it"; },
             [daemon](StepLog& /*log*/) {
               systemctl({"stop", daemon.unit});
               for (const SystemFile& file : daemon.files) fs::remove(file.path);
               return Effect::kChanged;
             }});
}

}  // namespace

bool wants_standing_units(const Context& context) {
  return context.cluster().follow_channel > 0 || has_preemption_runners(context);
}

void add_standing_units(const Context& context, Plan& plan) {
  const std::string& key = context.paths.key;
  const int seconds = context.cluster().follow_channel;
  const auto file = [&](const std::string& unit, const char* text) {
    return SystemFile{unit_file(unit), replace_all(replace_all(text, "@KEY@", key), "@HALF@",
                                                   std::to_string((seconds + 1) / 2))};
  };
  const std::string follow = "slurmboot-follow-" + key;
  add_unit(context, "agent:follow",
           {follow + ".timer",
            {file(follow + ".service", kFollowService), file(follow + ".timer", kFollowTimer)}},
           seconds > 0, plan);
  const std::string preemption = "slurmboot-preemption-" + key + ".service";
  add_unit(context, "agent:preemption", {preemption, {file(preemption, kPreemptionService)}},
           has_preemption_runners(context), plan);
}

}  // namespace slurmboot
