#pragma once

#include <memory>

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

/// Sends events in batches, from a thread of its own. Nothing that happens there reaches the
/// caller. Thread-safe.
class EventWriter {
 public:
  /// `credentials` must live until the process ends: a send that hangs is left behind.
  EventWriter(Credentials& credentials, const std::string& project, const std::string& zone,
              const std::string& instance_id);
  EventWriter(const EventWriter&) = delete;
  EventWriter& operator=(const EventWriter&) = delete;
  ~EventWriter() { close(); }

  /// Masks secrets, and sets the time unless it is set.
  void write(Event event);

  /// Waits under a second for all to be sent, and warns if it was not. Later events are dropped.
  void close();

 private:
  struct Outbox;
  std::shared_ptr<Outbox> outbox_;
};

/// The project's events since a time, oldest first. `conditions` are payload fields and the values
/// that they may have. With `is_enough`, it reads from the newest until that says so of an event.
std::vector<Event> read_events(GoogleApi& api, const std::string& project, double since,
                               const std::map<std::string, Strings>& conditions,
                               const std::function<bool(const Event&)>& is_enough = {});

}  // namespace slurmboot
