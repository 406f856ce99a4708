#include "cloud/google_api.h"

#include "base/json.h"
#include "cloud/endpoints.h"

namespace slurmboot {
namespace {

/// Compute Engine answers 403 to a caller that is too fast; Cloud TPU answers 429 to one that has
/// used up its quota of TPUs, which waiting does not cure.
bool may_pass(const HttpReply& reply) {
  const auto says = [&](const char* text) { return reply.body.contains(text); };
  if (reply.status == 429 && says("RESOURCE_EXHAUSTED") && says("TPU") && !says("per minute"))
    return false;
  return reply.is_transient() || reply.status == 401 ||
         (reply.status == 403 && says("ateLimitExceeded"));
}

std::string code_in(const HttpReply& reply) {
  const std::string code = reply.first_text({"/error/errors/0/reason", "/error/status"});
  return code.empty() ? fmt::format("HTTP {}", reply.status) : code;
}

}  // namespace

Json GoogleApi::call(const ApiCall& call) {
  const std::string action = fmt::format("{} {}", call.method == "GET" ? "read" : call.method,
                                         call.path.substr(0, call.path.find('?')));
  Json resource;
  retry({.deadline = Clock::now() + patience_, .notify = notify_}, [&] {
    const HttpReply reply = credentials_.send(
        {.method = call.method,
         .url = api_endpoint(call.service) + call.path,
         .headers = call.method == "GET" ? Strings{} : Strings{"Content-Type: application/json"},
         .body = call.body,
         .stall_limit = call.stall_limit});
    if (!reply.ok()) {
      std::string message = fmt::format("cannot {}: {}", action, reply.describe());
      if (may_pass(reply)) throw TransientError("{}", message);
      if (reply.status == 403 && code_in(reply) != "quotaExceeded") {
        message += fmt::format("; {} needs {}", credentials_.identity(), call.role);
      }
      throw ApiError(reply.status, code_in(reply), message);
    }
    // A parse error would quote the reply, which may be a secret.
    resource = Json::parse(reply.body, nullptr, false);
    if (!resource.is_object()) throw TransientError("cannot {}: the reply is not JSON", action);
  });
  return resource;
}

Json GoogleApi::call_unless(long status, const ApiCall& call) {
  try {
    return this->call(call);
  } catch (const ApiError& error) {
    if (error.status != status) throw;
    return nullptr;
  }
}

void GoogleApi::list(ApiCall call, const std::function<void(const Json&)>& visit) {
  for (const std::string first = call.path;;) {
    const Json page = this->call(call);
    visit(page);
    const std::string token = page.value("nextPageToken", "");
    if (token.empty()) return;
    call.path = first + "&pageToken=" + percent_encode(token);
  }
}

}  // namespace slurmboot
