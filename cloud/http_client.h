#pragma once

#include <map>
#include <memory>

#include "base/clock.h"
#include "base/text.h"

namespace slurmboot {

struct HttpRequest {
  std::string method = "GET";
  std::string url;
  /// "Name: value".
  Strings headers;
  std::string_view body;
  /// A longer reply is an Error.
  size_t max_reply = 32 << 20;
  /// How long a connection may take to open, or stay silent.
  Seconds stall_limit{10};
  bool bypass_proxy = false;
  /// For a program's last words.
  bool outlasts_interrupt = false;
};

struct HttpReply {
  /// Zero if no reply came.
  long status = 0;
  /// Names in lower case.
  std::map<std::string, std::string> headers;
  std::string body;
  /// Why the exchange broke off, if it did. `body` then holds what arrived before.
  std::string failure;

  bool ok() const { return failure.empty() && status / 100 == 2; }
  /// Whether the same request may get a better answer later.
  bool is_transient() const;
  std::string header(const std::string& name) const;
  /// Of a JSON body: the first text at one of these JSON pointers; empty if there is none.
  std::string first_text(const Strings& pointers) const;
  /// The failure, or the status with the message of Google's error document.
  std::string describe() const;
  /// Unless `ok`, throws a TransientError or an Error: "cannot ACTION: cause".
  void check(std::string_view action) const;
};

/// Sends requests over connections that it keeps open. Safe to use from several threads.
class HttpClient {
 public:
  HttpClient();
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  /// One attempt. Throws only for faults that no retry can cure, such as a bad certificate.
  HttpReply send(const HttpRequest& request);

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace slurmboot
