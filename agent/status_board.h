#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "agent/paths.h"
#include "agent/status.h"

namespace slurmboot {

/// Publishes a run's status, and its login banner, while it changes. Thread-safe.
class StatusBoard {
 public:
  /// `observer` sees each status that is published, and an unchanged one every second.
  StatusBoard(Paths paths, Status status, std::function<void(const Status&)> observer);
  StatusBoard(const StatusBoard&) = delete;
  StatusBoard& operator=(const StatusBoard&) = delete;
  ~StatusBoard() { stop(); }

  /// The change is published shortly, so that quick steps do not each pay for it.
  void update(const std::function<void(Status&)>& change);
  Status snapshot() const;

  /// Publishes the final state, and keeps it for after a reboot.
  void finish(const std::string& state);

  /// Removes all that was published under these paths.
  static void withdraw(const Paths& paths);

  void stop();

 private:
  void publish(const Status& status) const;

  Paths paths_;
  std::function<void(const Status&)> observer_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  Status status_;
  bool is_stale_ = false;
  bool is_stopping_ = false;
  std::thread writer_;
};

}  // namespace slurmboot
