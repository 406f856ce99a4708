#pragma once

#include "agent/slurm/control.h"

namespace slurmboot {

/// How the reason begins when the agent drains a live node whose update failed.
inline constexpr std::string_view kDrainPrefix = "slurmboot: ";

/// The reason of a node that nothing can create, until its VM comes.
inline constexpr std::string_view kAbsentReason = "no VM has registered";

/// Why we marked a node down: "TEXT [slurmboot]", or for a failed boot "STEP: HOW [slurmboot
/// BUNDLE]". Our name comes last because `sinfo -R` shows only the first 20 characters.
struct Reason {
  std::string text;
  /// The start of its digest.
  std::string bundle;

  /// Nothing for a reason that someone else wrote.
  static std::optional<Reason> parse(const std::string& reason);

  static Reason of_failed_boot(const std::string& step, const std::optional<ExitStatus>& ending,
                               const std::string& digest);

  std::string step() const { return text.substr(0, text.rfind(": ")); }
  std::string written() const;
};

/// Whether Slurm marked it down because it did not register in time.
bool has_timed_out(const SlurmNode& node);

/// Marks the nodes down, which requeues their jobs.
void mark_down(const Control& control, const Strings& names, const Reason& reason);

/// Has Slurm call its SuspendProgram for the nodes now. It also stops waiting for them to boot, and
/// so does not overwrite their reason at ResumeTimeout.
void power_down(const Control& control, const Strings& names);

}  // namespace slurmboot
