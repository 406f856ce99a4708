#pragma once

#include "cloud/channel.h"

/// Which key must have signed what runs here. A key is pinned to a channel, and once a bundle from
/// there has run, to that bundle's name too, whatever its source.
namespace slurmboot {

class Trust {
 public:
  /// `offered` is the startup script's key, or empty. It replaces the pinned one, unless that
  /// succeeded it. With `may_store` false, nothing is remembered.
  Trust(std::string lineage, const std::string& offered, bool may_store);

  /// Also applies the key that is pinned to the bundle's name, or pins ours to it.
  void bind_to(const std::string& bundle_key);

  /// Empty if anything may run.
  std::string key() const { return keys_.empty() ? "" : keys_.back(); }

  /// Follows the channel's key changes, and then throws Error unless the key signed `release`.
  void check(const Channel& channel, const Release& release, const std::string& place);

 private:
  void store() const;

  std::string lineage_;
  bool may_store_;
  /// Oldest first; all but the last are retired.
  Strings keys_;
};

}  // namespace slurmboot
