#pragma once

#include <nlohmann/json_fwd.hpp>

#include "base/error.h"
#include "base/retry.h"
#include "cloud/credentials.h"

namespace slurmboot {

/// A refusal by one of Google's services, or the failure of an operation that it had accepted.
class ApiError : public Error {
 public:
  ApiError(long http_status, std::string error_code, const std::string& message)
      : Error("{}", message), status(http_status), code(std::move(error_code)) {}

  /// Zero for an operation.
  long status;
  /// Google's own word for it, such as quotaExceeded.
  std::string code;
};

struct ApiCall {
  std::string service;
  /// With its query.
  std::string path;
  /// What to grant if access is refused.
  std::string role;
  std::string method = "GET";
  /// JSON.
  std::string body;
  Seconds stall_limit{10};
};

/// Calls Google's JSON APIs, with retries. Thread-safe. Every call throws TransientError for an
/// outage and ApiError for a refusal.
class GoogleApi {
 public:
  GoogleApi(Credentials& credentials, Seconds patience, Notify notify)
      : credentials_(credentials), patience_(patience), notify_(std::move(notify)) {}

  nlohmann::json call(const ApiCall& call);

  /// As `call`, but null if the reply has this status: 404 for "may be absent", 409 for "may
  /// exist".
  nlohmann::json call_unless(long status, const ApiCall& call);

  /// Visits each page of a list. `call.path` must have a query.
  void list(ApiCall call, const std::function<void(const nlohmann::json&)>& visit);

 private:
  Credentials& credentials_;
  Seconds patience_;
  Notify notify_;
};

}  // namespace slurmboot
