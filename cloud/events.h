#pragma once

#include "base/json.h"
#include "cloud/google_api.h"

/// What nodes and controllers tell Cloud Logging, so that it outlives their VMs.
namespace slurmboot {

/// The jsonPayload of one entry in the log named slurmboot.
struct Event {
  int format = 1;
  /// "run" or "step" from a node; "fleet" from a controller, about nodes' VMs.
  std::string kind;
  Strings node;
  std::string channel;
  /// The same for all events of one run of the agent.
  std::string run;
  /// Seconds since 1970: when it happened, and when the run or the step began.
  double time = 0;
  double started = 0;
  /// A run's state, a step's result, or what a controller did.
  std::string state;
  /// Of a run: the step that failed.
  std::string step;
  std::string bundle;
  std::string wanted;
  std::optional<int> exit_code;
  std::string error;
  std::string output;
  double seconds = 0;
  bool is_failure = false;
};

void to_json(Json& out, const Event& event);
void from_json(const Json& in, Event& event);

/// The project's events since a time, oldest first. `conditions` are payload fields and the values
/// that they may have. With `is_enough`, it reads from the newest until that says so of an event.
std::vector<Event> read_events(GoogleApi& api, const std::string& project, double since,
                               const std::map<std::string, Strings>& conditions,
                               const std::function<bool(const Event&)>& is_enough = {});

}  // namespace slurmboot
