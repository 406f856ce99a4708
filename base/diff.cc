#include "base/diff.h"

#include <sys/mman.h>

#include "base/error.h"
#include "base/process.h"

namespace slurmboot {

std::string unified_diff(std::string_view before, std::string_view after) {
  if (before == after) return "";
  if (std::max(before.size(), after.size()) > kMaxDiffBytes) return "(too large to compare)\n";
  // In memory, so that a dry run writes nothing. The child inherits the descriptor.
  const UniqueFd old_text(::memfd_create("before", 0));
  write_at(old_text, 0, before, "a text to compare");
  const ExitStatus status = run({.argv = {"diff", "-u", "--label", "old", "--label", "new",
                                          fmt::format("/dev/fd/{}", old_text.get()), "-"},
                                 .input = std::string(after)});
  if (status.kind != ExitStatus::Kind::kExited || status.code > 1) {
    throw Error("diff {}", status.describe());
  }
  const size_t hunks = status.output.find("@@");
  return hunks == std::string::npos ? "(binary content differs)\n" : status.output.substr(hunks);
}

}  // namespace slurmboot
