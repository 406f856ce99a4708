#pragma once

#include <map>

#include "cloud/object_store.h"

namespace slurmboot {

inline constexpr int kChannelFormat = 1;
inline constexpr size_t kMaxChannelBytes = 64 << 10;

struct AgentRelease {
  std::string sha256;
  std::string build_id;

  bool operator==(const AgentRelease&) const = default;
};

/// A bundle, and the agent that applies it.
struct Release {
  std::string bundle;
  /// By architecture.
  std::map<std::string, AgentRelease> agents;
  /// In hex; both empty if it is not signed.
  std::string key;
  std::string signature;

  bool operator==(const Release&) const = default;
};

/// One key's word that another takes its place.
struct KeyChange {
  std::string from;
  std::string to;
  std::string signature;

  bool operator==(const KeyChange&) const = default;
};

/// PREFIX/current, the one object that changes.
struct Channel {
  int format = kChannelFormat;
  /// What nodes get. If `format` is newer than this program it has no bundle, but the form of its
  /// agents and signature is the same in every format, so that any agent can find its successor.
  Release current;
  /// What a rollout tries first.
  std::optional<Release> candidate;
  /// Oldest first.
  std::vector<KeyChange> key_changes;

  /// What made this version: upload, stage, promote, withdraw or rollback; when; and who.
  std::string action;
  std::string time;
  std::string by;
  /// The SHA-256 of earlier versions: the last one, and the one that a rollback returns to.
  std::string previous;
  std::string fallback;

  /// Throws Error, naming `place`, if the text is no channel.
  static Channel parse(std::string_view text, const std::string& place);
  std::string text() const;

  /// Throws Error if its format is newer than this program.
  void require_readable(const std::string& place) const;
};

inline ObjectName channel_object(const ObjectName& prefix) { return prefix / "current"; }
inline ObjectName bundle_object(const ObjectName& prefix, const std::string& digest) {
  return prefix / ("bundles/" + digest + ".bundle");
}
inline ObjectName agent_object(const ObjectName& prefix, const std::string& digest) {
  return prefix / ("agents/" + digest);
}
inline ObjectName history_object(const ObjectName& prefix, const std::string& digest) {
  return prefix / ("history/" + digest);
}

/// A bundle that is named directly has its signature beside it, as a channel of that one release.
inline constexpr const char* kSignatureSuffix = ".sig";

}  // namespace slurmboot
