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
  store_.emplace(credentials_,
                 ObjectStore::Options{patience, kRefusalGrace, kStorageViewer, notify});
  if (source_.is_channel()) {
    signed_ = source_.read_channel(*store_);
    const Release release = choose_release();
    hand_over_to(release);
    signed_->require_readable(source_.text());
    archive_.emplace(source_.open(*store_, release.bundle));
    signed_ = {.current = release, .key_changes = signed_->key_changes};
  } else {
    archive_.emplace(source_.open(*store_));
  }
  trust_.bind_to(key_for(archive_->manifest()));
  if (!source_.is_channel() && !trust_.key().empty()) signed_ = source_.read_signature(*store_);
  check_signature(archive_->manifest().digest, source_.text());
}

Release Session::choose_release() {
  // The current one is checked in any case: a controller gives its agent to new VMs.
  trust_.check(*signed_, signed_->current, source_.text());
  Release current = signed_->current;
  if (!trust_.key().empty()) current.key = trust_.key();
  startup_script_ = startup_script(source_.prefix(), current);
  if (!signed_->candidate) return current;
  const Release& candidate = *signed_->candidate;
  const Strings taken{candidate.bundle, instance_.id};
  if (!options_.candidate && options_.rollout_bundle != candidate.bundle &&
      read_node_journal().get("candidate", source_.text(), 2) != taken) {
    return current;
  }
  trust_.check(*signed_, candidate, "the staged bundle");
  if (!options_.changes_node()) return candidate;
  update_node_journal([&](Journal& journal) {
    journal.set("candidate", source_.text(), taken);
    journal.sync();
  });
  return candidate;
}

void Session::hand_over_to(const Release& release) {
  const auto successor = successor_in(release);
  if (!successor && options_.changes_node()) take_over_links();
  if (!successor) return;
  if (!options_.changes_node())
    return log::warn("a real run would first hand over to the channel's agent");
  const fs::path agent = install_agent(*store_, source_.prefix(), *successor);
  update_node_journal(
      [&](Journal& journal) { journal.set("agent", source_.lineage(), {agent.string()}); });
  hand_over(agent, options_.argv);
}

void Session::check_signature(const std::string& digest, const std::string& place) {
  const Channel channel = signed_.value_or(Channel());
  Release release = channel.current;
  release.bundle = digest;
  trust_.check(channel, release, place);
}

const Manifest& Session::read_copy() {
  const std::string digest = journal_->value("meta", "wanted");
  const std::string signature = journal_->value("meta", "signature");
  signed_ = signature.empty() ? std::nullopt
                              : std::optional(Channel::parse(signature, paths_.journal().string()));
  trust_.bind_to(paths_.key);
  check_signature(digest, "the copy on disk");
  archive_.reset();
  return copy_.emplace(BundleCache::load_manifest(paths_.cache(), digest));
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
  journal_->stage("meta", "signature",
                  signed_ && !signed_->current.key.empty() ? Strings{signed_->text()} : Strings());
  journal_->stage("meta", "fetched-on-boot", {boot_});
  journal_->set("meta", "wanted", {manifest.digest});
  cache_->prune();
}

void Session::fetch() {
  // Only a node that is coming back from a reboot falls back: to an admin who runs the agent to
  // update a node, the old bundle would be a failure reported as success.
  const std::string copy = journal_ ? journal_->value("meta", "wanted") : "";
  const bool may_fall_back = !copy.empty() && !options_.reapply &&
                             options_.rollout_bundle.empty() && !archive_ &&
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
    const Manifest& manifest = read_copy();
    hand_over(read_node_journal().value("agent", source_.lineage()), options_.argv);
    load(manifest);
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
