#include "bundler/publish.h"

#include "base/executable.h"
#include "base/log.h"
#include "base/sha256.h"
#include "cloud/upload.h"

namespace slurmboot {
namespace {

std::vector<fs::path> installed_agents() {
  const fs::path directory = fs::canonical(kThisProgram).parent_path();
  std::vector<fs::path> agents;
  for (const char* name : {"agent-x86_64", "agent-aarch64", "agent"}) {
    if (fs::exists(directory / name)) agents.push_back(directory / name);
  }
  if (agents.empty()) {
    throw Error("there is no agent in {} to upload; keep it beside bundle", directory.string());
  }
  return agents;
}

void draw_bar(const char* what, uint64_t done, uint64_t total) {
  if (::isatty(STDERR_FILENO) == 0) return;
  constexpr uint64_t kWidth = 30;
  fmt::print(stderr, "\r\033[K{:<7}[{:<{}}] {} of {}{}", what,
             std::string(done * kWidth / total, '#'), kWidth, format_size(done), format_size(total),
             done == total ? "\r\033[K" : "");
}

}  // namespace

Release upload_release(ObjectStore& store, const ObjectName& prefix, const fs::path& bundle,
                       const std::string& digest) {
  const auto upload = [&](const char* what, const ObjectName& object, const fs::path& file) {
    const bool sent = upload_file(
        store, object, file, [&](uint64_t done, uint64_t total) { draw_bar(what, done, total); });
    log::info("{} {}", sent ? "uploaded" : "already there:", object.url());
  };
  Release release{.bundle = digest};
  for (const fs::path& agent : installed_agents()) {
    const Executable program = describe_executable(agent);
    if (release.agents.contains(program.architecture)) continue;
    if (!program.is_static)
      log::warn("{} needs this machine's shared libraries; `./run build` makes one for any VM",
                agent.string());
    const AgentRelease& added =
        release.agents[program.architecture] = {sha256(read_file(agent)), program.build_id};
    upload("agent", agent_object(prefix, added.sha256), agent);
  }
  upload("bundle", bundle_object(prefix, digest), bundle);
  return release;
}

}  // namespace slurmboot
