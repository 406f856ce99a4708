#include "agent/run_events.h"

#include "base/bytes.h"
namespace slurmboot {
namespace {

void describe_step(const StepStatus& step, Event& event) {
  event.step = step.name;
  event.error = step.error.value_or("");
  event.output = step.tail;
  if (step.result == "changed" || step.result == "unchanged") event.exit_code = 0;
  if (step.ending && step.ending->kind == ExitStatus::Kind::kExited)
    event.exit_code = step.ending->code;
}

}  // namespace

RunEvents::RunEvents(Credentials& credentials, const Instance& instance, std::string channel)
    : writer_(credentials, instance.project, instance.zone, instance.id),
      channel_(std::move(channel)),
      run_(to_hex(random_bytes(8))) {}

Event RunEvents::event_of(const char* kind, const Status& status) const {
  return {.kind = kind,
          .node = {status.node},
          .channel = channel_,
          .run = run_,
          .started = status.started,
          .state = status.state,
          .bundle = status.bundle.value_or(""),
          .wanted = status.wanted.value_or("")};
}

void RunEvents::observe(const Status& status) {
  const bool is_over = status.state != "running";
  if (const std::string known = status.node + status.wanted.value_or("");
      !is_over && std::exchange(told_run_, known) != known) {
    writer_.write(event_of("run", status));
  }
  for (const StepStatus& step : status.steps) observe_step(status, step);
  if (!is_over) return;
  Event end = event_of("run", status);
  end.seconds = status.seconds;
  end.is_failure = status.state == "failed";
  end.error = status.error.value_or("");
  // The last, since the run goes on after a step that is optional.
  const auto failed = std::find_if(status.steps.rbegin(), status.steps.rend(),
                                   [](const StepStatus& it) { return it.result == "failed"; });
  if (failed != status.steps.rend()) describe_step(*failed, end);
  writer_.write(std::move(end));
  writer_.close();
}

void RunEvents::observe_step(const Status& status, const StepStatus& step) {
  const bool is_running = step.result == "running";
  const bool had_work = is_running || !step.reason.empty() || step.result == "failed" ||
                        step.name == "agent:fetch" || told_.contains(step.name);
  if (!had_work) return;
  Told& told = told_[step.name];
  // What a step last printed must get out before it hangs, but a talkative one may not flood the
  // log.
  const std::string progress = step.error.value_or("") + step.tail;
  if (told.result == step.result &&
      (told.progress == progress || Clock::now() < told.next_progress))
    return;
  told = {step.result, progress, Clock::now() + told.interval,
          std::min<Milliseconds>(2 * told.interval, Seconds(30))};
  Event event = event_of("step", status);
  describe_step(step, event);
  event.state = step.result;
  event.started = step.started > 0 ? step.started : status.started;
  event.seconds = step.seconds;
  event.is_failure = step.result == "failed";
  writer_.write(std::move(event));
}

}  // namespace slurmboot
