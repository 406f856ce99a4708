#pragma once

#include <condition_variable>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <thread>
#include <vector>

#include "agent/paths.h"

namespace slurmboot {

inline constexpr int kStatusFormat = 1;

struct StepStatus {
  std::string name;
  /// changed, unchanged, skipped or failed; during a run also pending or running.
  std::string result = "pending";
  double seconds = 0;
  /// Why it failed, was skipped or is waiting.
  std::optional<std::string> error;
  /// Why it acted.
  std::string reason;
  /// The last output of a step that failed.
  std::string output;
  /// For events only: when it began, and its last output whatever its result.
  double started = 0;
  std::string tail;
};

struct Status {
  int format = kStatusFormat;
  /// ready, degraded, running, rebooting or failed.
  std::string state = "running";
  /// The last digest that was applied in full, and the one that should be.
  std::optional<std::string> bundle;
  std::optional<std::string> wanted;
  std::string key;
  std::string source;
  std::string node;
  std::string boot;
  /// Seconds since 1970.
  double started = 0;
  double seconds = 0;
  std::optional<std::string> error;
  std::vector<StepStatus> steps;
};

nlohmann::json json_of(const Status& status);

/// As last written, by a run that may since have died; nothing if there was none.
std::optional<Status> read_status(const Paths& paths);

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
