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

Publisher::Publisher(ObjectStore& store, ObjectName prefix)
    : store_(store), prefix_(std::move(prefix)) {
  if (prefix_.name.ends_with(".bundle")) {
    throw InputError("--upload takes a channel, gs://BUCKET/PREFIX, not the name of a bundle");
  }
  before_ = store_.read(channel_object(prefix_), 0, kMaxChannelBytes);
  if (before_ && Channel::parse(before_->bytes, channel_object(prefix_)).format > kChannelFormat) {
    throw Error("{} was written by a newer slurmboot; upgrade this one", prefix_.url());
  }
}

void Publisher::upload(const char* what, const ObjectName& object, const fs::path& file) {
  const bool sent = upload_file(
      store_, object, file, [&](uint64_t done, uint64_t total) { draw_bar(what, done, total); });
  log::info("{} {}", sent ? "uploaded" : "already there:", object.url());
}

Channel Publisher::publish(const fs::path& bundle, const std::string& digest) {
  Channel channel{.bundle = digest};
  for (const fs::path& agent : installed_agents()) {
    const Executable program = describe_executable(agent);
    if (!program.is_static) {
      log::warn("{} needs this machine's shared libraries; `./run build` makes one for any VM",
                agent.string());
    }
    const AgentRelease release{sha256(read_file(agent)), program.build_id};
    upload("agent", agent_object(prefix_, release.sha256), agent);
    channel.agents[program.architecture] = release;
  }
  upload("bundle", bundle_object(prefix_, digest), bundle);

  const ObjectName object = channel_object(prefix_);
  if (!before_ || before_->bytes != channel.text()) {
    if (!write_if_unchanged(store_, object, channel.text(), before_ ? before_->generation : "0")) {
      throw Error(
          "someone else changed {} during this upload, and it was left as they wrote it; "
          "compare with `bundle diff {} {}`, then upload again",
          object.url(), prefix_.url(), bundle.string());
    }
  }
  return channel;
}

}  // namespace slurmboot
