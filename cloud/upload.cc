#include "cloud/upload.h"

#include <fcntl.h>
#include <openssl/evp.h>

#include <future>

#include "base/bytes.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "cloud/endpoints.h"

namespace slurmboot {
namespace {

/// The service takes multiples of 256 KiB.
constexpr size_t kPiece = 16 << 20;
constexpr Seconds kStallLimit{60};

/// As the service reports it. It guards against accidents only; nodes check SHA-256.
std::string md5_of(const UniqueFd& fd, const fs::path& file) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  EVP_DigestInit(context.get(), EVP_md5());
  for (uint64_t at = 0; at < size_of(fd); at += 1 << 20) {
    if (interrupted()) throw Interrupted();
    const std::string block = read_at(fd, at, 1 << 20, file);
    EVP_DigestUpdate(context.get(), block.data(), block.size());
  }
  std::string digest(16, '\0');
  EVP_DigestFinal(context.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return to_base64(digest);
}

std::string upload_url(const ObjectName& object, const char* type, const std::string& generation) {
  return fmt::format("{}/upload/storage/v1/b/{}/o?uploadType={}&name={}&ifGenerationMatch={}",
                     storage_endpoint(), object.bucket, type, percent_encode(object.name),
                     generation);
}

HttpReply post(ObjectStore& store, const ObjectName& object, const char* type,
               std::string_view content, const std::string& generation) {
  HttpReply reply = store.call(
      {.method = "POST",
       .url = upload_url(object, type, generation),
       .headers = {content.empty() ? "Content-Type:" : "Content-Type: application/octet-stream"},
       .body = content,
       .stall_limit = kStallLimit},
      "write " + object.url());
  if (reply.status == 404) {
    throw InputError("there is no bucket {0}; create it: gcloud storage buckets create gs://{0}",
                     object.bucket);
  }
  return reply;
}

HttpReply send_in_pieces(ObjectStore& store, const ObjectName& object, const UniqueFd& fd,
                         const fs::path& file, const std::string& generation,
                         const Progress& progress) {
  HttpReply reply = post(store, object, "resumable", "", generation);
  if (!reply.ok()) return reply;
  const std::string session = reply.header("location");
  const std::string action = "write " + object.url();
  const uint64_t size = size_of(fd);
  uint64_t stored = 0;
  const auto put = [&](std::string_view piece, Clock::time_point start) {
    const std::string range =
        piece.empty() ? "*" : fmt::format("{}-{}", stored, stored + piece.size() - 1);
    reply = store.attempt({.method = "PUT",
                           .url = session,
                           .headers = {fmt::format("Content-Range: bytes {}/{}", range, size),
                                       "Content-Type: application/octet-stream"},
                           .body = piece,
                           .stall_limit = kStallLimit},
                          action, start);
    const std::string kept = reply.header("range");  // bytes=0-LAST, absent while there are none
    const auto last = parse_number<uint64_t>(kept.substr(kept.find('-') + 1));
    stored = last ? *last + 1 : 0;
  };
  do {
    const auto start = Clock::now();
    bool unsure = false;
    retry(store.policy(), [&] {
      // After a fault, only the service knows how much of the piece arrived.
      if (std::exchange(unsure, true)) {
        put("", start);
        if (reply.status != 308) return;
      }
      const uint64_t before = stored;
      put(read_at(fd, stored, kPiece, file), start);
      if (reply.status == 308 && stored <= before) {
        throw TransientError("cannot {}: the service kept none of a piece", action);
      }
    });
    if (reply.status == 308) progress(stored, size);
  } while (reply.status == 308);
  return reply;
}

/// The object's resource; empty if it does not exist.
Json describe(ObjectStore& store, const ObjectName& object) {
  const std::string action = "read " + object.url();
  const HttpReply reply = store.call({.url = ObjectStore::url_of(object)}, action);
  if (reply.status == 404) return Json::object();
  reply.check(action);
  return Json::parse(reply.body);
}

}  // namespace

bool upload_file(ObjectStore& store, const ObjectName& object, const fs::path& file,
                 const Progress& progress) {
  const UniqueFd fd = open_file(file, O_RDONLY);
  const uint64_t size = size_of(fd);
  const std::shared_future<std::string> md5 =
      std::async(std::launch::async, [&] { return md5_of(fd, file); });
  const auto is_ours = [&](const Json& resource) {
    return resource.contains("md5Hash") && resource["md5Hash"] == md5.get();
  };

  const Json existing = describe(store, object);
  if (is_ours(existing)) return false;
  const std::string generation = existing.value("generation", "0");
  progress(0, size);
  const HttpReply reply =
      size > kPiece ? send_in_pieces(store, object, fd, file, generation, progress)
                    : post(store, object, "media", read_at(fd, 0, size, file), generation);
  // 412: an attempt whose reply was lost, or someone else, got there first.
  if (reply.status != 412) reply.check("write " + object.url());
  if (!is_ours(reply.ok() ? Json::parse(reply.body) : describe(store, object))) {
    throw Error("{} does not hold the bytes that were sent; upload again", object.url());
  }
  progress(size, size);
  return true;
}

bool write_if_unchanged(ObjectStore& store, const ObjectName& object, std::string_view content,
                        const std::string& generation) {
  const HttpReply reply = post(store, object, "media", content, generation);
  if (reply.status != 412) {
    reply.check("write " + object.url());
    return true;
  }
  const auto now = store.read(object, 0, content.size() + 1);
  return now && now->bytes == content;
}

}  // namespace slurmboot
