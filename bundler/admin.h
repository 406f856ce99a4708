#pragma once

#include "base/json.h"
#include "base/program.h"
#include "bundler/channel_editor.h"
#include "bundler/options.h"
#include "cloud/google_api.h"

/// What `bundle`'s commands have in common.
namespace slurmboot {

/// Google's services as the admin. Nothing is contacted until it is used.
struct Admin {
  explicit Admin(const char* role)
      : store(credentials, {.role = role, .waits_for_objects = false}) {}

  HttpClient http;
  Credentials credentials{http, Credentials::Kind::kAdmin};
  ObjectStore store;
  GoogleApi api{credentials, Seconds(120), {}};
};

inline Keys keys_of(const BundleOptions& options) {
  Keys keys;
  if (!options.signing_key.empty()) keys.signer.emplace(options.signing_key);
  if (!options.earlier_key.empty()) keys.predecessor.emplace(options.earlier_key);
  return keys;
}

inline void report(const BundleOptions& options, const Json& json, const std::string& text) {
  print(options.json ? to_text(json, 2) + "\n" : text);
}

}  // namespace slurmboot
