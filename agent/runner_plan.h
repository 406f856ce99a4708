#pragma once

#include <memory>

#include "agent/context.h"
#include "agent/edit_watch.h"
#include "agent/step.h"
#include "agent/storage/mounts.h"

namespace slurmboot {

/// Decides which of a node's runners are due, and why, and makes steps of them.
class RunnerPlan {
 public:
  RunnerPlan(const Context& context, const Mounts& mounts);

  /// The steps that remove leftovers and undo files which the bundle no longer has, if needed.
  void add_removal(Plan& plan);
  void add_phase(Plan& plan, Phase phase);

 private:
  struct Item {
    const Runner* runner;
    Placement files;
    std::string fingerprint;
    /// Of this runner and all before it.
    std::string chain;
    /// Why it runs; empty if at most its files need repair.
    std::string due;
    /// The later runners whose destinations overlap this one's.
    std::vector<size_t> rivals;

    /// Whether this run executes it. One for preemption is only put in place.
    bool is_script() const {
      return runner->type != RunnerType::kData && runner->phase != Phase::kOnPreemption;
    }
  };

  std::string reason_to_run(const Item& item) const;
  void find_rivals();
  void rerun_editors_of_drifted_files();
  /// The runners among an edit's authors that the node still has.
  std::vector<Item*> editors_of(const Edit& edit);
  Placement::Filter filter_for(size_t index);
  bool is_dropped(const std::string& path) const;
  std::string check(size_t index);
  Effect perform(size_t index, StepLog& log);
  void execute(size_t index, StepLog& log);
  void mark_due_runners_unfinished();
  void record_done(const Item& item);

  const Context& context_;
  const Mounts& mounts_;
  std::function<bool(const fs::path&)> is_shared_;
  Ledger ledger_;
  EditWatch edits_;
  std::vector<Item> items_;
  std::multimap<std::string, size_t> by_root_;
  bool has_started_ = false;
};

}  // namespace slurmboot
