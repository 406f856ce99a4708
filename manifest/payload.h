#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace slurmboot {

/// The most that a chunk holds before compression.
inline constexpr uint64_t kChunkBytes = 4 << 20;
inline constexpr size_t kMaxBundleFiles = 100'000;
inline constexpr uint64_t kMaxBundleBytes = uint64_t{100} << 30;

/// One zstd frame in the archive.
struct Chunk {
  /// Of the compressed bytes.
  std::string sha256;
  /// From the end of the archive's head.
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t plain_size = 0;
};

/// The files of one runner.
struct Payload {
  /// The SHA-256 of the listing: the same for the same files, however they were compressed.
  std::string digest;
  std::vector<Chunk> listing;
  std::vector<Chunk> content;
  uint64_t files = 0;
  uint64_t bytes = 0;
};

/// Nodes tell a file that is in place from one that is not by this much of its digest, and a
/// listing that was read keeps no more. Content is verified by the whole digests of its chunks.
inline constexpr size_t kComparedDigits = 32;

/// One line of a listing.
struct Entry {
  enum class Kind : char { kFile = 'f', kExecutable = 'x', kDirectory = 'd', kSymlink = 'l' };

  Kind kind = Kind::kFile;
  /// Below the runner's destination; empty for the destination itself.
  std::string path;
  uint64_t size = 0;
  /// A file's `content_digest`, or a symlink's target.
  std::string value;

  bool is_file() const { return kind == Kind::kFile || kind == Kind::kExecutable; }
};

/// A stretch of one file within one chunk.
struct Piece {
  size_t entry;
  uint64_t file_offset;
  uint64_t chunk_offset;
  uint64_t size;
};

/// The pieces of each content chunk. Small files share chunks and never straddle two; a large one
/// starts its own, so that its pieces can be hashed and written in any order.
std::vector<std::vector<Piece>> lay_out(const std::vector<Entry>& entries);

/// From the SHA-256 of each kChunkBytes of a file. For a file of one piece, it is that SHA-256.
std::string content_digest(const std::vector<std::string>& piece_digests);

std::string write_listing(const std::vector<Entry>& entries);

/// Throws Error unless every entry lies in a directory listed before it, so that none can lead out
/// of the destination. `more` gives the text piece by piece, and then an empty one; `count` is
/// about how many entries to expect.
std::vector<Entry> read_listing(const std::function<std::string()>& more, size_t count);

/// Null if the listing has no such path.
const Entry* find_entry(const std::vector<Entry>& entries, std::string_view path);

}  // namespace slurmboot
