#pragma once

#include <map>

#include "cloud/object_store.h"

namespace slurmboot {

inline constexpr int kChannelFormat = 1;
inline constexpr size_t kMaxChannelBytes = 64 << 10;

struct AgentRelease {
  std::string sha256;
  std::string build_id;
};

/// PREFIX/current, the one object that changes: which bundle nodes get, and which agent applies it.
struct Channel {
  int format = kChannelFormat;
  /// Empty if `format` is newer than this program.
  std::string bundle;
  /// By architecture. Its form is the same in every format, so any agent can find its successor.
  std::map<std::string, AgentRelease> agents;

  /// Throws Error, naming `object`, if the text is no channel.
  static Channel parse(std::string_view text, const ObjectName& object);
  std::string text() const;
};

inline ObjectName channel_object(const ObjectName& prefix) { return prefix / "current"; }

inline ObjectName bundle_object(const ObjectName& prefix, const std::string& digest) {
  return prefix / ("bundles/" + digest + ".bundle");
}

inline ObjectName agent_object(const ObjectName& prefix, const std::string& digest) {
  return prefix / ("agents/" + digest);
}

}  // namespace slurmboot
