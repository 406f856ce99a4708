#include "base/process_table.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <boost/filesystem/directory.hpp>

#include "base/process.h"

namespace slurmboot {
namespace {

/// The processes for which `select` accepts the start of /proc/PID/FILE.
std::vector<pid_t> find_by(const char* file, size_t length,
                           const std::function<bool(pid_t, std::string_view)>& select) {
  std::vector<pid_t> found;
  std::string text(length, '\0');
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const auto pid = parse_number<pid_t>(entry.path().filename().string());
    if (!pid) continue;
    // Either call fails if the process ends meanwhile, and then it is not running.
    const UniqueFd fd(::open((entry.path() / file).c_str(), O_RDONLY | O_CLOEXEC));
    const ssize_t size = ::read(fd.get(), text.data(), length);
    if (size > 0 && select(*pid, {text.data(), static_cast<size_t>(size)})) found.push_back(*pid);
  }
  return found;
}

}  // namespace

std::vector<pid_t> find_commands(const std::string& variable,
                                 const std::function<bool(const std::string&)>& select) {
  return find_by("environ", 1 << 20, [&](pid_t pid, std::string_view text) {
    const Strings entries = split(text, {"\0", 1});
    return std::ranges::contains(entries, fmt::format("{}={}", kOwnPid, pid)) &&
           std::ranges::any_of(entries, [&](const std::string& entry) {
             return entry.starts_with(variable + "=") && select(entry.substr(variable.size() + 1));
           });
  });
}

std::vector<pid_t> find_processes(std::string_view name) {
  return find_by("comm", 32,
                 [&](pid_t /*pid*/, std::string_view text) { return trim(text) == name; });
}

}  // namespace slurmboot
