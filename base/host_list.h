#pragma once

#include "base/text.h"

/// Slurm's short form for many names: hpc-gpu-[0-3,7],login.

namespace slurmboot {

inline constexpr size_t kMaxHosts = 1'000'000;

/// Takes one pair of brackets in each name. Throws InputError for any other text, or past
/// kMaxHosts names.
Strings expand_hosts(std::string_view list);

/// Each name once, sorted by prefix and number.
std::string compress_hosts(const Strings& names);

/// PREFIX[FIRST-LAST], for `count` numbers.
std::string range_of(const std::string& prefix, int first, int count);

}  // namespace slurmboot
