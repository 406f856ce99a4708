#include "cloud/event_writer.h"

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "base/bytes.h"
#include "base/log.h"
#include "cloud/endpoints.h"

namespace slurmboot {
namespace {

constexpr size_t kMostQueued = 5000;
constexpr size_t kMostSent = 500;

std::string log_name(const std::string& project) {
  return "projects/" + project + "/logs/slurmboot";
}

}  // namespace

struct EventWriter::Outbox {
  Credentials& credentials;
  Json envelope;
  /// With a number, it lets the service drop an entry that is sent twice.
  std::string id = to_hex(random_bytes(8));
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<Event> queue;
  size_t sent = 0;
  bool is_closing = false;
  bool has_ended = false;
  std::string failure;

  /// The reply's status; zero if there was none.
  long send(const std::vector<Event>& events, std::string& cause) {
    Json body = envelope;
    for (const Event& event : events) {
      body["entries"].push_back(
          {{"insertId", fmt::format("{}-{}", id, sent + body["entries"].size())},
           {"timestamp", format_time(event.time)},
           {"severity", event.is_failure ? "ERROR" : "INFO"},
           {"jsonPayload", event}});
    }
    try {
      const HttpReply reply =
          credentials.send({.method = "POST",
                            .url = api_endpoint("logging") + "/v2/entries:write",
                            .headers = {"Content-Type: application/json"},
                            .body = to_text(body),
                            .outlasts_interrupt = true});
      cause = reply.describe() + (reply.status == 403 ? "; " + credentials.identity() +
                                                            " needs roles/logging.logWriter"
                                                      : "");
      return reply.is_transient() || reply.status == 401 ? 0 : reply.status;
    } catch (const std::exception& error) {
      cause = error.what();
      return 0;
    }
  }

  void work() {
    std::unique_lock lock(mutex);
    // A short run makes one request, and a long one few: the quota is the whole project's.
    for (Milliseconds pause(250);; pause = std::min<Milliseconds>(2 * pause, Seconds(4))) {
      changed.wait(lock, [&] { return is_closing || !queue.empty(); });
      if (!failure.empty() && is_closing) changed.wait_for(lock, Milliseconds(100));
      changed.wait_for(lock, pause, [&] { return is_closing; });
      if (queue.empty() || has_ended) break;
      const std::vector batch(queue.data(), queue.data() + std::min(queue.size(), kMostSent));
      lock.unlock();
      std::string cause;
      const long status = send(batch, cause);
      lock.lock();
      failure = status == 200 ? "" : cause;
      if (status == 0) continue;
      if (status != 200) break;
      sent += batch.size();
      queue.erase(queue.begin(), queue.begin() + std::ssize(batch));
    }
    has_ended = true;
    changed.notify_all();
  }
};

EventWriter::EventWriter(Credentials& credentials, const std::string& project,
                         const std::string& zone, const std::string& instance_id) {
  // A token from a stand-in must not go to the real service.
  if (project.empty() ||
      (storage_is_emulated() && environment_value("SLURMBOOT_API_ENDPOINT").empty()))
    return;
  const Json resource{{"type", "gce_instance"},
                      {"labels", {{"instance_id", instance_id}, {"zone", zone}}}};
  outbox_.reset(new Outbox{
      credentials,
      {{"logName", log_name(project)}, {"resource", resource}, {"partialSuccess", true}}});
  std::thread([outbox = outbox_] { outbox->work(); }).detach();
}

void EventWriter::write(Event event) {
  if (!outbox_) return;
  if (event.time == 0) event.time = wall_time();
  event.error = log::redact(event.error).substr(0, 4000);
  event.output = log::redact(event.output);
  const std::scoped_lock lock(outbox_->mutex);
  if (outbox_->is_closing ||
      (outbox_->queue.size() >= kMostQueued && event.kind == "step" && !event.is_failure))
    return;
  outbox_->queue.push_back(std::move(event));
  if (outbox_->queue.size() == 1) outbox_->changed.notify_all();
}

void EventWriter::close() {
  if (!outbox_) return;
  std::unique_lock lock(outbox_->mutex);
  if (std::exchange(outbox_->is_closing, true)) return;
  outbox_->changed.notify_all();
  outbox_->changed.wait_for(lock, Milliseconds(900), [&] { return outbox_->has_ended; });
  outbox_->has_ended = true;
  if (outbox_->queue.empty()) return;
  log::warn("Cloud Logging did not get this run's events: {}",
            outbox_->failure.empty() ? "no answer in time" : outbox_->failure);
}

}  // namespace slurmboot
