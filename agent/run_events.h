#pragma once

#include "agent/status.h"
#include "cloud/event_writer.h"
#include "cloud/events.h"
#include "cloud/metadata.h"

namespace slurmboot {

/// Turns the changes in a run's status into events. One thread at a time may use it.
class RunEvents {
 public:
  RunEvents(Credentials& credentials, const Instance& instance, std::string channel);

  /// A status that is no longer `running` is the last.
  void observe(const Status& status);

 private:
  /// What was last told of a step.
  struct Told {
    std::string result;
    std::string progress;
    Clock::time_point next_progress;
    Milliseconds interval{500};
  };

  Event event_of(const char* kind, const Status& status) const;
  void observe_step(const Status& status, const StepStatus& step);

  EventWriter writer_;
  std::string channel_;
  std::string run_;
  std::string told_run_;
  std::map<std::string, Told> told_;
};

}  // namespace slurmboot
