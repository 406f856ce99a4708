#pragma once

#include <memory>

#include "cloud/events.h"

namespace slurmboot {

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

}  // namespace slurmboot
