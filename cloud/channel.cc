#include "cloud/channel.h"

#include "base/json.h"
#include "base/sha256.h"

namespace slurmboot {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AgentRelease, sha256, build_id)

Channel Channel::parse(std::string_view text, const ObjectName& object) {
  const auto damaged = [&] {
    return Error("{} is damaged, or not a slurmboot channel; delete it and upload again",
                 object.url());
  };
  Channel channel;
  try {
    const Json document = Json::parse(text);
    document.at("format").get_to(channel.format);
    document.at("agents").get_to(channel.agents);
    if (channel.format <= kChannelFormat) document.at("bundle").get_to(channel.bundle);
  } catch (const Json::exception&) {
    throw damaged();
  }
  if (channel.format <= kChannelFormat && !is_sha256(channel.bundle)) throw damaged();
  for (const auto& [architecture, agent] : channel.agents) {
    if (!is_sha256(agent.sha256)) throw damaged();
  }
  return channel;
}

std::string Channel::text() const {
  return Json{{"format", format}, {"bundle", bundle}, {"agents", agents}}.dump(2) + "\n";
}

}  // namespace slurmboot
