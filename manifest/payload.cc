#include "manifest/payload.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/sha256.h"
#include "base/text.h"

namespace slurmboot {

std::vector<std::vector<Piece>> lay_out(const std::vector<Entry>& entries) {
  std::vector<std::vector<Piece>> chunks;
  uint64_t used = kChunkBytes;
  for (size_t index = 0; index < entries.size(); ++index) {
    for (uint64_t at = 0; at < entries[index].size; at += kChunkBytes) {
      const uint64_t size = std::min(kChunkBytes, entries[index].size - at);
      if (used + size > kChunkBytes) {
        chunks.emplace_back();
        used = 0;
      }
      chunks.back().push_back({index, at, used, size});
      used += size;
    }
  }
  return chunks;
}

std::string content_digest(const std::vector<std::string>& piece_digests) {
  return piece_digests.size() == 1 ? piece_digests.front() : sha256(join(piece_digests, ""));
}

std::string write_listing(const std::vector<Entry>& entries) {
  std::string text;
  for (const Entry& entry : entries) {
    text += fmt::format("{1}{2}{0}{3}{0}{4}{0}", '\0', static_cast<char>(entry.kind), entry.size,
                        entry.path, entry.value);
  }
  return text;
}

std::vector<Entry> read_listing(std::string_view text) {
  const auto damaged = [] {
    return Error("the bundle's list of files is damaged; build it again");
  };
  const auto next_field = [&] {
    const size_t end = text.find('\0');
    if (end == std::string_view::npos) throw damaged();
    return std::exchange(text, text.substr(end + 1)).substr(0, end);
  };
  std::vector<Entry> entries;
  entries.reserve(static_cast<size_t>(std::ranges::count(text, '\0')) / 3);
  std::set<std::string_view> directories;
  uint64_t bytes = 0;
  while (!text.empty()) {
    const std::string_view head = next_field();
    const std::string_view path = next_field();
    if (head.empty() || std::string_view("fxdl").find(head[0]) == std::string::npos)
      throw damaged();
    const Entry entry{static_cast<Entry::Kind>(head[0]), std::string(path),
                      parse_number<uint64_t>(head.substr(1)).value_or(UINT64_MAX),
                      std::string(next_field())};
    const size_t slash = path.rfind('/');
    const std::string_view parent = path.substr(0, slash == std::string::npos ? 0 : slash);
    const std::string_view name = path.substr(slash + 1);
    const bool placed = entries.empty()
                            ? path.empty()
                            : path > entries.back().path && directories.contains(parent) &&
                                  slash != 0 && !name.empty() && name != "." && name != "..";
    if (!placed || entry.size > kMaxBundleBytes - bytes || (entry.size > 0 && !entry.is_file())) {
      throw damaged();
    }
    bytes += entry.size;
    if (entry.kind == Entry::Kind::kDirectory) directories.insert(path);
    entries.push_back(entry);
  }
  if (entries.empty()) throw damaged();
  return entries;
}

}  // namespace slurmboot
