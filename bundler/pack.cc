#include "bundler/pack.h"

#include <fcntl.h>

#include <mutex>
#include <thread>

#include "base/error.h"
#include "base/parallel.h"
#include "base/sha256.h"
#include "manifest/archive.h"
#include "manifest/chunk_codec.h"

namespace slurmboot {
namespace {

/// Holds the frames until the manifest, which must come before them, is known.
class Spool {
 public:
  explicit Spool(const fs::path& output) : name_(output), file_(output) {}

  Chunk add(std::string_view plain) {
    const std::string frame = compress(plain);
    Chunk chunk{sha256(frame), 0, frame.size(), plain.size()};
    std::unique_lock lock(mutex_);
    if (!places_.emplace(chunk.sha256, end_).second) return chunk;
    const uint64_t place = std::exchange(end_, end_ + frame.size());
    lock.unlock();
    write_at(file_.fd(), place, frame, name_);
    return chunk;
  }

  /// Once for each chunk: its space is given back, for the bundle to use.
  std::string take(const Chunk& chunk) const {
    const uint64_t place = places_.at(chunk.sha256);
    std::string frame = read_at(file_.fd(), place, chunk.size, name_);
    ::fallocate(file_.fd().get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                static_cast<off_t>(place), static_cast<off_t>(chunk.size));
    return frame;
  }

 private:
  fs::path name_;
  PendingFile file_;
  std::mutex mutex_;
  std::map<std::string, uint64_t> places_;
  uint64_t end_ = 0;
};

std::string read_piece(const Sources& sources, const Piece& piece) {
  const fs::path& path = sources.paths[piece.entry];
  if (path.empty()) return sources.text.substr(piece.file_offset, piece.size);
  const UniqueFd fd = open_file(path, O_RDONLY);
  std::string bytes = read_at(fd, piece.file_offset, piece.size, path);
  if (bytes.size() != piece.size || size_of(fd) != sources.entries[piece.entry].size) {
    throw Error("{} changed while it was being packed; run bundle again", path.string());
  }
  return bytes;
}

void pack_payload(Sources& sources, Spool& spool) {
  Payload& payload = sources.runner->payload;
  std::vector<Strings> digests;
  for (const Entry& entry : sources.entries) {
    digests.emplace_back((entry.size + kChunkBytes - 1) / kChunkBytes);
    payload.bytes += entry.size;
    payload.files += entry.kind == Entry::Kind::kDirectory ? 0 : 1;
  }
  const auto layout = lay_out(sources.entries);
  payload.content.resize(layout.size());
  parallel_for(layout.size(), std::thread::hardware_concurrency(), [&](size_t index, size_t) {
    std::string plain;
    for (const Piece& piece : layout[index]) {
      std::string bytes = read_piece(sources, piece);
      digests[piece.entry][piece.file_offset / kChunkBytes] = sha256(bytes);
      if (plain.empty()) {
        plain = std::move(bytes);
      } else {
        plain += bytes;
      }
    }
    payload.content[index] = spool.add(plain);
  });

  for (size_t index = 0; index < digests.size(); ++index) {
    Entry& entry = sources.entries[index];
    if (entry.is_file()) entry.value = content_digest(digests[index]);
  }
  const std::string listing = write_listing(sources.entries);
  payload.digest = sha256(listing);
  for (size_t at = 0; at < listing.size(); at += kChunkBytes) {
    payload.listing.push_back(spool.add(std::string_view(listing).substr(at, kChunkBytes)));
  }
}

}  // namespace

Manifest pack(Cluster& cluster, std::vector<Sources> sources, const fs::path& output) {
  Spool spool(output);
  for (Sources& runner_sources : sources) pack_payload(runner_sources, spool);
  Manifest manifest = place_chunks(cluster);
  PendingFile file(output);
  write_archive(manifest, [&](const Chunk& chunk) { return spool.take(chunk); }, file.fd(), output);
  // Every reader checks every byte, so a bundle cut short by a crash is found, not trusted.
  file.commit({0644}, Durability::kUnsynced);
  return manifest;
}

}  // namespace slurmboot
