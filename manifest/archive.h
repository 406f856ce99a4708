#pragma once

#include "base/file.h"
#include "manifest/manifest.h"

/// A bundle is a plain tar: manifest.json, manifest.sha256, then chunks/SHA256.zst for each chunk.
/// Every byte of it follows from the manifest, so every byte can be checked.
namespace slurmboot {

/// `length` bytes of an archive from `offset`, or fewer where it ends. Thread-safe.
using ByteSource = std::function<std::string(uint64_t offset, uint64_t length)>;

/// Gives each distinct chunk its place, and returns the manifest that says so.
Manifest place_chunks(Cluster cluster);

/// `frame_of` gives the compressed bytes of a chunk.
void write_archive(const Manifest& manifest,
                   const std::function<std::string(const Chunk&)>& frame_of, const UniqueFd& out,
                   const fs::path& name);

uint64_t archive_size(const Manifest& manifest);

/// An archive whose manifest has been verified. Any damage throws Error, naming the archive.
class Archive {
 public:
  /// An archive up to this size is read, and checked whole, in one go.
  static constexpr uint64_t kHeadBytes = 1 << 20;

  /// `head` is the first kHeadBytes of the `size` bytes that `source` has.
  Archive(std::string name, std::string head, uint64_t size, ByteSource source);
  static Archive from_file(const fs::path& path);

  const Manifest& manifest() const { return manifest_; }

  /// The verified, still compressed bytes. Thread-safe.
  std::string frame(const Chunk& chunk) const;

  /// Checks every chunk and all that lies between them.
  void verify() const;

 private:
  std::string read(uint64_t offset, uint64_t length) const;
  [[noreturn]] void damaged(std::string_view how) const;

  std::string name_;
  std::string head_;
  ByteSource source_;
  Manifest manifest_;
  uint64_t body_ = 0;
};

}  // namespace slurmboot
