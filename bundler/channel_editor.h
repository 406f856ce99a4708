#pragma once

#include "cloud/channel.h"
#include "cloud/signing.h"

namespace slurmboot {

/// The keys of --sign and --rotate-from.
struct Keys {
  std::optional<SigningKey> signer;
  std::optional<SigningKey> predecessor;
};

/// Makes one change to a channel. It notes the channel as it is when it is created, so that it
/// never overwrites someone else's later change.
class ChannelEditor {
 public:
  ChannelEditor(ObjectStore& store, ObjectName prefix, Keys keys);

  ObjectStore& store() const { return store_; }
  const ObjectName& prefix() const { return prefix_; }

  /// Throws InputError unless there is a channel.
  const Channel& before() const;

  /// Throws InputError unless the keys are those that the channel's nodes would accept.
  void require_keys() const;

  /// Each returns the channel as it then is.
  Channel publish(Release release);
  Channel stage(Release release);
  Channel promote();

  /// Withdraws the candidate if there is one. Else returns to the release before the current one,
  /// or to the last whose bundle's digest starts with `digest`.
  Channel roll_back(const std::string& digest);

  /// The channel's versions from the newest, until `visit` returns false.
  void walk_history(const std::function<bool(const Channel&)>& visit) const;

 private:
  Channel earlier(const std::string& digest) const;
  Channel replace_current(Release release, const char* action);
  void sign(Release& release, const Channel& next) const;
  Channel commit(Channel next, const char* action);

  ObjectStore& store_;
  ObjectName prefix_;
  Keys keys_;
  std::optional<ObjectPart> stored_;
  Channel before_;
};

}  // namespace slurmboot
