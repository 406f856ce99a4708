#include "agent/apply.h"

#include <algorithm>

#include "agent/step_log.h"
#include "base/interrupt.h"
#include "base/log.h"

namespace slurmboot {
namespace {

class Application {
 public:
  Application(const Plan& plan, StatusBoard& board, fs::path log_directory)
      : steps_(plan.steps()),
        board_(board),
        log_directory_(std::move(log_directory)),
        progress_(steps_.size()) {
    board_.update([&](Status& status) {
      first_row_ = status.steps.size();
      for (const Step& step : steps_) status.steps.push_back({step.name});
    });
  }

  Verdict run() {
    for (size_t first = 0, end = 0; first < steps_.size(); first = end) {
      while (end < steps_.size() && steps_[end].stage == steps_[first].stage) ++end;
      std::vector<std::jthread> others;
      for (size_t index = first + 1; index < end; ++index) {
        others.emplace_back([this, index] { perform(index); });
      }
      perform(first);
    }
    return verdict_;
  }

 private:
  struct Progress {
    bool is_over = false;
    /// Why the steps that need this one cannot run; empty if they can.
    std::string obstacle;
  };

  std::string await_needs(const Step& step) {
    std::unique_lock lock(mutex_);
    for (const size_t need : step.needs) {
      step_ended_.wait(lock, [&] { return progress_[need].is_over; });
      if (!progress_[need].obstacle.empty()) return progress_[need].obstacle;
    }
    return "";
  }

  void perform(size_t index) {
    const Step& step = steps_[index];
    StepStatus row{step.name, "skipped"};
    std::string obstacle = await_needs(step);
    if (obstacle.empty()) {
      const auto start = Clock::now();
      obstacle = attempt(index, row);
      row.seconds = seconds_since(start);
    } else {
      row.error = "not run: " + obstacle;
    }
    announce(step, row);
    board_.update([&](Status& status) { status.steps[first_row_ + index] = row; });
    const std::scoped_lock lock(mutex_);
    progress_[index] = {true, obstacle};
    step_ended_.notify_all();
  }

  /// Fills in the row, and returns the obstacle for later steps.
  std::string attempt(size_t index, StepStatus& row) {
    const Step& step = steps_[index];
    const auto show = [&](const std::string& waiting_for) {
      board_.update([&](Status& status) {
        StepStatus& shown = status.steps[first_row_ + index];
        shown = {.name = step.name,
                 .result = "running",
                 .reason = row.reason,
                 .started = row.started,
                 .tail = shown.tail};
        if (!waiting_for.empty()) shown.error = log::redact(waiting_for);
      });
    };
    const auto show_output = [&](const std::string& tail) {
      row.tail = tail;
      board_.update([&](Status& status) { status.steps[first_row_ + index].tail = tail; });
    };
    row.started = wall_time();
    std::optional<StepLog> step_log;
    try {
      if (interrupted()) throw Interrupted();
      show("");
      row.reason = step.check();
      Effect effect = Effect::kUnchanged;
      if (!row.reason.empty()) {
        log::info("{}: {}", step.name, row.reason);
        effect = step.action(step_log.emplace(log_directory_, step.name, show, show_output));
      }
      row.result = effect == Effect::kUnchanged ? "unchanged" : "changed";
      if (effect != Effect::kReboot) return "";
      note([](Verdict& verdict) { verdict.reboot = true; });
      return "the node reboots first";
    } catch (const Deferred& deferral) {
      row.error = fmt::format("deferred: {}", deferral.what());
      note([](Verdict& verdict) { verdict.deferred = true; });
      return step.blocks_when_deferred ? step.name + " is deferred" : "";
    } catch (const std::exception& error) {
      row.result = "failed";
      row.error = log::redact(error.what());
      row.ending = ending_of(error);
      if (step_log) row.output = step_log->tail();
      const bool tolerated = step.optional && !interrupted();
      note([&](Verdict& verdict) {
        verdict.degraded = true;
        if (tolerated || !verdict.failed_step.empty()) return;
        verdict.failed_step = step.name;
        verdict.ending = row.ending;
      });
      return tolerated ? "" : step.name + " failed";
    }
  }

  void note(const std::function<void(Verdict&)>& change) {
    const std::scoped_lock lock(mutex_);
    change(verdict_);
  }

  static void announce(const Step& step, const StepStatus& row) {
    if (row.result == "failed") {
      log::write(step.optional ? log::Level::kWarning : log::Level::kError,
                 fmt::format("{}{} failed: {}", step.optional ? "optional " : "", step.name,
                             row.error.value_or("")));
    } else if (row.error) {
      log::info("{}: {}", step.name, *row.error);
    } else if (!row.reason.empty()) {
      log::info("{}: {} in {:.3f} s", step.name, row.result, row.seconds);
    }
  }

  const std::vector<Step>& steps_;
  StatusBoard& board_;
  fs::path log_directory_;
  size_t first_row_ = 0;
  std::mutex mutex_;
  std::condition_variable step_ended_;
  std::vector<Progress> progress_;
  Verdict verdict_;
};

}  // namespace

Verdict apply(const Plan& plan, StatusBoard& board, const fs::path& log_directory) {
  return Application(plan, board, log_directory).run();
}

}  // namespace slurmboot
