#include "base/retry.h"

#include <random>

#include "base/interrupt.h"
#include "base/log.h"

namespace slurmboot {

void retry(const RetryPolicy& policy, const std::function<void()>& attempt) {
  const auto start = Clock::now();
  for (Milliseconds ceiling = policy.longest_pause / 100 + Milliseconds(1);;
       ceiling = std::min(ceiling * 2, policy.longest_pause)) {
    try {
      attempt();
      return;
    } catch (const TransientError& error) {
      if (Clock::now() >= policy.deadline) {
        throw TransientError("{} (gave up after {:.0f} s)", error.what(), seconds_since(start));
      }
      if (policy.notify) {
        policy.notify(error.what());
      } else {
        log::warn("{}; trying again", error.what());
      }
    }
    std::random_device random;
    const auto pause = std::uniform_int_distribution(ceiling.count() / 2, ceiling.count())(random);
    pause_for(Milliseconds(std::min<int64_t>(pause, poll_timeout(policy.deadline))));
  }
}

}  // namespace slurmboot
