#include "base/program.h"

#include <fcntl.h>
#include <malloc.h>
#include <nss.h>

#include <csignal>
#include <cstdio>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/log.h"

namespace slurmboot {

int run_program(const std::function<int()>& body) {
#ifdef SLURMBOOT_PORTABLE
  // A static glibc crashes when it loads the host's NSS modules.
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
  __nss_configure_lookup("group", "files");
#endif
  // Started with a standard stream closed, we would otherwise log into the next file we open.
  for (int stream = 0; stream <= 2; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) < 0) return kExitFailed;
  }
  // One arena: chunk buffers that one thread frees are reused by the next, which bounds memory.
  ::mallopt(M_ARENA_MAX, 1);
  // Reused, too, rather than handed back to the kernel and faulted in again for every chunk.
  ::mallopt(M_MMAP_THRESHOLD, 6 << 20);
  ::mallopt(M_TRIM_THRESHOLD, 32 << 20);
  // A console that goes away must not end a run halfway.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  hold_interrupts();
  try {
    return body();
  } catch (const InputError& error) {
    log::error("{}", error.what());
    return kExitBadInput;
  } catch (const std::exception& error) {
    log::error("{}", error.what());
    return kExitFailed;
  }
}

void print(std::string_view text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (!written && errno != EPIPE) throw_errno("write to", "standard output");
}

}  // namespace slurmboot
