#include "agent/slurm/reason.h"

#include "base/error.h"
#include "base/sha256.h"

namespace slurmboot {

std::optional<Reason> Reason::parse(const std::string& reason) {
  constexpr std::string_view kMark = " [slurmboot";
  const size_t at = reason.rfind(kMark);
  if (at == std::string::npos) return std::nullopt;
  const std::string rest = reason.substr(at + kMark.size());
  return Reason{reason.substr(0, at), trim(rest.substr(0, rest.find(']')))};
}

Reason Reason::of_failed_boot(const std::string& step, const std::optional<ExitStatus>& ending,
                              const std::string& digest) {
  // Every user can read a reason, so the rest of the error stays with root.
  using Kind = ExitStatus::Kind;
  const std::string how =
      !ending ? "failed"
      : ending->kind == Kind::kTimedOut
          ? "timed out"
          : fmt::format("{} {}", ending->kind == Kind::kExited ? "exit" : "signal", ending->code);
  return {step + ": " + how, short_digest(digest)};
}

std::string Reason::written() const {
  // scontrol strips quotes from the ends of a reason.
  return fmt::format("{} [slurmboot{}{}]", replace_all(text, "\"", "'"), bundle.empty() ? "" : " ",
                     bundle);
}

void mark_down(const Control& control, const Strings& names, const Reason& reason) {
  control.update(names, {"State=DOWN", "Reason=" + reason.written()});
}

void power_down(const Control& control, const Strings& names) {
  // Until its power-save loop comes round, Slurm may ping the nodes, and from 24.11 it stalls for
  // 10 s on each name that does not resolve. A node's next registration sets its address again.
  for (const Strings& part : in_parts(names)) {
    control.update(part, {"NodeAddr=" + join(Strings(part.size(), "127.0.0.1"), ","),
                          "State=POWER_DOWN_FORCE"});
  }
}

bool has_timed_out(const SlurmNode& node) {
  return !node.is("DRAIN") && node.reason.ends_with("ResumeTimeout reached");
}

}  // namespace slurmboot
