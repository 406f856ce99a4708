#include "manifest/archive.h"

#include <fcntl.h>

#include <numeric>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/sha256.h"
#include "manifest/audience.h"

namespace slurmboot {
namespace {

constexpr uint64_t kBlock = 512;
constexpr uint64_t kTrailer = 2 * kBlock;
constexpr size_t kSizeField = 124;

constexpr uint64_t padded(uint64_t size) { return (size + kBlock - 1) / kBlock * kBlock; }

/// A ustar header with no time and no owner. Offsets must be known before anything is written, and
/// readers compare headers byte for byte, neither of which a streaming tar library allows.
std::string tar_header(const std::string& name, uint64_t size) {
  std::string header(kBlock, '\0');
  const auto put = [&](size_t at, std::string_view text) { header.replace(at, text.size(), text); };
  put(0, name);
  put(100,
      fmt::format("0000644{0}0000000{0}0000000{0}{1:011o}{0}00000000000{0}        0", '\0', size));
  put(257, fmt::format("ustar{}00", '\0'));
  put(148, fmt::format("{:06o}{}", std::accumulate(header.begin(), header.end(), 0), '\0'));
  return header;
}

std::string padding(uint64_t size) { return std::string(padded(size) - size, '\0'); }

std::string member(const std::string& name, const std::string& content) {
  return tar_header(name, content.size()) + content + padding(content.size());
}

std::string head_of(const std::string& manifest_text, const std::string& digest) {
  return member("manifest.json", manifest_text) +
         member("manifest.sha256", digest + "  manifest.json\n");
}

constexpr uint64_t head_size(uint64_t manifest_size) { return 3 * kBlock + padded(manifest_size); }

std::string chunk_header(const Chunk& chunk) {
  return tar_header("chunks/" + chunk.sha256 + ".zst", chunk.size);
}

template <typename AnyCluster, typename Visitor>
void for_each_chunk(AnyCluster& cluster, const Visitor& visit) {
  for_each_runner(cluster, [&](auto& runner) {
    for (auto& chunk : runner.payload.listing) visit(chunk);
    for (auto& chunk : runner.payload.content) visit(chunk);
  });
}

/// In the archive's order.
std::vector<const Chunk*> distinct_chunks(const Cluster& cluster) {
  std::vector<const Chunk*> chunks;
  for_each_chunk(cluster, [&](const Chunk& chunk) {
    if (chunks.empty() || chunk.offset > chunks.back()->offset) chunks.push_back(&chunk);
  });
  return chunks;
}

}  // namespace

Manifest place_chunks(Cluster cluster) {
  std::map<std::string, uint64_t> places;
  uint64_t end = 0;
  for_each_chunk(cluster, [&](Chunk& chunk) {
    const auto [place, is_new] = places.emplace(chunk.sha256, end + kBlock);
    if (is_new) end += kBlock + padded(chunk.size);
    chunk.offset = place->second;
  });
  return Manifest::of(std::move(cluster));
}

uint64_t archive_size(const Manifest& manifest) {
  const auto chunks = distinct_chunks(manifest.cluster);
  const uint64_t body = chunks.empty() ? 0 : chunks.back()->offset + padded(chunks.back()->size);
  return head_size(manifest.text.size()) + body + kTrailer;
}

void write_archive(const Manifest& manifest,
                   const std::function<std::string(const Chunk&)>& frame_of, const UniqueFd& out,
                   const fs::path& name) {
  const std::string head = head_of(manifest.text, manifest.digest);
  write_at(out, 0, head, name);
  // Padding is what is never written: the trailer extends the file over it.
  const auto chunks = distinct_chunks(manifest.cluster);
  parallel_for(chunks.size(), 2, [&](size_t index, size_t /*worker*/) {
    const Chunk& chunk = *chunks[index];
    write_at(out, head.size() + chunk.offset - kBlock, chunk_header(chunk), name);
    write_at(out, head.size() + chunk.offset, frame_of(chunk), name);
  });
  write_at(out, archive_size(manifest) - kTrailer, std::string(kTrailer, '\0'), name);
}

Archive::Archive(std::string name, std::string head, uint64_t size, ByteSource source)
    : name_(std::move(name)), head_(std::move(head)), source_(std::move(source)) {
  const uint64_t length = head_.size() < kBlock
                              ? 0
                              : parse_number<uint64_t>(head_.substr(kSizeField, 11), 8).value_or(0);
  if (length > kMaxManifestBytes || !head_.starts_with(tar_header("manifest.json", length))) {
    throw Error("{} is not a slurmboot bundle, or its start is damaged", name_);
  }
  body_ = head_size(length);
  const std::string start = read(0, body_);
  std::string text = start.substr(kBlock, length);
  if (start != head_of(text, sha256(text))) damaged("its manifest does not match its checksum");
  manifest_ = Manifest::parse(std::move(text));
  if (size != archive_size(manifest_)) {
    damaged(fmt::format("it has {} bytes instead of {}", size, archive_size(manifest_)));
  }
  if (size <= head_.size()) verify();
}

Archive Archive::from_file(const fs::path& path) {
  if (!fs::is_regular_file(path)) throw InputError("there is no bundle file {}", path.string());
  const auto fd = std::make_shared<UniqueFd>(open_file(path, O_RDONLY));
  const auto source = [fd, path](uint64_t offset, uint64_t length) {
    return read_at(*fd, offset, length, path);
  };
  return {path.string(), source(0, std::min(kHeadBytes, size_of(*fd))), size_of(*fd), source};
}

std::string Archive::frame(const Chunk& chunk) const {
  std::string bytes = read(body_ + chunk.offset, chunk.size);
  if (sha256(bytes) != chunk.sha256) {
    damaged(fmt::format("chunk {} does not match its SHA-256", short_digest(chunk.sha256)));
  }
  return bytes;
}

void Archive::verify() const {
  uint64_t end = body_;
  std::string expected;
  const auto expect_next = [&](const std::string& bytes) {
    expected += bytes;
    if (read(end, expected.size()) != expected) damaged("its tar structure is altered");
    end += expected.size();
  };
  for (const Chunk* chunk : distinct_chunks(manifest_.cluster)) {
    if (interrupted()) throw Interrupted();
    expect_next(chunk_header(*chunk));
    end += frame(*chunk).size();
    expected = padding(chunk->size);
  }
  expect_next(std::string(kTrailer, '\0'));
}

std::string Archive::read(uint64_t offset, uint64_t length) const {
  if (offset + length <= head_.size()) return head_.substr(offset, length);
  std::string bytes = source_(offset, length);
  if (bytes.size() != length) damaged("it is truncated");
  return bytes;
}

void Archive::damaged(std::string_view how) const {
  throw Error("{} is corrupt: {}; build and upload it again", name_, how);
}

}  // namespace slurmboot
