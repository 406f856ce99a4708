#include "cloud/private_key.h"

#include <openssl/pem.h>

#include "base/error.h"

namespace slurmboot {

PrivateKey load_private_key(const std::string& pem, const char* type) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  std::string no_passphrase;
  const PrivateKey key(PEM_read_bio_PrivateKey(text.get(), nullptr, nullptr, no_passphrase.data()),
                       EVP_PKEY_free);
  return key && EVP_PKEY_is_a(key.get(), type) == 1 ? key : nullptr;
}

std::string sign_with(const PrivateKey& key, std::string_view message) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  const EVP_MD* digest = EVP_PKEY_is_a(key.get(), "RSA") == 1 ? EVP_sha256() : nullptr;
  std::string signature(static_cast<size_t>(EVP_PKEY_get_size(key.get())), '\0');
  size_t size = signature.size();
  if (EVP_DigestSignInit(context.get(), nullptr, digest, nullptr, key.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(message.data()), message.size()) != 1) {
    throw Error("OpenSSL cannot sign with this key");
  }
  return signature.substr(0, size);
}

}  // namespace slurmboot
