#pragma once

#include <mutex>

#include "base/file.h"
#include "cloud/http_client.h"

namespace slurmboot {

/// Where gcloud keeps its settings.
fs::path gcloud_directory();

/// Access tokens, fetched when first needed and renewed before they expire. Thread-safe.
class Credentials {
 public:
  /// CLOUDSDK_AUTH_ACCESS_TOKEN comes first for both.
  enum class Kind {
    /// Application Default Credentials: a credentials file, else the metadata server.
    kAdmin,
    /// The VM's service account, whoever has logged in to gcloud there. Off the cloud, as kAdmin.
    kNode,
  };

  Credentials(HttpClient& http, Kind kind) : http_(http), kind_(kind) {}

  /// Sends the request with a token. A token that is refused is dropped, for the next attempt.
  HttpReply send(HttpRequest request);

  /// Who the tokens stand for, for messages.
  std::string identity();
  void set_identity(std::string name);

 private:
  std::string token();
  void renew();
  void accept(const std::string& document);

  HttpClient& http_;
  Kind kind_;
  std::mutex mutex_;
  std::string token_;
  Clock::time_point expiry_ = Clock::time_point::min();
  std::string identity_;
};

}  // namespace slurmboot
