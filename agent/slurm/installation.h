#pragma once

#include <compare>

#include "base/file.h"

namespace slurmboot {

struct SlurmVersion {
  int year = 0;
  int month = 0;

  /// From "24.11", "24.11.5" or "slurm-wlm 24.11.5". Throws InputError, also for one before 22.05.
  static SlurmVersion parse(std::string_view text);
  auto operator<=>(const SlurmVersion&) const = default;
};

/// The release that brought sackd, auth/slurm, and a reconfigure that can add nodes.
inline constexpr SlurmVersion kSlurm2311{23, 11};

/// The Slurm that is installed, wherever that is.
struct Installation {
  SlurmVersion version;
  /// Where its programs look for slurm.conf.
  fs::path config_directory = "/etc/slurm";
  bool has_jwt = true;
  bool has_lua = true;
};

/// `version`, if not empty, is believed instead of the programs. Throws Error if there is no Slurm.
Installation detect_installation(const std::string& version);

}  // namespace slurmboot
