#include "agent/successor.h"

#include "agent/paths.h"
#include "base/executable.h"
#include "base/log.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

constexpr size_t kMaxAgentBytes = 256 << 20;

fs::path installed_path(const std::string& digest) {
  return fs::path(kProgramRoot) / ("agent-" + digest);
}

bool is_this_program(const fs::path& path) {
  return fs::exists(path) && fs::file_size(path) > 0 &&
         describe_executable(path).build_id == describe_executable(kThisProgram).build_id;
}

void install(const fs::path& path, std::string_view program) {
  ensure_directory(kProgramRoot, {0755});
  replace_file(path, program, {0755});
}

}  // namespace

std::optional<AgentRelease> successor_in(const Release& release) {
  const Executable self = describe_executable(kThisProgram);
  const auto named = release.agents.find(self.architecture);
  // The second test ends a loop of hand-overs if a channel gives the wrong build id.
  if (named == release.agents.end() || named->second.build_id == self.build_id ||
      fs::read_symlink(kThisProgram) ==
          fs::weakly_canonical(installed_path(named->second.sha256))) {
    return std::nullopt;
  }
  return named->second;
}

fs::path install_agent(ObjectStore& store, const ObjectName& prefix, const AgentRelease& release) {
  fs::path path = installed_path(release.sha256);
  if (sha256(read_file_if_present(path).value_or("")) == release.sha256) return path;
  const ObjectName object = agent_object(prefix, release.sha256);
  const std::string program = store.await(object, 0, kMaxAgentBytes).bytes;
  if (sha256(program) != release.sha256) {
    throw Error("{} is corrupt: it does not match its SHA-256; upload again", object.url());
  }
  install(path, program);
  return path;
}

void hand_over(const fs::path& agent, const Strings& argv) {
  if (agent.empty() || !fs::exists(agent) || is_this_program(agent)) return;
  log::info("handing over to {}", agent.string());
  std::vector<char*> words;
  for (const std::string& word : argv) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  ::execv(agent.c_str(), words.data());
  throw_errno("run", agent.string());
}

void take_over_links() {
  const fs::path self = fs::read_symlink(kThisProgram);
  if (self.parent_path() != kProgramRoot) return;
  for (const fs::path link : {"/usr/local/bin/agent", "/usr/sbin/agent"}) {
    boost::system::error_code ignored;
    const fs::path target = fs::read_symlink(link, ignored);
    if (target.parent_path() != kProgramRoot || target == self || is_this_program(target)) continue;
    const fs::path next = link.string() + ".slurmboot";
    fs::remove(next, ignored);
    fs::create_symlink(self, next, ignored);
    fs::rename(next, link, ignored);
  }
}

fs::path boot_agent_path() { return fs::path(kProgramRoot) / "agent"; }

bool is_boot_agent() { return is_this_program(boot_agent_path()); }

void become_boot_agent() { install(boot_agent_path(), read_file(kThisProgram)); }

}  // namespace slurmboot
