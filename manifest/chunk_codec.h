#pragma once

#include <functional>

#include "manifest/payload.h"

namespace slurmboot {

/// One zstd frame. The same bytes always give the same frame.
std::string compress(std::string_view plain);

/// The plain bytes of a frame that has been checked against `chunk.sha256`.
std::string decompress(std::string_view frame, const Chunk& chunk);

/// Gives the verified plain bytes of a chunk, or throws. Thread-safe.
using ChunkReader = std::function<std::string(const Chunk&)>;

/// The payload's listing, checked against its content chunks.
std::vector<Entry> read_entries(const Payload& payload, const ChunkReader& read);

/// The content of each wanted file, by its index in `entries`. For files small enough to show.
std::vector<std::string> read_contents(const Payload& payload, const std::vector<Entry>& entries,
                                       const std::vector<size_t>& wanted, const ChunkReader& read);

}  // namespace slurmboot
