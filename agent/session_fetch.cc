// How a session gets its bundle: from the source, or after a reboot from the copy on disk.

#include "agent/session.h"
#include "agent/state.h"
#include "agent/successor.h"
#include "base/log.h"
#include "base/sha256.h"
#include "cloud/startup_script.h"

namespace slurmboot {
namespace {

/// With a copy to fall back on, a rebooting node does not wait long for storage.
constexpr Seconds kPatienceWithCopy{10};
constexpr Seconds kRefusalGrace{20};

}  // namespace

void Session::open_archive(Seconds patience) {
  const Notify notify = [this](const std::string& message) {
    if (!fetch_log_) return log::warn("{}; trying again", message);
    board_->update([&](Status& status) { status.steps.front().error = log::redact(message); });
    fetch_log_->say(message + "; trying again");
  };
  archive_.reset();
  store_.emplace(credentials_, ObjectStore::Options{patience, kRefusalGrace,
                                                    "roles/storage.objectViewer", notify});
  archive_.emplace(source_.open(*store_, [this](const Channel& channel, const ObjectName& prefix) {
    startup_script_ = startup_script(prefix, channel);
    const auto release = successor_in(channel);
    if (!release) return;
    if (!options_.changes_node())
      return log::warn("a real run would first hand over to the channel's agent");
    const fs::path agent = install_agent(*store_, prefix, *release);
    update_node_journal(
        [&](Journal& journal) { journal.set("agent", source_.lineage(), {agent.string()}); });
    hand_over(agent, options_.argv);
  }));
}

void Session::load(const Manifest& manifest) {
  manifest_ = &manifest;
  node_ = identify(instance_, options_, manifest.cluster);
  cache_.emplace(paths_.cache(), archive_ ? &*archive_ : nullptr, access_);
  cache_->fill(manifest, runners_for(manifest.cluster, node_->audience));
}

void Session::fetch_from_source(Seconds patience) {
  if (!archive_) open_archive(patience);
  // The key is known only now, and while we wait for its lock the channel may move on.
  for (std::string key; (key = key_for(archive_->manifest())) != paths_.key;) {
    const bool waited = enter(key);
    start_reporting();
    if (waited) open_archive(patience);
  }
  store_->set_patience(options_.fetch_timeout);
  const Manifest& manifest = archive_->manifest();
  board_->update([&](Status& status) { status.wanted = manifest.digest; });
  load(manifest);
  if (node_->audience.role == Role::kController && !startup_script_.empty()) {
    journal_->stage("meta", "startup-script", {startup_script_});
  }
  journal_->stage("meta", "fetched-on-boot", {boot_});
  journal_->set("meta", "wanted", {manifest.digest});
  cache_->prune();
}

void Session::fetch() {
  // Only a node that is coming back from a reboot falls back: to an admin who runs the agent to
  // update a node, the old bundle would be a failure reported as success.
  const std::string copy = journal_ ? journal_->value("meta", "wanted") : "";
  const bool may_fall_back = !copy.empty() && !options_.reapply && !archive_ &&
                             journal_->value("meta", "fetched-on-boot") != boot_;
  const std::string key = paths_.key;
  const auto start = Clock::now();
  StepStatus row{kFetchStep};
  try {
    fetch_from_source(may_fall_back ? std::min(options_.fetch_timeout, kPatienceWithCopy)
                                    : options_.fetch_timeout);
    row.result = manifest_->digest == copy ? "unchanged" : "changed";
  } catch (const std::exception& error) {
    row = {kFetchStep, "failed", seconds_since(start), log::redact(error.what())};
    board_->update([&](Status& status) { status.steps.front() = row; });
    const bool is_outage =
        dynamic_cast<const TransientError*>(&error) != nullptr || source_.is_file();
    if (!may_fall_back || !is_outage || paths_.key != key) throw;
    hand_over(read_node_journal().value("agent", source_.lineage()), options_.argv);
    archive_.reset();
    load(copy_.emplace(BundleCache::load_manifest(paths_.cache(), copy)));
    row.error = fmt::format("{}; using the verified copy on disk, bundle {}", error.what(),
                            short_digest(copy));
    log::warn("{}", *row.error);
  }
  row.seconds = seconds_since(start);
  board_->update([&](Status& status) {
    status.steps.front() = row;
    status.node = node_->name;
  });
}

}  // namespace slurmboot
