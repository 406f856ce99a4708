#include "manifest/chunk_codec.h"

#include <zstd.h>

#include <algorithm>
#include <map>

#include "base/error.h"

namespace slurmboot {

std::string compress(std::string_view plain) {
  std::string frame(ZSTD_compressBound(plain.size()), '\0');
  const size_t size = ZSTD_compress(frame.data(), frame.size(), plain.data(), plain.size(), 3);
  if (ZSTD_isError(size) != 0) throw Error("cannot compress: {}", ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::string decompress(std::string_view frame, const Chunk& chunk) {
  std::string plain(chunk.plain_size, '\0');
  if (ZSTD_decompress(plain.data(), plain.size(), frame.data(), frame.size()) != plain.size()) {
    throw Error("chunk {} does not unpack to its stated size; build the bundle again",
                chunk.sha256);
  }
  return plain;
}

std::vector<Entry> read_entries(const Payload& payload, const ChunkReader& read) {
  auto next = payload.listing.begin();
  std::vector<Entry> entries =
      read_listing([&] { return next == payload.listing.end() ? "" : read(*next++); },
                   payload.files + payload.files / 4 + 1);
  const auto fills = [](const std::vector<Piece>& pieces, const Chunk& chunk) {
    return pieces.back().chunk_offset + pieces.back().size == chunk.plain_size;
  };
  if (!std::ranges::equal(lay_out(entries), payload.content, fills)) {
    throw Error("the bundle's list of files does not match its chunks; build it again");
  }
  return entries;
}

std::vector<std::string> read_contents(const Payload& payload, const std::vector<Entry>& entries,
                                       const std::vector<size_t>& wanted, const ChunkReader& read) {
  std::map<size_t, std::string> by_entry;
  for (const size_t index : wanted) by_entry[index];
  const auto layout = lay_out(entries);
  for (size_t chunk = 0; chunk < layout.size(); ++chunk) {
    std::string plain;
    for (const Piece& piece : layout[chunk]) {
      if (!by_entry.contains(piece.entry)) continue;
      if (plain.empty()) plain = read(payload.content[chunk]);
      by_entry[piece.entry].append(plain, piece.chunk_offset, piece.size);
    }
  }
  std::vector<std::string> contents;
  contents.reserve(wanted.size());
  for (const size_t index : wanted) contents.push_back(by_entry[index]);
  return contents;
}

}  // namespace slurmboot
