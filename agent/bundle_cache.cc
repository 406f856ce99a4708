#include "agent/bundle_cache.h"

#include <fcntl.h>

#include <boost/filesystem/directory.hpp>

#include "base/error.h"
#include "base/parallel.h"
#include "base/sha256.h"
#include "manifest/chunk_codec.h"

namespace slurmboot {
namespace {

constexpr size_t kConnections = 9;

/// In place and unsynced: whatever is read back is checked against its name.
void store(const fs::path& path, std::string_view bytes) {
  try {
    write_at(open_file(path, O_WRONLY | O_CREAT | O_TRUNC), 0, bytes, path);
  } catch (const Error&) {
    ::unlink(path.c_str());
    throw;
  }
}

}  // namespace

Manifest BundleCache::load_manifest(const fs::path& directory, const std::string& digest) {
  std::string text = read_file_if_present(directory / digest).value_or("");
  if (sha256(text) != digest) throw Error("the copy in {} is damaged", directory.string());
  return Manifest::parse(std::move(text));
}

void BundleCache::fill(const Manifest& manifest, const std::vector<const Runner*>& runners) {
  if (access_ == Journal::Access::kReadOnly) return;
  std::vector<const Chunk*> missing;
  uint64_t missing_bytes = 0;
  needed_ = {manifest.digest};
  for (const Runner* runner : runners) {
    for (const auto* chunks : {&runner->payload.listing, &runner->payload.content}) {
      for (const Chunk& chunk : *chunks) {
        boost::system::error_code absent;
        if (!needed_.insert(chunk.sha256).second ||
            fs::file_size(directory_ / chunk.sha256, absent) == chunk.size) {
          continue;
        }
        missing.push_back(&chunk);
        missing_bytes += chunk.size;
      }
    }
  }
  // Filling the disk only to fail would hurt whatever else runs here.
  if (const uint64_t free = missing.empty() ? 0 : fs::space(directory_).free;
      missing_bytes > free) {
    throw Error("cannot store the bundle in {}: No space left on device ({} needed, {} free)",
                directory_.string(), format_size(missing_bytes), format_size(free));
  }
  const bool is_in_hand = archive_size(manifest) <= Archive::kHeadBytes;
  parallel_for(missing.size(), is_in_hand ? 1 : kConnections,
               [&](size_t index, size_t /*worker*/) { download(*missing[index]); });
  for (const Chunk* chunk : missing) just_verified_.insert(chunk->sha256);
  if (read_file_if_present(directory_ / manifest.digest) != manifest.text) {
    store(directory_ / manifest.digest, manifest.text);
  }
}

void BundleCache::prune() const {
  for (const fs::directory_entry& file : fs::directory_iterator(directory_)) {
    if (!needed_.contains(file.path().filename().string())) fs::remove(file.path());
  }
}

std::string BundleCache::read(const Chunk& chunk) const {
  const fs::path path = directory_ / chunk.sha256;
  const UniqueFd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string frame = fd ? read_at(fd, 0, chunk.size, path) : "";
  const bool is_fresh = frame.size() == chunk.size && just_verified_.contains(chunk.sha256);
  if (!is_fresh && sha256(frame) != chunk.sha256) frame = download(chunk);
  return decompress(frame, chunk);
}

std::string BundleCache::download(const Chunk& chunk) const {
  if (archive_ == nullptr) {
    throw Error("the copy in {} is damaged, and the bundle cannot be fetched", directory_.string());
  }
  std::string frame = archive_->frame(chunk);
  if (access_ == Journal::Access::kReadWrite) store(directory_ / chunk.sha256, frame);
  return frame;
}

}  // namespace slurmboot
