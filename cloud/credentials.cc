#include "cloud/credentials.h"

#include <ctime>

#include "base/bytes.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "cloud/endpoints.h"
#include "cloud/metadata.h"
#include "cloud/private_key.h"

namespace slurmboot {
namespace {

constexpr const char* kPassToken =
    "pass a token: export CLOUDSDK_AUTH_ACCESS_TOKEN=$(gcloud auth print-access-token)";

std::optional<fs::path> credentials_file() {
  fs::path named = environment_value("GOOGLE_APPLICATION_CREDENTIALS");
  if (!named.empty()) {
    if (fs::exists(named)) return named;
    throw InputError("GOOGLE_APPLICATION_CREDENTIALS names {}, which does not exist",
                     named.string());
  }
  const fs::path gcloud = gcloud_directory() / "application_default_credentials.json";
  return ::access(gcloud.c_str(), R_OK) == 0 ? std::optional(gcloud) : std::nullopt;
}

std::string base64_url(std::string_view bytes) {
  return replace_all(replace_all(replace_all(to_base64(bytes), "+", "-"), "/", "_"), "=", "");
}

/// The form that the token endpoint exchanges for an access token.
std::string grant_for(const Json& account, const fs::path& file) {
  const auto field = [&](const char* name) {
    if (!account.contains(name) || !account[name].is_string()) {
      throw InputError("{} is not a credentials file: it has no \"{}\"", file.string(), name);
    }
    return account[name].get<std::string>();
  };
  if (field("type") == "authorized_user") {
    return fmt::format("grant_type=refresh_token&client_id={}&client_secret={}&refresh_token={}",
                       percent_encode(field("client_id")), percent_encode(field("client_secret")),
                       percent_encode(field("refresh_token")));
  }
  if (field("type") != "service_account") {
    throw InputError("{} holds credentials of type {}, which slurmboot cannot use; {}",
                     file.string(), field("type"), kPassToken);
  }
  const PrivateKey key = load_private_key(field("private_key"), "RSA");
  if (!key)
    throw InputError("{}: private_key is not an RSA key; download the key again", file.string());
  const std::time_t now = std::time(nullptr);
  const Json claims = {{"iss", field("client_email")},
                       {"scope", "https://www.googleapis.com/auth/cloud-platform"},
                       {"aud", "https://oauth2.googleapis.com/token"},
                       {"iat", now},
                       {"exp", now + 3600}};
  const std::string jwt =
      base64_url(R"({"alg":"RS256","typ":"JWT"})") + "." + base64_url(claims.dump());
  return fmt::format("grant_type={}&assertion={}.{}",
                     percent_encode("urn:ietf:params:oauth:grant-type:jwt-bearer"), jwt,
                     base64_url(sign_with(key, jwt)));
}

}  // namespace

fs::path gcloud_directory() {
  const std::string named = environment_value("CLOUDSDK_CONFIG");
  return named.empty() ? environment_value("HOME") + "/.config/gcloud" : named;
}

HttpReply Credentials::send(HttpRequest request) {
  if (const std::string bearer = token(); !bearer.empty()) {
    request.headers.push_back("Authorization: Bearer " + bearer);
  }
  HttpReply reply = http_.send(request);
  if (reply.status == 401) {
    const std::scoped_lock lock(mutex_);
    expiry_ = Clock::time_point::min();
  }
  return reply;
}

std::string Credentials::identity() {
  const std::scoped_lock lock(mutex_);
  return identity_.empty() ? "this VM's service account" : identity_;
}

void Credentials::set_identity(std::string name) {
  const std::scoped_lock lock(mutex_);
  identity_ = std::move(name);
}

std::string Credentials::token() {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() >= expiry_) {
    renew();
    // Stand-in tokens can be short words, which would be masked all over ordinary output.
    if (token_.size() > 8) log::hide(token_);
  }
  return token_;
}

void Credentials::renew() {
  token_ = trim(environment_value("CLOUDSDK_AUTH_ACCESS_TOKEN"));
  if (!token_.empty()) {
    identity_ = "the owner of CLOUDSDK_AUTH_ACCESS_TOKEN";
    expiry_ = Clock::time_point::max();
    return;
  }
  const auto metadata = metadata_endpoint();
  if (const auto file = kind_ == Kind::kNode && metadata ? std::nullopt : credentials_file()) {
    const Json account = Json::parse(read_file(*file, 1 << 20), nullptr, false);
    const std::string grant = grant_for(account, *file);
    identity_ = account.value("client_email", "the user in " + file->string());
    const HttpReply reply =
        http_.send({.method = "POST", .url = api_endpoint("oauth2") + "/token", .body = grant});
    reply.check("sign in as " + identity_);
    accept(reply.body);
  } else if (metadata) {
    accept(read_metadata(http_, *metadata, "instance/service-accounts/default/token",
                         "give this VM a service account that is enabled"));
  } else if (storage_is_emulated()) {
    identity_ = "an anonymous caller";
    expiry_ = Clock::time_point::max();
  } else {
    throw InputError("no Google credentials: run `gcloud auth application-default login`, or {}",
                     kPassToken);
  }
}

void Credentials::accept(const std::string& document) {
  const Json grant = Json::parse(document, nullptr, false);
  if (!grant.contains("access_token")) throw TransientError("the token service sent no token");
  token_ = grant["access_token"];
  expiry_ = Clock::now() + Seconds(grant.value("expires_in", 3600) - 60);
}

}  // namespace slurmboot
