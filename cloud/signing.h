#pragma once

#include "base/file.h"
#include "cloud/channel.h"
#include "cloud/private_key.h"

/// Ed25519 signatures of releases. Public keys are 64 hex digits.
namespace slurmboot {

class SigningKey {
 public:
  /// Throws InputError unless the file is an Ed25519 private key in PEM, without a passphrase.
  explicit SigningKey(const fs::path& file);

  const std::string& public_key() const { return public_key_; }
  void sign(Release& release) const;
  KeyChange hand_over_to(const SigningKey& successor) const;

 private:
  PrivateKey key_;
  std::string public_key_;
};

/// `key`, and after it each that was handed over to by the one before. The last is in force.
Strings succession_of(const std::string& key, const std::vector<KeyChange>& changes);

/// Throws Error, naming `place`, unless `key` signed the release.
void require_signature(const Release& release, const std::string& key, const std::string& place);

}  // namespace slurmboot
