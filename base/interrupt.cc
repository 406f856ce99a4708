#include "base/interrupt.h"

#include <poll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <climits>
#include <csignal>

#include "base/error.h"

namespace slurmboot {
namespace {

/// A signal that the parent set to be ignored, as nohup does, is no request to stop.
sigset_t stop_signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&set, number);
  }
  return set;
}

}  // namespace

Clock::time_point deadline_after(Milliseconds limit) {
  return limit.count() == 0 ? Clock::time_point::max() : Clock::now() + limit;
}

int poll_timeout(Clock::time_point deadline) {
  const auto left = std::chrono::ceil<Milliseconds>(deadline - Clock::now()).count();
  return static_cast<int>(std::clamp<int64_t>(left, 0, INT_MAX));
}

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double wall_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string format_time(double seconds) {
  const auto whole = static_cast<std::time_t>(seconds);
  std::tm parts{};
  ::gmtime_r(&whole, &parts);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:06}Z", parts.tm_year + 1900,
                     parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
                     static_cast<int>((seconds - static_cast<double>(whole)) * 1e6));
}

void dismiss_interrupt() {
  const sigset_t signals = stop_signals();
  const timespec at_once{};
  while (::sigtimedwait(&signals, nullptr, &at_once) > 0) {
  }
}

void hold_interrupts() {
  const sigset_t set = stop_signals();
  sigprocmask(SIG_BLOCK, &set, nullptr);
}

bool interrupted() {
  sigset_t pending;
  sigpending(&pending);
  return std::ranges::any_of(std::initializer_list<int>{SIGINT, SIGTERM, SIGHUP},
                             [&](int number) { return sigismember(&pending, number) == 1; });
}

UniqueFd interrupt_fd() {
  const sigset_t set = stop_signals();
  UniqueFd fd(::signalfd(-1, &set, SFD_CLOEXEC));
  if (!fd) throw_errno("watch for", "signals");
  return fd;
}

void pause_for(Milliseconds duration) {
  const UniqueFd signals = interrupt_fd();
  pollfd watch{signals.get(), POLLIN, 0};
  if (::poll(&watch, 1, poll_timeout(Clock::now() + duration)) > 0) throw Interrupted();
}

}  // namespace slurmboot
