#include "cloud/bundle_source.h"

#include "base/sha256.h"

namespace slurmboot {
namespace {

/// The digest in .../bundles/DIGEST.bundle; empty for any other name.
std::string digest_in(const ObjectName& object) {
  const fs::path path = object.name;
  const std::string stem = path.stem().string();
  return path.parent_path().filename() == "bundles" && is_sha256(stem) ? stem : "";
}

}  // namespace

BundleSource::BundleSource(const std::string& text) {
  if (!text.contains("://")) {
    text_ = fs::absolute(text).lexically_normal().string();
    return;
  }
  object_ = ObjectName::parse(text);
  text_ = object_->url();
}

std::string BundleSource::lineage() const {
  if (!object_ || digest_in(*object_).empty()) return text_;
  return text_.substr(0, text_.rfind("/bundles/"));
}

Channel BundleSource::read_channel(ObjectStore& store) const {
  const ObjectName pointer = channel_object(*object_);
  return Channel::parse(store.await(pointer, 0, kMaxChannelBytes).bytes, pointer.url());
}

std::optional<Channel> BundleSource::read_signature(ObjectStore& store) const {
  const std::string place = text_ + kSignatureSuffix;
  if (!object_)
    return fs::exists(place)
               ? std::optional(Channel::parse(read_file(place, kMaxChannelBytes), place))
               : std::nullopt;
  const auto stored = store.read(ObjectName::parse(place), 0, kMaxChannelBytes);
  return stored ? std::optional(Channel::parse(stored->bytes, place)) : std::nullopt;
}

Archive BundleSource::open(ObjectStore& store, std::string digest) const {
  if (!object_) return Archive::from_file(text_);
  if (is_channel() && digest.empty()) {
    const Channel channel = read_channel(store);
    channel.require_readable(text_);
    digest = channel.current.bundle;
  }
  const ObjectName object = is_channel() ? bundle_object(*object_, digest) : *object_;
  ObjectPart head = store.await(object, 0, Archive::kHeadBytes);
  Archive archive(object.url(), std::move(head.bytes), head.size,
                  [&store, object](uint64_t offset, uint64_t length) {
                    return store.await(object, offset, length).bytes;
                  });
  if (const std::string wanted = digest_in(object);
      !wanted.empty() && wanted != archive.manifest().digest) {
    throw Error("{} is corrupt: its digest is {}; upload it again", object.url(),
                archive.manifest().digest);
  }
  return archive;
}

}  // namespace slurmboot
