#pragma once

#include "base/file.h"

namespace slurmboot {

inline constexpr const char* kStateRoot = "/var/lib/slurmboot";
inline constexpr const char* kLogRoot = "/var/log/slurmboot";
/// Emptied by every boot.
inline constexpr const char* kRunRoot = "/run/slurmboot";
/// Agents by digest, and scripts that Slurm runs.
inline constexpr const char* kProgramRoot = "/usr/local/libexec/slurmboot";

/// Where one bundle's affairs are kept on a node.
struct Paths {
  /// The cluster's name, or for a bundle without one, _ and a hash of its channel.
  std::string key;

  fs::path state() const { return fs::path(kStateRoot) / "clusters" / key; }
  fs::path journal() const { return state() / "journal"; }
  fs::path work() const { return state() / "work"; }
  fs::path originals() const { return state() / "originals"; }
  fs::path cache() const { return state() / "cache"; }
  fs::path saved_status() const { return state() / "status.json"; }
  fs::path logs() const { return fs::path(kLogRoot) / key; }

  fs::path lock() const { return volatile_file(".lock"); }
  fs::path live_status() const { return volatile_file(".status"); }
  fs::path banner() const { return volatile_file(".banner"); }

 private:
  fs::path volatile_file(const char* suffix) const { return fs::path(kRunRoot) / (key + suffix); }
};

/// The key under which a fetch reports until the bundle has told its own.
inline constexpr const char* kUnknownKey = "_fetch";

}  // namespace slurmboot
