#include "base/parallel.h"

#include <atomic>
#include <future>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/interrupt.h"

namespace slurmboot {

void parallel_for(size_t count, size_t workers, const std::function<void(size_t, size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  const auto drain = [&](size_t worker) {
    try {
      for (size_t index = 0; !failed.test() && (index = next++) < count;) {
        if (interrupted()) throw Interrupted();
        work(index, worker);
      }
    } catch (...) {
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (size_t worker = 1; worker < std::min(count, workers); ++worker) {
      threads.emplace_back(drain, worker);
    }
    drain(0);
  }
  if (failure) std::rethrow_exception(failure);
}

bool finishes_within(Milliseconds limit, std::function<void()> work) {
  std::packaged_task<void()> task(std::move(work));
  std::future<void> done = task.get_future();
  std::thread(std::move(task)).detach();
  if (done.wait_for(limit) != std::future_status::ready) return false;
  done.get();
  return true;
}

}  // namespace slurmboot
