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

std::vector<Entry> read_listing(const std::function<std::string()>& more, size_t count) {
  const auto damaged = [] {
    return Error("the bundle's list of files is damaged; build it again");
  };
  std::string piece;
  size_t at = 0;
  const auto has_more = [&] {
    if (at == piece.size()) {
      std::string().swap(piece);
      piece = more();
      at = 0;
    }
    return at < piece.size();
  };
  const auto next_field = [&] {
    for (std::string field; has_more(); at = piece.size()) {
      const size_t end = piece.find('\0', at);
      field.append(piece, at, end - at);
      if (end == std::string::npos) continue;
      at = end + 1;
      return field;
    }
    throw damaged();
  };
  std::vector<Entry> entries;
  entries.reserve(std::min(count, kMaxBundleFiles));
  std::set<std::string> directories;
  uint64_t bytes = 0;
  while (has_more()) {
    const std::string head = next_field();
    if (head.find_first_of("fxdl") != 0 || entries.size() == kMaxBundleFiles) throw damaged();
    Entry entry{static_cast<Entry::Kind>(head[0]), next_field(),
                parse_number<uint64_t>(head.substr(1)).value_or(UINT64_MAX), next_field()};
    const std::string& path = entry.path;
    const size_t slash = path.rfind('/');
    const std::string parent = path.substr(0, slash == std::string::npos ? 0 : slash);
    const std::string name = path.substr(slash + 1);
    const bool placed = entries.empty()
                            ? path.empty()
                            : path > entries.back().path && directories.contains(parent) &&
                                  slash != 0 && !name.empty() && name != "." && name != "..";
    if (!placed || entry.size > kMaxBundleBytes - bytes || (entry.size > 0 && !entry.is_file())) {
      throw damaged();
    }
    bytes += entry.size;
    if (entry.kind == Entry::Kind::kDirectory) directories.insert(path);
    if (entry.is_file()) entry.value = entry.value.substr(0, kComparedDigits);
    entries.push_back(std::move(entry));
  }
  if (entries.empty()) throw damaged();
  return entries;
}

const Entry* find_entry(const std::vector<Entry>& entries, std::string_view path) {
  const auto found = std::ranges::lower_bound(entries, path, {}, &Entry::path);
  return found != entries.end() && found->path == path ? &*found : nullptr;
}

}  // namespace slurmboot
