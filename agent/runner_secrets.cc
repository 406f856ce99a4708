#include "agent/runner_secrets.h"

#include "base/log.h"
#include "cloud/secrets.h"
#include "runners/directory.h"

namespace slurmboot {
namespace {

/// Output is masked line by line, and a script may well print only one of them.
void hide(const std::string& secret) {
  log::hide(trim(secret));
  for (const std::string& line : split(secret, "\r\n")) {
    if (trim(line).size() >= 4) log::hide(trim(line));
  }
}

void write_secret(const fs::path& path, const std::string& secret) {
  DirectoryWalker walker;
  const int directory = walker.make(path.parent_path());
  refuse_squatted(path.parent_path());
  // Through the open directory, which a user cannot swap for another meanwhile.
  replace_file(fs::path(fmt::format("/proc/self/fd/{}", directory)) / path.filename(), secret,
               {0600, 0, 0});
}

}  // namespace

Environment provide_secrets(const Context& context, const Runner& runner, const Notify& notify) {
  Environment variables;
  for (const SecretUse& use : runner.secrets) {
    GoogleApi api(context.credentials, context.options.fetch_timeout, notify);
    const std::string secret = read_secret(api, context.node.instance.project, use.secret);
    hide(secret);
    if (!use.file.empty()) write_secret(use.file, secret);
    if (use.variable.empty()) continue;
    if (secret.contains('\0'))
      throw Error("the secret {} holds a NUL, which no variable can; use file instead", use.secret);
    variables[use.variable] = secret;
  }
  return variables;
}

}  // namespace slurmboot
