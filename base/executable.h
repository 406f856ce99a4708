#pragma once

#include "base/file.h"

namespace slurmboot {

/// What a program's ELF headers say.
struct Executable {
  /// As `uname -m` spells it.
  std::string architecture;
  /// The linker's hash of the program, in hex.
  std::string build_id;
  bool is_static = true;
};

/// Throws Error unless `path` is a 64-bit x86 or Arm program.
Executable describe_executable(const fs::path& path);

inline constexpr const char* kThisProgram = "/proc/self/exe";

}  // namespace slurmboot
