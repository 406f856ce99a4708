#pragma once

#include <functional>
#include <map>

#include "base/text.h"

namespace slurmboot {

/// One of our parsers, for libFuzzer and for the seeded property tests.
struct FuzzTarget {
  /// May refuse the input with an Error. Throws std::logic_error if a property does not hold; any
  /// other exception is a fault too.
  std::function<void(const std::string&)> run;
  /// Inputs that it accepts.
  Strings seeds;
};

const std::map<std::string, FuzzTarget>& fuzz_targets();

/// Runs it, and says whether it accepted the input.
bool accepts(const FuzzTarget& target, const std::string& input);

}  // namespace slurmboot
