#include "agent/status_board.h"

#include "agent/banner.h"
#include "base/error.h"
#include "base/json.h"
#include "base/log.h"

namespace slurmboot {
namespace {

/// A full disk must not hide the failure that it caused.
void write_or_warn(const fs::path& path, const std::string& text, mode_t mode) {
  try {
    replace_file(path, text, {mode}, Durability::kUnsynced);
  } catch (const Error& error) {
    log::warn("{}", error.what());
  }
}

}  // namespace

StatusBoard::StatusBoard(Paths paths, Status status, std::function<void(const Status&)> observer)
    : paths_(std::move(paths)), observer_(std::move(observer)), status_(std::move(status)) {
  publish(status_);
  writer_ = std::thread([this] {
    std::unique_lock lock(mutex_);
    for (int tick = 0; !wake_.wait_for(lock, Milliseconds(50), [&] { return is_stopping_; });
         ++tick) {
      const bool is_stale = std::exchange(is_stale_, false);
      if (!is_stale && tick % 20 != 0) continue;
      const Status copy = status_;
      lock.unlock();
      if (is_stale) publish(copy);
      observer_(copy);
      lock.lock();
    }
  });
}

void StatusBoard::update(const std::function<void(Status&)>& change) {
  const std::scoped_lock lock(mutex_);
  change(status_);
  is_stale_ = true;
}

Status StatusBoard::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

void StatusBoard::stop() {
  if (!writer_.joinable()) return;
  update([&](Status& /*status*/) { is_stopping_ = true; });
  wake_.notify_one();
  writer_.join();
}

void StatusBoard::finish(const std::string& state) {
  stop();
  status_.state = state;
  status_.seconds = wall_time() - status_.started;
  publish(status_);
  if (fs::exists(paths_.state()))
    write_or_warn(paths_.saved_status(), to_text(json_of(status_)), 0600);
  observer_(status_);
}

void StatusBoard::withdraw(const Paths& paths) {
  ::unlink(paths.live_status().c_str());
  ::unlink(paths.banner().c_str());
}

void StatusBoard::publish(const Status& status) const {
  write_or_warn(paths_.live_status(), to_text(json_of(status)), 0600);
  if (const std::string banner = banner_for(status); banner.empty()) {
    ::unlink(paths_.banner().c_str());
  } else {
    write_or_warn(paths_.banner(), banner, 0644);
  }
}

}  // namespace slurmboot
