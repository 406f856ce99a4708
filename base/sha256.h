#pragma once

#include <string>
#include <string_view>

namespace slurmboot {

/// The SHA-256 of `bytes` as 64 lower-case hex digits.
std::string sha256(std::string_view bytes);

bool is_sha256(std::string_view text);

/// The start of a digest: enough to tell two apart in a message or a file name.
inline std::string short_digest(std::string_view digest) {
  return std::string(digest.substr(0, 12));
}

}  // namespace slurmboot
