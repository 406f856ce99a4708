#include "cloud/http_client.h"

#include <curl/curl.h>
#include <openssl/crypto.h>
#include <openssl/ssl.h>

#include <mutex>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/json.h"
#include "base/log.h"

namespace slurmboot {
namespace {

using Handle = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

struct Transfer {
  HttpReply reply;
  size_t max_reply;
  Seconds stall_limit;
  bool outlasts_interrupt;
  curl_off_t moved = 0;
  Clock::time_point last_movement = Clock::now();
};

size_t on_body(char* data, size_t /*one*/, size_t size, Transfer* transfer) {
  if (transfer->reply.body.size() + size > transfer->max_reply) return 0;
  transfer->reply.body.append(data, size);
  return size;
}

size_t on_header(char* data, size_t /*one*/, size_t size, Transfer* transfer) {
  const std::string_view line(data, size);
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos) return size;
  const std::string name = lower_case(line.substr(0, colon));
  const std::string& value = transfer->reply.headers[name] = trim(line.substr(colon + 1));
  if (name == "content-length") {
    transfer->reply.body.reserve(
        std::min(parse_number<size_t>(value).value_or(0), transfer->max_reply));
  }
  return size;
}

/// libcurl's own speed limit averages over time, and notices a stall after a fast start too late.
int on_progress(Transfer* transfer, curl_off_t /*to_get*/, curl_off_t got, curl_off_t /*to_send*/,
                curl_off_t sent) {
  if (std::exchange(transfer->moved, got + sent) != got + sent) {
    transfer->last_movement = Clock::now();
  }
  return (!transfer->outlasts_interrupt && interrupted()) ||
                 Clock::now() - transfer->last_movement > transfer->stall_limit
             ? 1
             : 0;
}

/// Null if they cannot be read.
X509_STORE* load_authorities() {
  const char* debian = "/etc/ssl/certs/ca-certificates.crt";
  const char* red_hat = "/etc/pki/tls/certs/ca-bundle.crt";
  std::string file = environment_value("SSL_CERT_FILE");
  if (file.empty()) file = ::access(debian, R_OK) == 0 ? debian : red_hat;
  X509_STORE* store = X509_STORE_new();
  return X509_STORE_load_file(store, file.c_str()) == 1 ? store : nullptr;
}

/// libcurl would parse them all anew for each connection, which takes longer than a small boot.
CURLcode use_authorities(CURL* /*handle*/, void* context, void* /*nothing*/) {
  static X509_STORE* const store = load_authorities();
  if (store == nullptr) return CURLE_SSL_CACERT_BADFILE;
  SSL_CTX_set1_cert_store(static_cast<SSL_CTX*>(context), store);
  return CURLE_OK;
}

bool is_permanent(CURLcode code) {
  return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE ||
         code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL;
}

}  // namespace

bool HttpReply::is_transient() const {
  return !failure.empty() || status == 408 || status == 429 || status >= 500;
}

std::string HttpReply::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

std::string HttpReply::describe() const {
  if (!failure.empty()) return failure;
  const std::string message = first_text({"/error/message", "/error_description"});
  return fmt::format("HTTP {}{}", status, message.empty() ? "" : " (" + message + ")");
}

std::string HttpReply::first_text(const Strings& pointers) const {
  const Json document = Json::parse(body, nullptr, false);
  for (const std::string& place : pointers) {
    const Json::json_pointer pointer(place);
    if (document.contains(pointer) && document[pointer].is_string()) return document[pointer];
  }
  return "";
}

void HttpReply::check(std::string_view action) const {
  if (ok()) return;
  if (is_transient()) throw TransientError("cannot {}: {}", action, describe());
  throw Error("cannot {}: {}", action, describe());
}

struct HttpClient::Pool {
  std::mutex mutex;
  std::vector<Handle> idle;

  Handle take() {
    const std::scoped_lock lock(mutex);
    if (idle.empty()) return {curl_easy_init(), curl_easy_cleanup};
    Handle handle = std::move(idle.back());
    idle.pop_back();
    curl_easy_reset(handle.get());
    return handle;
  }

  void give_back(Handle handle) {
    const std::scoped_lock lock(mutex);
    idle.push_back(std::move(handle));
  }
};

HttpClient::HttpClient() : pool_(std::make_unique<Pool>()) {
  // The host's openssl.cnf may demand a provider module, which a static program cannot load.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, nullptr);
  curl_global_init(CURL_GLOBAL_DEFAULT);
}

HttpClient::~HttpClient() = default;

HttpReply HttpClient::send(const HttpRequest& request) {
  Handle handle = pool_->take();
  CURL* curl = handle.get();
  Transfer transfer{.max_reply = request.max_reply,
                    .stall_limit = request.stall_limit,
                    .outlasts_interrupt = request.outlasts_interrupt};
  std::array<char, CURL_ERROR_SIZE> detail{};

  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, "Expect:"), curl_slist_free_all);
  for (const std::string& header : request.headers) {
    curl_slist_append(headers.get(), header.c_str());
  }

  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "slurmboot");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 256L << 10);
  curl_easy_setopt(curl, CURLOPT_CAINFO, nullptr);
  curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
  curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, use_authorities);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, detail.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  if (request.bypass_proxy) curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  if (request.method != "GET") {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE,
                     static_cast<curl_off_t>(request.body.size()));
  }

  const CURLcode code = curl_easy_perform(curl);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer.reply.status);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
  pool_->give_back(std::move(handle));

  if (!request.outlasts_interrupt && interrupted()) throw Interrupted();
  const std::string address = request.url.substr(0, request.url.find('?'));
  if (code == CURLE_WRITE_ERROR) {
    throw Error("the reply from {} is larger than {}", address, format_size(request.max_reply));
  }
  if (code == CURLE_ABORTED_BY_CALLBACK) {
    transfer.reply.failure = fmt::format("no answer for {} s", request.stall_limit.count());
  } else if (code != CURLE_OK) {
    transfer.reply.failure = log::redact(detail[0] != 0 ? detail.data() : curl_easy_strerror(code));
  }
  if (is_permanent(code)) throw Error("cannot reach {}: {}", address, transfer.reply.failure);
  return std::move(transfer.reply);
}

}  // namespace slurmboot
