#pragma once

#include <concepts>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "base/error.h"

namespace slurmboot {

using Json = nlohmann::json;

/// JSON text that always parses: bytes that are not UTF-8 become U+FFFD.
inline std::string to_text(const Json& value, int indent = -1) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// How a `T` is stored: as JSON, with `T::kFormat` as its `format`.
template <typename T>
std::string to_stored(const T& value) {
  Json document = value;
  document["format"] = T::kFormat;
  return to_text(document, 2) + "\n";
}

/// Throws Error, naming `place`, if the text is of a newer format, or damaged; `remedy` is for
/// that.
template <typename T>
T from_stored(std::string_view text, std::string_view place, std::string_view remedy) {
  try {
    const Json document = Json::parse(text);
    if (document.at("format") > T::kFormat)
      throw NewerFormat("{} was written by a newer agent; use that one", place);
    return document.get<T>();
  } catch (const Json::exception& error) {
    throw Error("{} is damaged: {}; {}", place, error.what(), remedy);
  }
}

}  // namespace slurmboot

/// The library would wrap a number that does not fit, or convert it with undefined behaviour.
template <std::integral T>
  requires(!std::same_as<T, bool>)
struct nlohmann::adl_serializer<T, void> {
  static void to_json(json& out, T value) { nlohmann::to_json(out, value); }
  static void from_json(const json& in, T& value) {
    using Limits = std::numeric_limits<T>;
    const auto number = in.get<double>();
    if (number < static_cast<double>(Limits::min()) ||
        number >= static_cast<double>(Limits::max()) + 1) {
      throw json::out_of_range::create(406, "a number is out of range", &in);
    }
    nlohmann::from_json(in, value);
  }
};

/// An empty optional is null.
template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    if (value) out = *value;
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional<T>(in.get<T>());
  }
};
