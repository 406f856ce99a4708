#include "bundler/channel_editor.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/sha256.h"
#include "cloud/upload.h"

namespace slurmboot {

ChannelEditor::ChannelEditor(ObjectStore& store, ObjectName prefix, Keys keys)
    : store_(store), prefix_(std::move(prefix)), keys_(std::move(keys)) {
  if (prefix_.name.ends_with(".bundle"))
    throw InputError("this takes a channel, gs://BUCKET/PREFIX, not the name of a bundle");
  stored_ = store_.read(channel_object(prefix_), 0, kMaxChannelBytes);
  if (stored_) before_ = Channel::parse(stored_->bytes, channel_object(prefix_).url());
  if (before_.format > kChannelFormat)
    throw Error("{} was written by a newer slurmboot; upgrade this one", prefix_.url());
}

const Channel& ChannelEditor::before() const {
  if (!stored_)
    throw InputError("there is no channel {}; `bundle --upload` creates it", prefix_.url());
  return before_;
}

void ChannelEditor::require_keys() const {
  const std::string& key = before_.current.key;
  const auto is_it = [&](const std::optional<SigningKey>& given) {
    return given && given->public_key() == key;
  };
  if (key.empty() && keys_.predecessor)
    throw InputError("{} is not signed, so there is no key to rotate from", prefix_.url());
  if (key.empty() || is_it(keys_.signer)) return;
  if (!is_it(keys_.predecessor)) {
    throw InputError(
        "{} is signed with key {}, and its nodes run nothing else; pass that key with --sign, or "
        "with --rotate-from to replace it",
        prefix_.url(), short_digest(key));
  }
  if (std::ranges::contains(before_.key_changes, keys_.signer->public_key(), &KeyChange::from)) {
    throw InputError(
        "that key was retired from {}, and its nodes refuse it for good; make a new one",
        prefix_.url());
  }
}

/// Whoever can write to the bucket must not get our signature on a release of theirs, so one that
/// is already there must bear that of a key from which ours descends.
void ChannelEditor::sign(Release& release, const Channel& next) const {
  const std::string key = keys_.signer ? keys_.signer->public_key() : next.current.key;
  if (release.key == key) return;
  const std::string name = "bundle " + short_digest(release.bundle);
  if (succession_of(release.key, next.key_changes).back() != key) {
    throw InputError(
        "{} was not signed with this channel's key, or one before it; build and upload it again, "
        "with --sign",
        name);
  }
  if (!keys_.signer)
    throw InputError(
        "{} was signed with a key that has been retired; pass the present one with --sign", name);
  require_signature(release, release.key, name);
  keys_.signer->sign(release);
}

Channel ChannelEditor::replace_current(Release release, const char* action) {
  Channel next = before_;
  if (stored_ && (release.bundle != next.current.bundle || release.agents != next.current.agents))
    next.fallback = sha256(stored_->bytes);
  next.current = std::move(release);
  next.candidate.reset();
  return commit(std::move(next), action);
}

Channel ChannelEditor::publish(Release release) {
  if (keys_.signer) keys_.signer->sign(release);
  if (before_.candidate && before_.candidate->bundle != release.bundle)
    log::warn("this withdraws the staged bundle {}", short_digest(before_.candidate->bundle));
  return replace_current(std::move(release), "upload");
}

Channel ChannelEditor::stage(Release release) {
  Channel next = before();
  if (keys_.signer) keys_.signer->sign(release);
  if (release.key != next.current.key && next.current.key.empty()) {
    throw InputError("{} is not signed yet; upload its current bundle with --sign first",
                     prefix_.url());
  }
  if (next.candidate && next.candidate->bundle != release.bundle)
    log::warn("this replaces the staged bundle {}", short_digest(next.candidate->bundle));
  next.candidate = std::move(release);
  return commit(std::move(next), "stage");
}

Channel ChannelEditor::promote() {
  if (!before().candidate)
    throw InputError("nothing is staged in {}; upload with --stage first", prefix_.url());
  return replace_current(*before_.candidate, "promote");
}

Channel ChannelEditor::roll_back(const std::string& digest) {
  Channel next = before();
  if (keys_.signer) require_keys();
  if (std::exchange(next.candidate, std::nullopt) && digest.empty())
    return commit(std::move(next), "withdraw");
  std::optional<Channel> target;
  if (digest.empty() && !next.fallback.empty()) target = earlier(next.fallback);
  if (!digest.empty()) {
    walk_history([&](const Channel& version) {
      if (version.current.bundle.starts_with(digest)) target = version;
      return !target;
    });
  }
  if (!target)
    throw InputError("{} has no such earlier bundle; see `bundle history`", prefix_.url());
  if (!store_.read(bundle_object(prefix_, target->current.bundle), 0, 1)) {
    throw Error("{} has been deleted; build and upload it again",
                bundle_object(prefix_, target->current.bundle).url());
  }
  sign(target->current, next);
  next.current = target->current;
  next.fallback = target->fallback;
  return commit(std::move(next), "rollback");
}

Channel ChannelEditor::earlier(const std::string& digest) const {
  const ObjectName object = history_object(prefix_, digest);
  const auto stored = store_.read(object, 0, kMaxChannelBytes);
  if (!stored || sha256(stored->bytes) != digest)
    throw Error("{} is missing or damaged, so the history ends there", object.url());
  return Channel::parse(stored->bytes, object.url());
}

void ChannelEditor::walk_history(const std::function<bool(const Channel&)>& visit) const {
  for (Channel version = before(); visit(version) && !version.previous.empty();)
    version = earlier(version.previous);
}

Channel ChannelEditor::commit(Channel next, const char* action) {
  if (keys_.predecessor && before_.current.key != keys_.signer->public_key()) {
    next.key_changes.push_back(keys_.predecessor->hand_over_to(*keys_.signer));
    sign(next.current, next);
  }
  if (stored_ && next.current == before_.current && next.candidate == before_.candidate)
    return before_;
  next.action = action;
  next.time = format_time(wall_time());
  next.by = environment_value("USER");
  next.previous = stored_ ? sha256(stored_->bytes) : "";
  if (stored_)
    write_if_unchanged(store_, history_object(prefix_, next.previous), stored_->bytes, "0");
  const ObjectName object = channel_object(prefix_);
  if (!write_if_unchanged(store_, object, next.text(), stored_ ? stored_->generation : "0")) {
    throw Error(
        "someone else changed {} meanwhile, and it was left as they wrote it; see `bundle history "
        "{}`, then try again",
        object.url(), prefix_.url());
  }
  for (const auto& release : {std::optional(next.current), next.candidate}) {
    if (!release || release->key.empty()) continue;
    const ObjectName beside{prefix_.bucket,
                            bundle_object(prefix_, release->bundle).name + kSignatureSuffix};
    const std::string text = Channel{.current = *release, .key_changes = next.key_changes}.text();
    if (const auto old = store_.read(beside, 0, kMaxChannelBytes); !old || old->bytes != text)
      write_if_unchanged(store_, beside, text, old ? old->generation : "0");
  }
  return next;
}

}  // namespace slurmboot
