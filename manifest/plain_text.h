#pragma once

#include <string>
#include <string_view>

namespace slurmboot {

/// A text file as a Linux editor would have saved it: UTF-8, no byte order mark, LF line ends.
/// Bytes that hold a NUL, such as a self-extracting installer, come back as they are.
std::string plain_text(std::string bytes);

bool is_utf8(std::string_view text);

}  // namespace slurmboot
