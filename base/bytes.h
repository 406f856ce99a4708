#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace slurmboot {

std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
/// Nothing if it is not base64.
std::optional<std::string> from_base64(std::string_view text);

/// From the kernel's generator; fit for keys.
std::string random_bytes(size_t count);

}  // namespace slurmboot
