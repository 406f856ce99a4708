#include "cloud/signing.h"

#include <openssl/evp.h>

#include <boost/algorithm/hex.hpp>

#include "base/bytes.h"
#include "base/error.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

using Context = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

unsigned char* bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

/// The first line keeps a signature of one kind from passing for the other.
std::string message_for(const Release& release) {
  std::string message = "slurmboot release 1\n" + percent_encode(release.bundle) + "\n";
  for (const auto& [architecture, agent] : release.agents) {
    message += fmt::format("{} {} {}\n", percent_encode(architecture), agent.sha256,
                           percent_encode(agent.build_id));
  }
  return message;
}

std::string message_for(const KeyChange& change) {
  return "slurmboot key change 1\n" + change.from + "\n" + change.to + "\n";
}

bool is_valid(const std::string& key, std::string message, const std::string& signature) {
  if (!is_sha256(key) || signature.size() != 128 || !is_sha256(signature.substr(0, 64)) ||
      !is_sha256(signature.substr(64)))
    return false;
  std::string raw_key = boost::algorithm::unhex(key);
  std::string raw_signature = boost::algorithm::unhex(signature);
  const std::shared_ptr<EVP_PKEY> loaded(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, bytes_of(raw_key), raw_key.size()),
      EVP_PKEY_free);
  const Context context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  return loaded &&
         EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, loaded.get()) == 1 &&
         EVP_DigestVerify(context.get(), bytes_of(raw_signature), raw_signature.size(),
                          bytes_of(message), message.size()) == 1;
}

}  // namespace

SigningKey::SigningKey(const fs::path& file) : public_key_(32, '\0') {
  key_ = load_private_key(fs::exists(file) ? read_file(file, 1 << 20) : "", "ED25519");
  size_t size = public_key_.size();
  if (!key_ || EVP_PKEY_get_raw_public_key(key_.get(), bytes_of(public_key_), &size) != 1) {
    throw InputError(
        "{} is not an Ed25519 private key without a passphrase; make one with `openssl genpkey "
        "-algorithm ed25519 -out key.pem`",
        file.string());
  }
  public_key_ = to_hex(public_key_);
}

void SigningKey::sign(Release& release) const {
  release.key = public_key_;
  release.signature = to_hex(sign_with(key_, message_for(release)));
}

KeyChange SigningKey::hand_over_to(const SigningKey& successor) const {
  KeyChange change{public_key_, successor.public_key_};
  change.signature = to_hex(sign_with(key_, message_for(change)));
  return change;
}

Strings succession_of(const std::string& key, const std::vector<KeyChange>& changes) {
  Strings keys{key};
  for (const KeyChange& change : changes) {
    if (change.from == keys.back() && is_sha256(change.to) &&
        is_valid(change.from, message_for(change), change.signature))
      keys.push_back(change.to);
  }
  return keys;
}

void require_signature(const Release& release, const std::string& key, const std::string& place) {
  if (is_valid(key, message_for(release), release.signature)) return;
  throw Error("{} is {}, and only what key {} signed may run; build it with `bundle --sign`", place,
              release.signature.empty() ? "not signed"
              : release.key == key      ? "not what was signed"
                                        : "signed by key " + short_digest(release.key),
              short_digest(key));
}

}  // namespace slurmboot
