#include "cloud/object_store.h"

#include <algorithm>

#include "cloud/endpoints.h"

namespace slurmboot {

ObjectName ObjectName::parse(std::string_view url) {
  if (!matches(url, "gs://[a-z0-9][a-z0-9._-]*(/[^[:cntrl:]]*)?") || url.size() > 800) {
    throw InputError("{} is not a Cloud Storage address; write gs://BUCKET/PREFIX", url);
  }
  Strings parts = split(url.substr(5), "/");
  const std::string bucket = parts.front();
  parts.erase(parts.begin());
  return {bucket, join(parts, "/")};
}

std::string ObjectName::url() const { return "gs://" + bucket + (name.empty() ? "" : "/" + name); }

ObjectName ObjectName::operator/(const std::string& child) const {
  return {bucket, name.empty() ? child : name + "/" + child};
}

std::string ObjectName::api_path() const {
  return fmt::format("/storage/v1/b/{}/o/{}", bucket, percent_encode(name));
}

std::string ObjectStore::url_of(const ObjectName& object) {
  return storage_endpoint() + object.api_path();
}

RetryPolicy ObjectStore::policy() const {
  return {.deadline = Clock::now() + options_.patience, .notify = options_.notify};
}

Seconds ObjectStore::stall_limit() const {
  return std::clamp(options_.patience / 3, Seconds(1), Seconds(10));
}

void ObjectStore::check_access(const HttpReply& reply, const std::string& action,
                               Clock::time_point start) {
  if (reply.status != 401 && reply.status != 403) return;
  const std::string message = fmt::format("cannot {}: {}; {} needs {} on the bucket", action,
                                          reply.describe(), credentials_.identity(), options_.role);
  // A 401 always gets a second look: the token may just have expired.
  const Seconds grace = std::max(options_.refusal_grace, Seconds(reply.status == 401 ? 1 : 0));
  if (Clock::now() - start < grace) throw TransientError("{}", message);
  throw Error("{}", message);
}

HttpReply ObjectStore::attempt(const HttpRequest& request, const std::string& action,
                               Clock::time_point start) {
  HttpReply reply = credentials_.send(request);
  check_access(reply, action, start);
  if (reply.is_transient()) reply.check(action);
  return reply;
}

HttpReply ObjectStore::call(const HttpRequest& request, const std::string& action) {
  HttpReply reply;
  const auto start = Clock::now();
  retry(policy(), [&] { reply = attempt(request, action, start); });
  return reply;
}

std::optional<ObjectPart> ObjectStore::try_read(const ObjectName& object, uint64_t offset,
                                                uint64_t length, ObjectPart& part,
                                                Clock::time_point start) {
  const std::string action = "read " + object.url();
  const uint64_t from = offset + part.bytes.size();
  const std::string pin = part.generation.empty() ? "" : "&generation=" + part.generation;
  HttpReply reply =
      credentials_.send({.url = url_of(object) + "?alt=media" + pin,
                         .headers = {fmt::format("Range: bytes={}-{}", from, offset + length - 1)},
                         .max_reply = length + (64 << 10),
                         .stall_limit = stall_limit()});
  check_access(reply, action, start);
  if (reply.status == 416) return std::move(part);
  if (reply.status == 404 && pin.empty()) return std::nullopt;
  if (reply.status == 404) {
    part = {};
    throw TransientError("{} was replaced while it was being read", object.url());
  }
  if (reply.status == 206) {
    const std::string range = reply.header("content-range");  // bytes FIRST-LAST/SIZE
    part.size = parse_number<uint64_t>(range.substr(range.find('/') + 1)).value_or(0);
    part.generation = reply.header("x-goog-generation");
    part.bytes = part.bytes.empty() ? std::move(reply.body) : part.bytes + reply.body;
  }
  reply.check(action);
  if (reply.status == 200) {
    // The range was ignored, as it is for an object that is stored gzip-encoded.
    part = {reply.body.substr(std::min<uint64_t>(offset, reply.body.size()), length),
            reply.body.size(), reply.header("x-goog-generation")};
  }
  return std::move(part);
}

std::optional<ObjectPart> ObjectStore::read(const ObjectName& object, uint64_t offset,
                                            uint64_t length) {
  const auto start = Clock::now();
  ObjectPart part;
  std::optional<ObjectPart> result;
  retry(policy(), [&] { result = try_read(object, offset, length, part, start); });
  return result;
}

ObjectPart ObjectStore::await(const ObjectName& object, uint64_t offset, uint64_t length) {
  const auto start = Clock::now();
  ObjectPart part;
  std::optional<ObjectPart> result;
  retry(policy(), [&] {
    result = try_read(object, offset, length, part, start);
    if (!result && !options_.waits_for_objects) throw InputError("{} does not exist", object.url());
    if (!result) {
      throw TransientError("waiting for {}, which does not exist; `bundle --upload` creates it",
                           object.url());
    }
  });
  return std::move(*result);
}

}  // namespace slurmboot
