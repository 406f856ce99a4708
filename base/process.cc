#include "base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>

// Boost leaves vfork off; it spares copying the page tables for every command.
#define BOOST_POSIX_HAS_VFORK 1
#include <algorithm>
#include <boost/process/args.hpp>
#include <boost/process/child.hpp>
#include <boost/process/error.hpp>
#include <boost/process/exe.hpp>
#include <boost/process/extend.hpp>
#include <boost/process/posix.hpp>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "base/interrupt.h"

namespace slurmboot {
namespace {

namespace bp = boost::process;

constexpr size_t kKeptOutput = 4 << 20;
constexpr Seconds kGrace{3};

std::pair<UniqueFd, UniqueFd> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("create", "a pipe");
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

UniqueFd input_file(std::string_view input) {
  if (input.empty()) return open_file("/dev/null", O_RDONLY);
  UniqueFd fd(::memfd_create("input", MFD_CLOEXEC));
  write_at(fd, 0, input, "a command's input");
  return fd;
}

Strings environment_of(const Command& command) {
  Strings entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::string_view(*entry).find('='));
    if (!command.environment.contains(name) && name != kOwnPid) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : command.environment) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

std::vector<char*> pointers_to(Strings& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

enum class Tie { kOurs, kFree };

/// Boost.Process only launches. Its waiting is not safe from several threads, and it ignores a
/// missing directory.
pid_t launch(const Command& command, const UniqueFd& input, const UniqueFd& output, Tie tie) {
  const std::string& name = command.argv.at(0);
  const auto path = command.environment.find("PATH");
  const auto program =
      path == command.environment.end() ? find_program(name) : find_program(name, path->second);
  if (!program) throw Error("cannot run {}: no such program", name);

  const UniqueFd directory =
      command.directory.empty() ? UniqueFd() : open_file(command.directory, O_PATH | O_DIRECTORY);
  Strings words = command.argv;
  Strings variables = environment_of(command);
  std::string& own_pid = variables.emplace_back(std::string(kOwnPid) + "=" + std::string(12, '\0'));
  const std::vector<char*> argv = pointers_to(words);
  std::vector<char*> envp = pointers_to(variables);

  const auto in_child = [&](auto& executor) {
    if (tie == Tie::kOurs) std::to_chars(&own_pid[kOwnPid.size() + 1], &own_pid.back(), ::getpid());
    executor.cmd_line = argv.data();
    executor.env = envp.data();
    sigset_t none;
    sigemptyset(&none);
    ::signal(SIGPIPE, SIG_DFL);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    if (::setsid() < 0 || ::dup2(input.get(), 0) < 0 || ::dup2(output.get(), 1) < 0 ||
        ::dup2(output.get(), 2) < 0 || (directory && ::fchdir(directory.get()) != 0)) {
      ::_exit(126);
    }
  };
  std::error_code error;
  bp::child child(bp::exe = program->string(), bp::extend::on_exec_setup = in_child,
                  bp::posix::use_vfork, error);
  if (error) throw Error("cannot run {}: {}", name, error.message());
  child.detach();
  return child.id();
}

/// Owns a process group: the destructor ends it unless its leader has exited by itself.
class Child {
 public:
  explicit Child(pid_t pid) : pid_(pid) {
    // pidfd_open is missing from the oldest kernels we run on, so a thread turns the exit into a
    // hang-up that poll can see. It leaves the zombie, which keeps the group's number ours.
    auto [exited, running] = make_pipe();
    exited_ = std::move(exited);
    std::thread([pid, open_while_running = std::move(running)] {
      siginfo_t info;
      ::waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WNOWAIT);
    }).detach();
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { end_group(); }

  int exit_fd() const { return exited_.get(); }

  int reap() {
    int status = 0;
    ::waitpid(std::exchange(pid_, 0), &status, 0);
    return status;
  }

  void end_group() {
    if (pid_ == 0) return;
    for (const int number : {SIGTERM, SIGKILL}) {
      ::kill(-pid_, number);
      pollfd watch{exited_.get(), POLLIN, 0};
      ::poll(&watch, 1, Milliseconds(kGrace).count());
    }
    // A process stuck in the kernel may outlive even that; do not hang with it.
    ::waitpid(std::exchange(pid_, 0), nullptr, WNOHANG);
  }

 private:
  pid_t pid_;
  UniqueFd exited_;
};

/// Passes on what the pipe holds now, and no more: a daemon may write for ever.
void forward_available(const UniqueFd& pipe, const std::function<void(std::string_view)>& sink) {
  int available = 0;
  ::ioctl(pipe.get(), FIONREAD, &available);
  std::string bytes(static_cast<size_t>(available), '\0');
  if (available > 0 && ::read(pipe.get(), bytes.data(), bytes.size()) == available) sink(bytes);
}

/// If something still holds the pipe, gives it a reader that outlives us, so it gets no SIGPIPE.
void leave_reader_if_held(const UniqueFd& pipe) {
  pollfd watch{pipe.get(), POLLIN, 0};
  ::poll(&watch, 1, 0);
  if ((watch.revents & POLLHUP) != 0) return;
  launch({.argv = {"/bin/cat"}, .directory = "/"}, pipe, open_file("/dev/null", O_WRONLY),
         Tie::kFree);
}

}  // namespace

std::string ExitStatus::describe() const {
  std::string text = kind == Kind::kExited ? fmt::format("exited with status {}", code)
                     : kind == Kind::kSignalled
                         ? fmt::format("was killed by signal {} ({})", code, strsignal(code))
                         : fmt::format("timed out after {} s", code);
  Strings lines = split(output.substr(output.size() - std::min<size_t>(output.size(), 1000)), "\n");
  if (lines.size() > 4) lines.erase(lines.begin(), lines.end() - 4);
  return lines.empty() ? text : text + ": " + join(lines, "; ");
}

std::optional<ExitStatus> ending_of(const std::exception& error) {
  const auto* failed = dynamic_cast<const CommandFailed*>(&error);
  return failed != nullptr ? std::optional(failed->status) : std::nullopt;
}

ExitStatus run(const Command& command) {
  ExitStatus status;
  const auto keep = [&](std::string_view bytes) {
    status.output += bytes;
    if (status.output.size() > 2 * kKeptOutput) status.output.erase(0, kKeptOutput);
  };
  const std::function<void(std::string_view)> sink = command.on_output ? command.on_output : keep;
  const auto deadline = deadline_after(command.timeout);
  const UniqueFd signals = interrupt_fd();

  auto [reader, writer] = make_pipe();
  const pid_t pid =
      launch(command, input_file(command.input), std::exchange(writer, {}), Tie::kOurs);
  Child child(pid);

  std::array<pollfd, 3> watch{
      {{reader.get(), POLLIN, 0}, {child.exit_fd(), POLLIN, 0}, {signals.get(), POLLIN, 0}}};
  auto& [output, exited, stop] = watch;
  while (exited.revents == 0) {
    ::poll(watch.data(), watch.size(), poll_timeout(deadline));
    if ((output.revents & POLLIN) != 0) forward_available(reader, sink);
    if (output.revents == POLLHUP) output.fd = -1;
    if (exited.revents != 0) break;
    if (stop.revents != 0) throw Interrupted();
    if (Clock::now() >= deadline) {
      child.end_group();
      forward_available(reader, sink);
      status.kind = ExitStatus::Kind::kTimedOut;
      status.code = static_cast<int>(std::chrono::ceil<Seconds>(command.timeout).count());
      return status;
    }
  }
  forward_available(reader, sink);
  const int raw = child.reap();
  leave_reader_if_held(reader);
  status.kind = WIFEXITED(raw) ? ExitStatus::Kind::kExited : ExitStatus::Kind::kSignalled;
  status.code = WIFEXITED(raw) ? WEXITSTATUS(raw) : WTERMSIG(raw);
  return status;
}

std::string run_checked(const Command& command) {
  ExitStatus status = run(command);
  if (!status.ok()) throw Error("`{}` {}", join(command.argv, " "), status.describe());
  return std::move(status.output);
}

std::optional<fs::path> find_program(const std::string& name, std::string_view path) {
  const bool is_path = name.contains('/');
  for (const std::string& directory : is_path ? Strings{""} : split(path, ":")) {
    fs::path candidate = fs::path(directory) / name;
    if (::access(candidate.c_str(), X_OK) == 0 && !fs::is_directory(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace slurmboot
