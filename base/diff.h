#pragma once

#include <string>
#include <string_view>

namespace slurmboot {

/// Texts beyond this size are reported as different without their lines.
inline constexpr size_t kMaxDiffBytes = 256 << 10;

/// The hunks of a unified diff, made by the host's `diff`; empty for equal texts.
std::string unified_diff(std::string_view before, std::string_view after);

}  // namespace slurmboot
