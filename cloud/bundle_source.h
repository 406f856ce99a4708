#pragma once

#include "cloud/channel.h"
#include "manifest/archive.h"

namespace slurmboot {

/// Where a bundle comes from: a file, a channel gs://BUCKET/PREFIX, or one gs://....bundle.
class BundleSource {
 public:
  /// Throws InputError.
  explicit BundleSource(const std::string& text);

  /// The same from any working directory.
  const std::string& text() const { return text_; }

  /// What successive versions of an unnamed bundle have in common: the channel, or the file's path.
  std::string lineage() const;

  bool is_file() const { return !object_; }
  bool is_channel() const { return object_ && !object_->name.ends_with(".bundle"); }

  /// Only for a channel.
  const ObjectName& prefix() const { return *object_; }
  Channel read_channel(ObjectStore& store) const;

  /// Only for a file or one bundle: the signature beside it, if there is one.
  std::optional<Channel> read_signature(ObjectStore& store) const;

  /// Of a channel, the bundle with this digest, by default the current one. The archive reads from
  /// `store` for as long as it lives.
  Archive open(ObjectStore& store, std::string digest = "") const;

 private:
  std::string text_;
  std::optional<ObjectName> object_;
};

}  // namespace slurmboot
