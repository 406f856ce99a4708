#include "manifest/plain_text.h"

#include <boost/locale/encoding_utf.hpp>

#include "base/text.h"

namespace slurmboot {

std::string plain_text(std::string bytes) {
  const bool little_endian = bytes.starts_with("\xFF\xFE");
  if (little_endian || bytes.starts_with("\xFE\xFF")) {
    std::u16string units;
    for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
      const auto first = static_cast<unsigned char>(bytes[at]);
      const auto second = static_cast<unsigned char>(bytes[at + 1]);
      units += static_cast<char16_t>(little_endian ? second << 8 | first : first << 8 | second);
    }
    bytes = boost::locale::conv::utf_to_utf<char>(units);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  if (bytes.contains('\0')) return bytes;
  if (!bytes.contains('\n')) return replace_all(std::move(bytes), "\r", "\n");
  return replace_all(std::move(bytes), "\r\n", "\n");
}

bool is_utf8(std::string_view text) {
  // The conversion skips what is not valid.
  return boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size()) == text;
}

}  // namespace slurmboot
