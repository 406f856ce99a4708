#pragma once

#include <map>
#include <optional>

#include "cloud/http_client.h"

namespace slurmboot {

/// What the metadata server says of this VM.
struct Instance {
  std::string id;
  std::string name;
  std::string project;
  std::string zone;
  std::string service_account;
  /// Of the first network interface; empty where not told.
  std::string address;
  std::string subnet_mask;
  std::map<std::string, std::string> attributes;
  /// Of every network interface.
  Strings addresses;
  bool is_preempted = false;

  /// Empty when absent.
  std::string attribute(const std::string& key) const;
  /// A value in the attribute tpu-env; empty when absent.
  std::string tpu_setting(const std::string& key) const;
};

/// The value at `path` below /computeMetadata/v1/. One attempt; throws TransientError or Error.
/// `remedy` is for a value that is absent or withheld.
std::string read_metadata(HttpClient& http, const std::string& endpoint, const std::string& path,
                          const std::string& remedy = "");

/// Everything about the instance in one request, retried for up to `patience`.
Instance read_instance(HttpClient& http, const std::string& endpoint, Seconds patience);

}  // namespace slurmboot
