#include "bundler/options.h"

#include <CLI/CLI.hpp>

#include "base/error.h"

namespace slurmboot {
namespace {

constexpr const char* kExamples = R"(Examples:
  bundle --shell x.sh --ansible y.yml --file motd:/etc/motd
  bundle --for nodeset:gpu --shell tune.sh --args "--level 2" --run on_change
  bundle --cluster cluster.yaml --upload gs://my-bucket/hpc
  bundle check --cluster cluster.yaml
  bundle diff gs://my-bucket/hpc startup.bundle

Exit status: 0 done, 1 failed, 2 bad input or usage.)";

struct FlagHelp {
  const char* option;
  const char* operand;
  const char* text;
};

constexpr std::array<FlagHelp, 11> kFlags{{
    {"--shell", "FILE", "Run a script"},
    {"--ansible", "FILE", "Run a playbook"},
    {"--file", "SOURCE:DEST", "Install a file or a directory"},
    {"--args", "TEXT", "Arguments of the runner just before"},
    {"--timeout", "SECONDS", "Its time limit (default 3600; 0 for none)"},
    {"--run", "POLICY", "When it runs: every_boot (default), on_change or once"},
    {"--phase", "PHASE", "before_mounts, before_slurm (default) or after_slurm"},
    {"--name", "NAME", "Its name in state, status and logs"},
    {"--with", "PATH", "A file or directory that travels beside it, such as roles"},
    {"--for", "SCOPE",
     "Nodes for the runners after it: all, controller, login, compute, nodeset:NAME"},
    {"--mount", "SERVER:/REMOTE:/LOCAL", "Mount an NFS share on every node"},
}};

CLI::Option* add_blueprint(CLI::App& app, const char* name, BlueprintOptions& options) {
  CLI::Option* file =
      app.add_option(name, options.file, "A Cluster Toolkit blueprint")->type_name("FILE");
  const auto add = [&](const char* option, auto& target, const char* operand, const char* text) {
    app.add_option(option, target, text)->type_name(operand)->allow_extra_args(false)->needs(file);
  };
  add("--var", options.variables, "NAME=VALUE", "One of its variables");
  add("--set", options.outputs, "MODULE.OUTPUT=VALUE", "A value that Terraform makes");
  add("--outputs", options.output_files, "FILE", "Such values, from `terraform output -json`");
  add("--waive", options.waived, "NAME", "Do without a setting that is not supported");
  add("--module", options.module, "ID", "Take only this controller, nodeset, VM or script");
  return file;
}

void add_inputs(CLI::App& app, BundleOptions& options) {
  CLI::Option* blueprint = add_blueprint(app, "--blueprint", options.blueprint);
  app.add_option("--cluster", options.cluster_file, "A cluster file; the options below add to it")
      ->type_name("FILE")
      ->excludes(blueprint);
  for (const FlagHelp& flag : kFlags) {
    const auto keep = [&options, flag](const std::string& value) {
      options.flags.push_back({flag.option, value});
    };
    app.add_option_function<std::string>(flag.option, keep, flag.text)
        ->type_name(flag.operand)
        ->trigger_on_parse();
  }
}

/// An unset shell variable must not quietly leave a bundle unsigned, or without its cluster file.
void refuse_empty_values(const CLI::App& app) {
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_name() != "--args" && std::ranges::contains(option->results(), "")) {
      throw InputError("{} is empty; give it a value, or leave it out", option->get_name());
    }
  }
  for (const CLI::App* command : app.get_subcommands()) refuse_empty_values(*command);
}

using Action = BundleOptions::Command;
using AddCommand = std::function<CLI::App*(const char*, const char*, Action)>;

void add_channel_commands(const AddCommand& add_command, BundleOptions& options) {
  const auto add = [&](const char* name, const char* text, Action action) {
    CLI::App* command = add_command(name, text, action);
    command->add_option("CHANNEL", options.channel, "gs://BUCKET/PREFIX")->required();
    return command;
  };
  add("history", "List a channel's versions, the newest first", Action::kHistory)
      ->add_option("--limit", options.limit, "How many (default 20)");
  add("promote", "Make the staged bundle the current one", Action::kPromote);
  CLI::App* rollback =
      add("rollback", "Withdraw the staged bundle, or else return to the one before",
          Action::kRollback);
  rollback
      ->add_option("--to", options.digest,
                   "Return to this bundle; the start of its digest is enough")
      ->type_name("DIGEST");
  rollback
      ->add_option("--sign", options.signing_key, "The present key, if it has been rotated since")
      ->type_name("KEY.pem");
}

void add_event_commands(const AddCommand& add_command, BundleOptions& options) {
  CLI::App* status =
      add_command("status", "Show each node's state, and failures by their cause", Action::kStatus);
  status->add_option("--nodes", options.nodes, "Only these, such as hpc-gpu-[0-7]")
      ->type_name("LIST");
  CLI::Option* wait =
      status->add_flag("--wait", options.wait, "First wait until none is being set up");
  status->add_option("--timeout", options.timeout, "How long to wait (default 1800; 0 for ever)")
      ->type_name("SECONDS")
      ->needs(wait);
  CLI::App* why = add_command("why", "Show the steps of a node's last run, even if its VM is gone",
                              Action::kWhy);
  why->add_option("NODE", options.nodes, "Its name in Slurm")->required();
  for (CLI::App* command : {status, why}) {
    command->add_option("CHANNEL", options.channel, "Only runs of this channel");
    command->add_option("--project", options.project, "The nodes' project (default gcloud's)")
        ->type_name("ID");
    command->add_option("--since", options.since, "How far back to look (default 7d)")
        ->type_name("TIME");
  }
}

}  // namespace

std::optional<BundleOptions> parse_bundle_options(int argc, const char* const* argv) {
  BundleOptions options;
  CLI::App app("Checks a cluster's set-up and packs it into one artifact for its nodes.", "bundle");
  app.footer(kExamples);
  app.get_formatter()->column_width(33);
  app.set_version_flag("--version", "slurmboot " SLURMBOOT_VERSION);
  app.require_subcommand(0, 1);
  add_inputs(app, options);
  app.add_option("-o,--output", options.output, "Where the bundle goes (default startup.bundle)")
      ->type_name("FILE");
  CLI::Option* upload = app.add_option("--upload", options.upload,
                                       "Upload bundle and agent, then point the channel at them")
                            ->type_name("gs://BUCKET/PREFIX");
  app.add_option("--script", options.script,
                 "Where the startup script goes (default startup-script.sh)")
      ->type_name("FILE")
      ->needs(upload);
  app.add_flag("--stage", options.stage, "Make it the channel's candidate, for a rollout to try")
      ->needs(upload);
  CLI::Option* sign = app.add_option("--sign", options.signing_key, "Sign it with this Ed25519 key")
                          ->type_name("KEY.pem");
  app.add_option("--rotate-from", options.earlier_key, "The key that --sign's replaces")
      ->type_name("OLD.pem")
      ->needs(sign)
      ->needs(upload);
  app.add_flag("--json", options.json, "Report as JSON");

  const auto add_command = [&](const char* name, const char* text, BundleOptions::Command command) {
    CLI::App* sub = app.add_subcommand(name, text);
    sub->callback([&options, command] { options.command = command; })->excludes(upload);
    sub->add_flag("--json", options.json, "Report as JSON");
    return sub;
  };
  add_inputs(*add_command("check", "Check the same inputs and write nothing",
                          BundleOptions::Command::kCheck),
             options);
  add_blueprint(*add_command("import", "Print a blueprint as a cluster file",
                             BundleOptions::Command::kImport),
                "BLUEPRINT,--blueprint", options.blueprint)
      ->required();
  add_command("inspect", "Verify a bundle and list what it holds", BundleOptions::Command::kInspect)
      ->add_option("BUNDLE", options.bundles, "A file, a channel or a gs://...bundle")
      ->required()
      ->expected(1);
  add_command("diff", "Say what differs between two bundles, and on which nodes",
              BundleOptions::Command::kDiff)
      ->add_option("BUNDLES", options.bundles, "The old one, then the new one")
      ->required()
      ->expected(2);

  add_channel_commands(add_command, options);
  add_event_commands(add_command, options);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see bundle --help", error.what());
  }
  refuse_empty_values(app);
  return options;
}

}  // namespace slurmboot
