#include "cloud/endpoints.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

namespace slurmboot {
namespace {

std::optional<std::string> override_from(const char* variable) {
  std::string url = environment_value(variable);
  while (url.ends_with('/')) url.pop_back();
  if (url.empty()) return std::nullopt;
  return url.contains("://") ? url : "http://" + url;
}

}  // namespace

std::optional<std::string> metadata_endpoint() {
  if (auto chosen = override_from("GCE_METADATA_HOST")) return chosen;
  const auto product = read_file_if_present("/sys/class/dmi/id/product_name");
  if (product && trim(*product) == "Google Compute Engine") return "http://169.254.169.254";
  return std::nullopt;
}

std::string storage_endpoint() {
  return override_from("STORAGE_EMULATOR_HOST").value_or("https://storage.googleapis.com");
}

bool storage_is_emulated() { return override_from("STORAGE_EMULATOR_HOST").has_value(); }

std::string api_endpoint(const std::string& service) {
  return override_from("SLURMBOOT_API_ENDPOINT").value_or("https://" + service + ".googleapis.com");
}

std::map<std::string, std::string> network_variables() {
  std::map<std::string, std::string> set;
  for (const char* name : {"GCE_METADATA_HOST", "STORAGE_EMULATOR_HOST", "SLURMBOOT_API_ENDPOINT",
                           "SSL_CERT_FILE", "http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                           "ALL_PROXY", "no_proxy", "NO_PROXY"}) {
    if (const std::string value = environment_value(name); !value.empty()) set[name] = value;
  }
  return set;
}

void hide_proxy_passwords() {
  for (const char* variable :
       {"http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}) {
    const std::string url = environment_value(variable);
    const size_t scheme = url.find("://");
    const size_t colon = url.find(':', scheme == std::string::npos ? 0 : scheme + 3);
    const size_t at = url.rfind('@');
    if (at != std::string::npos && colon < at) log::hide(url.substr(colon + 1, at - colon - 1));
  }
}

}  // namespace slurmboot
