#pragma once

#include <map>
#include <string>
#include <vector>

namespace slurmboot {

using Labels = std::map<std::string, std::string>;

/// A Compute Engine instance, or a TPU slice of one or more VMs.
struct Vm {
  enum class State {
    /// Running, or on its way there.
    kUp,
    kStopped,
    /// Being stopped or deleted.
    kGoing,
  };

  std::string name;
  std::string id;
  std::string zone;
  State state = State::kUp;
  Labels labels;
  bool is_tpu = false;
  /// Spot or preemptible.
  bool is_spot = false;
  bool is_protected = false;
};

struct VmList {
  std::vector<Vm> vms;
  /// False if some zone did not answer.
  bool is_complete = true;
};

}  // namespace slurmboot
