#include "base/listener.h"

#include <netdb.h>
#include <sys/socket.h>

#include <memory>

#include "base/error.h"
#include "base/unique_fd.h"

namespace slurmboot {

void require_listener(const std::string& host, const std::string& port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &found); code != 0) {
    throw TransientError("cannot find {}: {}", host, gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    const UniqueFd socket(::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const timeval limit{2, 0};
    ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
    if (::connect(socket.get(), address->ai_addr, address->ai_addrlen) == 0) return;
  }
  throw TransientError("nothing answers on {}:{}", host, port);
}

}  // namespace slurmboot
