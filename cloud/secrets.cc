#include "cloud/secrets.h"

#include <openssl/evp.h>

#include <boost/crc.hpp>

#include "base/json.h"

namespace slurmboot {

std::string read_secret(GoogleApi& api, const std::string& project, const std::string& name) {
  std::string path =
      name.starts_with("projects/") ? name : fmt::format("projects/{}/secrets/{}", project, name);
  if (path.find("/versions/") == std::string::npos) path += "/versions/latest";
  const Json payload =
      api.call({"secretmanager", "/v1/" + path + ":access", "roles/secretmanager.secretAccessor"})
          .value("payload", Json::object());

  const std::string text = payload.value("data", "");
  std::string bytes(text.size(), '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  // OpenSSL counts the padding as bytes.
  bytes.resize(
      size <= 0 ? 0 : static_cast<size_t>(size) - (text.size() - text.find_last_not_of('=') - 1));

  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  const Json stated = payload.value("dataCrc32c", Json());
  if (size < 0 ||
      (!stated.is_null() && stated != crc.checksum() && stated != std::to_string(crc.checksum()))) {
    throw Error("the secret {} arrived damaged; run the agent again", path);
  }
  return bytes;
}

}  // namespace slurmboot
