#include "cloud/secrets.h"

#include <boost/crc.hpp>

#include "base/bytes.h"
#include "base/json.h"

namespace slurmboot {

std::string read_secret(GoogleApi& api, const std::string& project, const std::string& name) {
  std::string path =
      name.starts_with("projects/") ? name : fmt::format("projects/{}/secrets/{}", project, name);
  if (!path.contains("/versions/")) path += "/versions/latest";
  const Json payload =
      api.call({"secretmanager", "/v1/" + path + ":access", "roles/secretmanager.secretAccessor"})
          .value("payload", Json::object());

  const auto bytes = from_base64(payload.value("data", ""));
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  if (bytes) crc.process_bytes(bytes->data(), bytes->size());
  const Json stated = payload.value("dataCrc32c", Json());
  if (!bytes ||
      (!stated.is_null() && stated != crc.checksum() && stated != std::to_string(crc.checksum()))) {
    throw Error("the secret {} arrived damaged; run the agent again", path);
  }
  return *bytes;
}

}  // namespace slurmboot
