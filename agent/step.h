#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/error.h"

namespace slurmboot {

class StepLog;

/// Thrown by a step whose change must wait, because making it now would hurt a user.
class Deferred : public Error {
 public:
  using Error::Error;
};

enum class Effect {
  kChanged,
  kUnchanged,
  /// Nothing more runs until the node is back.
  kReboot,
};

struct Step {
  std::string name;
  /// Why the step must act; empty if it need not. It changes nothing, and is asked when the step's
  /// turn comes, or by a dry run at once.
  std::function<std::string()> check;
  /// Throws on failure.
  std::function<Effect(StepLog&)> action;
  /// What a dry run shows below the reason. May be unset.
  std::function<std::string()> preview;
  /// Its failure leaves the node degraded, and stops nothing.
  bool optional = false;
  /// Whether what follows must wait too if it is deferred.
  bool blocks_when_deferred = false;
  /// Indices of the steps that come first.
  std::vector<size_t> needs;
  /// Set by the plan: the index of the first step of its stage.
  size_t stage = 0;
};

/// Steps in stages: those of one stage may overlap, and all come after the stage before.
class Plan {
 public:
  /// A stage of one step.
  void then(Step step) { then_together({std::move(step)}); }

  /// Within `steps`, `needs` counts from the first of them.
  void then_together(std::vector<Step> steps) {
    if (steps.empty()) return;
    const size_t first = steps_.size();
    for (Step& step : steps) {
      for (size_t& index : step.needs) index += first;
      for (size_t index = stage_; index < first; ++index) step.needs.push_back(index);
      step.stage = first;
      steps_.push_back(std::move(step));
    }
    stage_ = first;
  }

  const std::vector<Step>& steps() const { return steps_; }

 private:
  std::vector<Step> steps_;
  size_t stage_ = 0;
};

}  // namespace slurmboot
