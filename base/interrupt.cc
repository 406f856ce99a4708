#include "base/interrupt.h"

#include <poll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <csignal>

#include "base/error.h"

namespace slurmboot {
namespace {

/// A signal that the parent set to be ignored, as nohup does, is no request to stop.
sigset_t stop_signals() {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&set, number);
  }
  return set;
}

}  // namespace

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
