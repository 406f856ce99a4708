#include "agent/fleet/mark.h"

#include "base/error.h"

namespace slurmboot {
namespace {

constexpr const char* kStart = "[slurmboot ";

}  // namespace

std::optional<Mark> Mark::of(const SlurmNode& node) {
  const size_t at = node.comment.rfind(kStart);
  const Strings words = split(at == std::string::npos ? "" : node.comment.substr(at), " ]");
  if (words.size() < 4) return std::nullopt;
  const Mark mark{words[1], words[2], parse_number<std::time_t>(words[3]).value_or(0)};
  // Slurm keeps a comment when the VM is replaced, and rounds the time of its boot.
  return mark.time + 1 >= node.boot_time ? std::optional(mark) : std::nullopt;
}

void Mark::leave(const Control& control, const std::string& node) const {
  const SlurmNode seen = control.glance_at(node);
  const size_t at = std::min(seen.comment.size(), seen.comment.rfind(kStart));
  const size_t end = seen.comment.find(']', at);
  const std::string others = trim(seen.comment.substr(0, at) +
                                  (end == std::string::npos ? "" : seen.comment.substr(end + 1)));
  // A rollout knows a new run by a new time.
  const std::time_t later = std::max(time, of(seen).value_or(Mark()).time + 1);
  Strings changes{"Comment=" +
                  trim(fmt::format("{} {}{} {} {}]", others, kStart, outcome, bundle, later))};
  if (seen.has_stale_reason) changes.emplace_back("Reason=none");
  control.update({node}, changes);
}

}  // namespace slurmboot
