// How a session runs the preemption runners: from the copy on disk, in the half minute that is
// left.

#include "agent/runner_process.h"
#include "agent/session.h"
#include "agent/state.h"
#include "base/log.h"

namespace slurmboot {

int Session::run_on_preemption() {
  // No lock is taken: an agent that holds it is being stopped.
  paths_ = {options_.key};
  journal_ = open_journal(paths_, instance_.id, access_);
  load(read_copy());
  const Context facts = context();
  RunEvents events(credentials_, instance_, source_.lineage());
  Status status{.bundle = manifest_->digest,
                .wanted = manifest_->digest,
                .node = node_->name,
                .started = wall_time()};
  for (const Runner* runner : runners_for(facts.cluster(), node_->audience)) {
    if (runner->phase != Phase::kOnPreemption || runner->type == RunnerType::kData) continue;
    StepStatus& step = status.steps.emplace_back(StepStatus{
        .name = runner->name, .result = "running", .reason = "preempted", .started = wall_time()});
    events.observe(status);
    StepLog log(paths_.logs(), runner->name, say_nothing);
    try {
      run_runner(facts, *runner, fs::absolute(runner->destination, paths_.work()), log);
      step.result = "changed";
    } catch (const Error& error) {
      // There is no later run, so the others still get their chance.
      log::error("{} failed: {}", runner->name, error.what());
      step.result = "failed";
      step.error = log::redact(error.what());
      step.ending = ending_of(error);
    }
    step.seconds = wall_time() - step.started;
    step.tail = log.tail();
  }
  status.state = "preempted";
  events.observe(status);
  return std::ranges::contains(status.steps, "failed", &StepStatus::result) ? kExitFailed
                                                                            : kExitDone;
}

}  // namespace slurmboot
