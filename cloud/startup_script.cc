#include "cloud/startup_script.h"

namespace slurmboot {

std::string startup_script(const ObjectName& prefix, const Release& release) {
  Strings digests;
  for (const auto& [architecture, agent] : release.agents) {
    digests.push_back(architecture + "=" + agent.sha256);
  }
  std::string script =
#include "cloud/startup_script.sh.inc"
      ;
  script = replace_all(script, "@DIGESTS@", shell_quote(join(digests, " ")));
  script = replace_all(script, "@AGENTS@", shell_quote(agent_object(prefix, "").api_path()));
  script = replace_all(script, "@KEY@", shell_quote(release.key));
  // Last: it alone is the user's text, and may hold anything.
  return replace_all(script, "@CHANNEL@", shell_quote(prefix.url()));
}

}  // namespace slurmboot
