#include "cloud/google_api.h"

#include "base/json.h"
#include "cloud/endpoints.h"

namespace slurmboot {

Json GoogleApi::get(const std::string& service, const std::string& path, const std::string& role) {
  Json resource;
  retry({.deadline = Clock::now() + patience_, .notify = notify_}, [&] {
    const HttpReply reply = credentials_.send({.url = api_endpoint(service) + path});
    // Compute Engine answers 403 to a caller that is too fast.
    if (reply.status == 401 ||
        (reply.status == 403 && reply.body.find("ateLimitExceeded") != std::string::npos)) {
      throw TransientError("cannot read {}: {}", path, reply.describe());
    }
    if (reply.status == 403) {
      throw Error("cannot read {}: {}; {} needs {}", path, reply.describe(),
                  credentials_.identity(), role);
    }
    reply.check("read " + path);
    // A parse error would quote the reply, which may be a secret.
    resource = Json::parse(reply.body, nullptr, false);
    if (!resource.is_object()) throw TransientError("cannot read {}: the reply is not JSON", path);
  });
  return resource;
}

}  // namespace slurmboot
