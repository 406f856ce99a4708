#include "agent/step_log.h"

#include <fcntl.h>

#include <algorithm>

#include "base/log.h"
#include "base/sha256.h"
#include "base/text.h"

namespace slurmboot {
namespace {

/// Google's script runner closes the console on a line of 64 KiB.
constexpr size_t kLongestLine = 16 << 10;
constexpr size_t kTailBytes = 2000;

fs::path older(const fs::path& path) { return path.string() + ".1"; }

}  // namespace

fs::path log_file(const fs::path& directory, const std::string& step) {
  const std::string name = percent_encode(step);
  return directory /
         ((name.size() < 200 ? name : name.substr(0, 180) + short_digest(sha256(step))) + ".log");
}

std::optional<std::string> read_log(const fs::path& directory, const std::string& step) {
  const fs::path path = log_file(directory, step);
  const auto newest = read_file_if_present(path);
  if (!newest) return std::nullopt;
  return read_file_if_present(older(path)).value_or("") + *newest;
}

StepLog::StepLog(const fs::path& directory, std::string step, Notify on_waiting, Notify on_output)
    : path_(log_file(directory, step)),
      step_(std::move(step)),
      on_waiting_(std::move(on_waiting)),
      on_output_(std::move(on_output)) {
  if (::unlink(path_.c_str()) == 0) ::unlink(older(path_).c_str());
}

void StepLog::output(std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  partial_ += bytes;
  // Whole lines only, so that a secret is never split; progress bars end theirs with \r.
  const size_t end =
      partial_.size() > 4 * kLongestLine ? partial_.size() : partial_.find_last_of("\r\n") + 1;
  if (end == 0) return;
  const std::string text = log::redact(partial_.substr(0, end));
  partial_.erase(0, end);
  tail_ += text;
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailBytes));
  if (on_output_) on_output_(tail_);
  emit(text);
}

void StepLog::flush() {
  std::unique_lock lock(mutex_);
  if (partial_.empty()) return;
  lock.unlock();
  output("\n");
}

void StepLog::say(const std::string& line) {
  flush();
  const std::scoped_lock lock(mutex_);
  emit(log::redact(line) + "\n");
}

Notify StepLog::waiting() {
  return [this](const std::string& message) {
    on_waiting_(message);
    std::unique_lock lock(mutex_);
    const bool is_repeat = std::exchange(last_wait_, message) == message;
    if (is_repeat && Clock::now() - last_wait_time_ < Seconds(15)) return;
    last_wait_time_ = Clock::now();
    lock.unlock();
    say(message);
  };
}

std::string StepLog::tail() {
  flush();
  const std::scoped_lock lock(mutex_);
  return tail_;
}

void StepLog::emit(std::string_view text) {
  append_to_file(std::string(text));
  std::string console;
  for (std::string line : split(text, "\r\n")) {
    // Escape sequences and NULs are for the log file, not for a root terminal.
    line = printable(std::move(line));
    for (size_t at = 0; at < line.size(); at += kLongestLine) {
      console += fmt::format("{}  [{}] {}", console.empty() ? "" : "\n", step_,
                             std::string_view(line).substr(at, kLongestLine));
      if (console.size() > 4 * kLongestLine) log::relay(std::exchange(console, {}));
    }
  }
  if (!console.empty()) log::relay(console);
}

void StepLog::append_to_file(const std::string& text) {
  if (is_broken_) return;
  try {
    if (fd_ && written_ + text.size() > kLogFileBytes) {
      fs::rename(path_, older(path_));
      fd_ = {};
    }
    if (!fd_) {
      ensure_directory(path_.parent_path(), {0700});
      fd_ = open_file(path_, O_WRONLY | O_CREAT | O_TRUNC);
      written_ = 0;
    }
    write_at(fd_, written_, text, path_);
    written_ += text.size();
  } catch (const std::runtime_error& error) {
    is_broken_ = true;
    log::warn("{}; this step's output goes to the console only", error.what());
  }
}

}  // namespace slurmboot
