#include "cloud/metadata.h"

#include "base/json.h"
#include "base/retry.h"

namespace slurmboot {

std::string Instance::attribute(const std::string& key) const {
  const auto found = attributes.find(key);
  return found == attributes.end() ? "" : trim(found->second);
}

std::string Instance::tpu_setting(const std::string& key) const {
  for (const std::string& line : split(attribute("tpu-env"), "\n")) {
    const Strings words = split(line, ": '\"\r");
    if (words.size() == 2 && words[0] == key) return words[1];
  }
  return "";
}

std::string read_metadata(HttpClient& http, const std::string& endpoint, const std::string& path,
                          const std::string& remedy) {
  HttpReply reply = http.send({.url = endpoint + "/computeMetadata/v1/" + path,
                               .headers = {"Metadata-Flavor: Google"},
                               .stall_limit = Seconds(5),
                               .bypass_proxy = true});
  const std::string action = fmt::format("read {} from the metadata server at {}", path, endpoint);
  if (!remedy.empty() && (reply.status == 401 || reply.status == 404))
    throw Error("cannot {}: {}; {}", action, reply.describe(), remedy);
  reply.check(action);
  return std::move(reply.body);
}

Instance read_instance(HttpClient& http, const std::string& endpoint, Seconds patience) {
  std::string text;
  retry({Clock::now() + patience},
        [&] { text = read_metadata(http, endpoint, "instance/?recursive=true"); });
  try {
    const Json tree = Json::parse(text);
    const auto field = [&](const char* path) { return tree.value(Json::json_pointer(path), ""); };
    const Strings zone = split(field("/zone"), "/");  // projects/NUMBER/zones/ZONE
    const Json& id = tree.at("id");
    Strings addresses;
    for (const Json& interface : tree.value("networkInterfaces", Json::array()))
      addresses.push_back(interface.value("ip", ""));
    Instance instance{.id = id.is_string() ? id.get<std::string>() : id.dump(),
                      .name = tree.at("name"),
                      .project = zone.size() > 1 ? zone[1] : "",
                      .zone = zone.empty() ? "" : zone.back(),
                      .service_account = field("/serviceAccounts/default/email"),
                      .address = field("/networkInterfaces/0/ip"),
                      .subnet_mask = field("/networkInterfaces/0/subnetmask"),
                      .attributes = tree.value("attributes", Json::object()),
                      .addresses = addresses,
                      .is_preempted = field("/preempted") == "TRUE"};
    // A TPU VM itself lies in a project of Google's.
    if (const std::string owner = instance.tpu_setting("CONSUMER_PROJECT_NUMBER"); !owner.empty())
      instance.project = owner;
    return instance;
  } catch (const Json::exception& error) {
    throw Error("{} does not answer like a metadata server (JSON error {})", endpoint, error.id);
  }
}

}  // namespace slurmboot
