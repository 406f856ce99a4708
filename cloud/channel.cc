#include "cloud/channel.h"

#include "base/error.h"
#include "base/json.h"
#include "base/sha256.h"

namespace slurmboot {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AgentRelease, sha256, build_id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Release, bundle, agents, key, signature)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeyChange, from, to, signature)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Channel, format, candidate, key_changes, action,
                                                time, by, previous, fallback)

Channel Channel::parse(std::string_view text, const std::string& place) {
  const auto damaged = [&] {
    return Error("{} is damaged, or not a slurmboot channel; delete it and upload again", place);
  };
  Channel channel;
  try {
    Json document = Json::parse(text);
    document.at("format").get_to(channel.format);
    if (channel.format <= kChannelFormat) {
      document.get_to(channel);
    } else {
      channel.key_changes = document.value("key_changes", channel.key_changes);
      if (!document["bundle"].is_string()) document.erase("bundle");
    }
    channel.current = document.get<Release>();
    document.at("agents").get_to(channel.current.agents);
  } catch (const Json::exception&) {
    throw damaged();
  }
  for (const Release& release : {channel.current, channel.candidate.value_or(channel.current)}) {
    if (channel.format <= kChannelFormat && !is_sha256(release.bundle)) throw damaged();
    for (const auto& [architecture, agent] : release.agents) {
      if (!is_sha256(agent.sha256)) throw damaged();
    }
  }
  return channel;
}

std::string Channel::text() const {
  Json document = *this;
  document.update(Json(current));
  return to_text(document, 2) + "\n";
}

void Channel::require_readable(const std::string& place) const {
  if (format <= kChannelFormat) return;
  throw Error("{} has format {}, and this program reads up to {}; use a newer slurmboot", place,
              format, kChannelFormat);
}

}  // namespace slurmboot
