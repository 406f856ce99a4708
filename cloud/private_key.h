#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_pkey_st;

namespace slurmboot {

using PrivateKey = std::shared_ptr<evp_pkey_st>;

/// Null unless the text is a key in PEM, of this OpenSSL type and without a passphrase.
PrivateKey load_private_key(const std::string& pem, const char* type);

/// Ed25519, or for an RSA key RS256.
std::string sign_with(const PrivateKey& key, std::string_view message);

}  // namespace slurmboot
