#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slurmboot {

using Strings = std::vector<std::string>;

/// The non-empty pieces of `text` between any of the `separators`.
Strings split(std::string_view text, std::string_view separators);

/// The lines of `text`, empty ones included, without their newlines.
std::vector<std::string_view> split_lines(std::string_view text);

std::string join(const Strings& pieces, std::string_view separator);
std::string trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);

/// Escapes all but letters, digits and `-._~`: safe as one part of a URL or as a file name.
std::string percent_encode(std::string_view text);

/// One word for a POSIX shell.
std::string shell_quote(std::string_view text);

/// Each line moved in, as output is shown below its step.
std::string indented(std::string_view text);

/// With ? for each control character but newline and tab: safe to show on a terminal.
std::string printable(std::string text);

/// "512 B", "1.5 MiB".
std::string format_size(uint64_t bytes);

/// Whether the whole of `text` matches the regular expression. Texts over 4 KiB never do.
bool matches(std::string_view text, const char* pattern);

/// The variable's value; empty when unset.
std::string environment_value(const char* name);

/// The number, if that is all `text` holds.
template <typename T>
std::optional<T> parse_number(std::string_view text, int base = 10) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// Whether `text` is not empty and holds only letters, digits and the characters in `others`.
bool is_word(std::string_view text, std::string_view others);

bool has_control_character(std::string_view text);

}  // namespace slurmboot
