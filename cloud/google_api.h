#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/retry.h"
#include "cloud/credentials.h"

namespace slurmboot {

/// Reads resources from Google's JSON APIs, with retries. Thread-safe.
class GoogleApi {
 public:
  GoogleApi(Credentials& credentials, Seconds patience, Notify notify)
      : credentials_(credentials), patience_(patience), notify_(std::move(notify)) {}

  /// `role` is what to grant if access is refused. Throws TransientError for an outage.
  nlohmann::json get(const std::string& service, const std::string& path, const std::string& role);

 private:
  Credentials& credentials_;
  Seconds patience_;
  Notify notify_;
};

}  // namespace slurmboot
