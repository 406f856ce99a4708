#include "agent/reboot.h"

#include <algorithm>

#include "agent/step_log.h"
#include "agent/systemd.h"
#include "base/interrupt.h"
#include "base/process.h"
#include "base/process_table.h"

namespace slurmboot {
namespace {

constexpr long kSpareBoots = 5;

}  // namespace

bool jobs_are_running() {
  return std::ranges::any_of(find_processes("slurmstepd"), [](pid_t pid) {
    // With cgroup v2, one "slurmstepd infinity" stays to keep its scope alive.
    const std::string words =
        read_file_if_present(fmt::format("/proc/{}/cmdline", pid)).value_or("");
    return !words.empty() && !words.contains("infinity");
  });
}

Step reboot_step(const Context& context, const std::string& runner, std::function<bool()> is_owed) {
  const auto action = [&context](StepLog& /*log*/) {
    const auto busy = [] {
      return Deferred("jobs are running here; drain the node, and run `agent` when it is idle");
    };
    if (jobs_are_running()) throw busy();
    // No job can start once slurmd is down; one that slipped in first keeps the node up.
    if (context.owns_slurm() && unit_is_active("slurmd")) {
      systemctl({"stop", "slurmd"});
      if (jobs_are_running()) {
        systemctl({"start", "--no-block", "slurmd"});
        throw busy();
      }
    }
    return Effect::kReboot;
  };
  return {.name = "agent:reboot after " + runner,
          .check = [is_owed = std::move(is_owed)] { return is_owed() ? "reboot: true" : ""; },
          .action = action,
          .blocks_when_deferred = true};
}

void reboot_now() {
  try {
    run_checked(
        {.argv = has_systemd() ? Strings{"systemctl", "--no-block", "reboot"} : Strings{"reboot"}});
  } catch (const Interrupted&) {
    // The shutdown has reached us.
  }
}

void guard_against_reboot_loop(const Context& context) {
  const Strings row = context.journal.get("meta", "unfinished", 3);
  const bool continues = row[0] == context.manifest.digest && !context.options.reapply;
  const long boots =
      continues ? parse_number<long>(row[2]).value_or(0) + (row[1] == context.boot ? 0 : 1) : 1;
  const auto runners = runners_for(context.cluster(), context.node.audience);
  if (boots > kSpareBoots + std::ranges::count(runners, true, &Runner::reboot)) {
    throw Error(
        "set-up was cut short on each of the last {} boots, which looks like a reboot loop; "
        "let runners use reboot: true instead of rebooting themselves, then run `agent --reapply`",
        row[2]);
  }
  context.journal.set("meta", "unfinished",
                      {context.manifest.digest, context.boot, std::to_string(boots)});
}

void note_run_ended(const Context& context) {
  // A runner that calls reboot returns before the shutdown reaches us.
  const Strings ended{context.manifest.digest, context.boot, "0"};
  if (context.journal.get("meta", "unfinished", 3) == ended || interrupted() || is_shutting_down())
    return;
  context.journal.set("meta", "unfinished", ended);
}

}  // namespace slurmboot
