#pragma once

#include <deque>
#include <mutex>

#include "base/file.h"
#include "base/retry.h"

namespace slurmboot {

/// The most that one step's log keeps, in each of two files: the newest output and that before it.
inline constexpr uint64_t kLogFileBytes = 4 << 20;

fs::path log_file(const fs::path& directory, const std::string& step);

/// All that is kept of a step's output; nothing if it never ran.
std::optional<std::string> read_log(const fs::path& directory, const std::string& step);

/// Sends a step's output, with secrets masked, to the console and to a log of bounded size.
/// A log that cannot be written never fails the step. Thread-safe.
class StepLog {
 public:
  /// `on_waiting` hears what the step waits for, and `on_output` each new `tail`.
  StepLog(const fs::path& directory, std::string step, Notify on_waiting, Notify on_output = {});
  StepLog(const StepLog&) = delete;
  StepLog& operator=(const StepLog&) = delete;
  ~StepLog() { flush(); }

  /// Bytes from a program, in pieces of any size.
  void output(std::string_view bytes);

  /// A line from the agent itself.
  void say(const std::string& line);

  /// As `say`, and shown in the status. A repeated message is logged only now and then.
  Notify waiting();

  /// Passes on a last line that has no newline.
  void flush();

  /// The last lines that `output` got, for the report of a failure.
  std::string tail();

 private:
  void emit(std::string_view text);
  void append_to_file(const std::string& text);

  std::mutex mutex_;
  fs::path path_;
  std::string step_;
  Notify on_waiting_;
  Notify on_output_;
  UniqueFd fd_;
  uint64_t written_ = 0;
  bool is_broken_ = false;
  std::string partial_;
  std::string tail_;
  std::string last_wait_;
  Clock::time_point last_wait_time_;
};

}  // namespace slurmboot
