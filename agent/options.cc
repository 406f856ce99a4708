#include "agent/options.h"

#include <CLI/CLI.hpp>

#include "agent/fleet/mark.h"
#include "base/error.h"
#include "base/sha256.h"

namespace slurmboot {
namespace {

constexpr const char* kExamples = R"(Examples:
  agent                      do what is new, changed, unfinished or due this boot
  agent --reapply            the same, and run every runner again
  agent --dry-run            show what that would do, and why
  agent --status --wait      wait for set-up to end, and show how it went
  agent --logs tune.sh       the output of one step
  agent --bundle startup.bundle --role controller --slurm-version 24.11 --render out

Exit status: 0 done, 1 failed, 2 bad input or usage, 3 a change was deferred.)";

}  // namespace

std::optional<AgentOptions> parse_agent_options(int argc, const char* const* argv) {
  using Action = AgentOptions::Action;
  AgentOptions options{.argv = {argv, argv + argc}};
  std::string role;
  int fetch_timeout = 300;
  CLI::App app("Brings this node to the state that its bundle describes.", "agent");
  app.footer(kExamples);
  app.set_version_flag("--version", "slurmboot " SLURMBOOT_VERSION);

  app.add_flag("--reapply", options.reapply, "Run every runner again, except run: once");
  app.add_option("--bundle", options.bundle,
                 "A file, a channel gs://BUCKET/PREFIX, or a gs://...bundle")
      ->type_name("SOURCE");
  app.add_option("--channel", options.channel, "The source to remember and use by default")
      ->type_name("SOURCE");
  app.add_option("--key", options.signing_key, "Pin this public key: only what it signed may run")
      ->type_name("HEX");
  app.add_flag("--candidate", options.candidate,
               "Take the channel's staged bundle, and keep it while it is staged");
  app.add_option("--fetch-timeout", fetch_timeout,
                 "How long to keep trying for the bundle (default 300)")
      ->type_name("SECONDS");
  app.add_option("--role", role,
                 "controller, login, compute or none, instead of what metadata says")
      ->type_name("ROLE");
  app.add_option("--nodeset", options.nodeset, "Instead of what the host name says")
      ->type_name("NAME");
  app.add_option("--slurm-version", options.slurm_version, "Instead of the installed version")
      ->type_name("YY.MM");
  const auto add_action = [&](const char* name, const char* text) {
    return app.add_flag(name)->description(text);
  };
  CLI::Option* status = add_action("--status", "Show the outcome and time of each step");
  app.add_flag("--wait", options.wait, "With --status: first wait for the run to end")
      ->needs(status);
  CLI::Option* rollout = add_action(
      "--rollout", "On a controller: bring running nodes to the staged or current bundle");
  unsigned rollout_timeout = 3600;
  const auto add_limit = [&](const char* name, auto& target, const char* text) {
    return app.add_option(name, target, text)->type_name("N")->needs(rollout);
  };
  add_limit("--batch", options.rollout.batch, "Nodes that update at once (default a tenth)")
      ->check(CLI::PositiveNumber.description(""));
  add_limit("--max-failures", options.rollout.max_failures,
            "Stop when this many have failed (default 1)")
      ->check(CLI::PositiveNumber.description(""));
  add_limit("--timeout", rollout_timeout,
            "Seconds to wait for busy nodes (default 3600; 0 for ever)");
  const std::vector<std::pair<CLI::Option*, Action>> actions{
      {rollout, Action::kRollout},
      {app.add_option("--follow", options.key,
                      "Apply this bundle unless a rollout can (for its timer)")
           ->type_name("KEY"),
       Action::kFollow},
      {app.add_option("--preempted", options.key,
                      "Run its preemption runners if the VM is preempted (for its unit)")
           ->type_name("KEY"),
       Action::kPreempted},
      {status, Action::kStatus},
      {app.add_option("--logs", options.step, "Show the output of a step, or of all")
           ->type_name("[STEP]")
           ->expected(0, 1),
       Action::kLogs},
      {add_action("--dry-run", "Show the plan, with reasons and diffs; change nothing"),
       Action::kDryRun},
      {app.add_option("--render", options.render_directory,
                      "Write this node's Slurm files into DIR")
           ->type_name("DIR"),
       Action::kRender},
      {app.add_option("--resume", options.nodes, "On a controller: create these nodes' VMs")
           ->type_name("NODES"),
       Action::kResume},
      {app.add_option("--suspend", options.nodes, "On a controller: delete these nodes' VMs")
           ->type_name("NODES"),
       Action::kSuspend},
      {add_action("--sync", "On a controller: make Slurm's nodes and their VMs agree"),
       Action::kSync},
      {add_action("--retry", "On a controller: forget failed boots, and try those nodes again"),
       Action::kRetry},
      {app.add_option("--install", options.package,
                      "Install packages unless PROGRAM is there (for runners)")
           ->type_name("PROGRAM DEBS RPMS")
           ->expected(3),
       Action::kInstall},
      {add_action("--boot", "Apply the bundles that have not run since boot (for the unit)"),
       Action::kBoot}};
  app.add_flag("--json", options.json, "Report as JSON");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see agent --help", error.what());
  }
  for (const auto& [option, action] : actions) {
    if (option->count() == 0) continue;
    if (options.action != Action::kApply || (options.reapply && action != Action::kDryRun)) {
      throw InputError("{} does not go with the other options; see agent --help",
                       option->get_name());
    }
    options.action = action;
  }
  // An unset shell variable must not quietly select the default.
  for (const char* name : {"--bundle", "--role", "--nodeset", "--render", "--key"}) {
    if (app.count(name) > 0 && app[name]->as<std::string>().empty())
      throw InputError("{} is empty", name);
  }
  if (fetch_timeout < 0) throw InputError("--fetch-timeout must be 0 or more seconds");
  options.fetch_timeout = Seconds(fetch_timeout);
  options.rollout.timeout = Seconds(rollout_timeout);
  options.rollout_bundle = environment_value(kRolloutBundleVariable);
  options.rollout_node = environment_value(kRolloutNodeVariable);
  if (!options.signing_key.empty() && !is_sha256(options.signing_key))
    throw InputError("--key must be 64 lower-case hex digits, as in the startup script");
  options.role = role.empty() && !options.nodeset.empty() ? Role::kCompute : from_name<Role>(role);
  if (!role.empty() && !options.role) {
    throw InputError("unknown role {}; {}", role, suggest(role, names_of(Role{})));
  }
  if (!options.nodeset.empty() && options.role != Role::kCompute) {
    throw InputError("--nodeset is for compute nodes; leave out it or --role");
  }
  return options;
}

}  // namespace slurmboot
