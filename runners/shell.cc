#include "runners/shell.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/process.h"

namespace slurmboot {

Strings shell_invocation(const fs::path& script, const std::string& search_path) {
  const std::string start = read_at(open_file(script, O_RDONLY), 0, 512, script);
  if (start.starts_with("\177ELF")) return {script.string()};
  const std::string line =
      start.starts_with("#!") ? trim(start.substr(2, start.find('\n') - 2)) : "";
  if (line.empty()) return {"bash", script.string()};

  // As the kernel does, pass all that follows the interpreter as one argument.
  Strings words{line.substr(0, line.find_first_of(" \t"))};
  if (words[0].size() < line.size()) words.push_back(trim(line.substr(words[0].size())));
  const bool through_env = words.size() == 2 && words[0].ends_with("/env") &&
                           !words[1].starts_with('-') &&
                           words[1].find_first_of("= \t") == std::string::npos;
  const std::string& interpreter = through_env ? words[1] : words[0];
  if (!find_program(interpreter, search_path)) {
    throw Error("its #! line names {}, which is not on this node; install it in an earlier runner",
                interpreter);
  }
  words.push_back(script.string());
  return words;
}

}  // namespace slurmboot
