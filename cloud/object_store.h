#pragma once

#include <optional>

#include "base/retry.h"
#include "cloud/credentials.h"

namespace slurmboot {

inline constexpr const char* kStorageViewer = "roles/storage.objectViewer";
inline constexpr const char* kStorageUser = "roles/storage.objectUser";

struct ObjectName {
  std::string bucket;
  /// May be empty: the top of the bucket.
  std::string name;

  /// From gs://BUCKET/NAME. Throws InputError.
  static ObjectName parse(std::string_view url);
  std::string url() const;
  /// Its place below the JSON API's endpoint.
  std::string api_path() const;
  ObjectName operator/(const std::string& child) const;
};

struct ObjectPart {
  std::string bytes;
  /// Of the whole object.
  uint64_t size = 0;
  std::string generation;
};

/// Cloud Storage's JSON API, with retries. Thread-safe.
class ObjectStore {
 public:
  struct Options {
    /// How long a call keeps trying without making progress.
    Seconds patience{60};
    /// How long a 401 or 403 is taken for a role that has not spread yet.
    Seconds refusal_grace{0};
    /// What to grant when access is refused.
    std::string role;
    Notify notify;
    /// Whether `await` takes a missing object for one that is still to be uploaded.
    bool waits_for_objects = true;
  };

  ObjectStore(Credentials& credentials, Options options)
      : credentials_(credentials), options_(std::move(options)) {}

  /// `length` bytes from `offset`, or fewer where the object ends; nothing if there is no such
  /// object. A cut download resumes, in the same generation.
  std::optional<ObjectPart> read(const ObjectName& object, uint64_t offset, uint64_t length);

  /// As `read`, for an object that must be there, or soon will be.
  ObjectPart await(const ObjectName& object, uint64_t offset, uint64_t length);

  /// Sends a request and returns any reply that is neither a passing fault nor a refusal.
  /// `action` completes "cannot ...".
  HttpReply call(const HttpRequest& request, const std::string& action);

  /// One attempt of `call`: throws TransientError where that would try again.
  HttpReply attempt(const HttpRequest& request, const std::string& action, Clock::time_point start);

  RetryPolicy policy() const;
  /// Not while a call is under way.
  void set_patience(Seconds patience) { options_.patience = patience; }

  static std::string url_of(const ObjectName& object);

 private:
  std::optional<ObjectPart> try_read(const ObjectName& object, uint64_t offset, uint64_t length,
                                     ObjectPart& part, Clock::time_point start);
  void check_access(const HttpReply& reply, const std::string& action, Clock::time_point start);
  Seconds stall_limit() const;

  Credentials& credentials_;
  Options options_;
};

}  // namespace slurmboot
