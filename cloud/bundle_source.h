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

  /// Nothing if the source is a file or one bundle.
  std::optional<Channel> read_channel(ObjectStore& store) const;

  /// Sees the channel and its prefix before the bundle is read.
  using ChannelVisitor = std::function<void(const Channel&, const ObjectName&)>;

  /// The archive reads from `store` for as long as it lives. All it reads is of one version.
  Archive open(ObjectStore& store, const ChannelVisitor& on_channel = {}) const;

 private:
  std::string text_;
  std::optional<ObjectName> object_;
};

}  // namespace slurmboot
