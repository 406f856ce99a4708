#include "manifest/shell_words.h"

#include <utility>

#include "base/error.h"

namespace slurmboot {

Strings shell_words(std::string_view text) {
  Strings words;
  bool in_word = false;
  char quote = 0;
  const auto word = [&]() -> std::string& {
    if (!std::exchange(in_word, true)) words.emplace_back();
    return words.back();
  };
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const char next = at + 1 < text.size() ? text[at + 1] : '\0';
    const bool escapes = c == '\\' && next != 0 && quote != '\'' &&
                         (quote == 0 || std::string_view("$`\"\\\n").contains(next));
    if (escapes) {
      if (text[++at] != '\n') word() += next;
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
      word();
    } else if (quote == 0 && (c == ' ' || c == '\t' || c == '\n')) {
      in_word = false;
    } else {
      word() += c;
    }
  }
  if (quote != 0)
    throw InputError("a {} quote is never closed", quote == '"' ? "double" : "single");
  return words;
}

}  // namespace slurmboot
