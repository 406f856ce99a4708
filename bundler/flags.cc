#include "bundler/flags.h"

#include "base/error.h"
#include "base/file.h"
#include "manifest/audience.h"
#include "manifest/shell_words.h"

namespace slurmboot {
namespace {

class FlagReader {
 public:
  FlagReader(Cluster& cluster, Diagnostics& diagnostics)
      : cluster_(cluster),
        diagnostics_(diagnostics),
        declares_nodesets_(cluster.nodesets.empty() && !cluster.controller) {}

  void read(const InputFlag& flag) {
    origin_ = {flag.option == "--args" ? flag.option : flag.option + " " + flag.value};
    if (flag.option == "--for") {
      choose_audience(flag.value);
    } else if (flag.option == "--mount") {
      add_mount(flag.value);
    } else if (flag.option == "--shell") {
      add_runner({.type = RunnerType::kShell, .input = {flag.value}});
    } else if (flag.option == "--ansible") {
      add_runner({.type = RunnerType::kAnsible, .input = {flag.value}});
    } else if (flag.option == "--file") {
      add_file(flag.value);
    } else if (runner_ == nullptr) {
      refuse("this applies to the runner just before it, and there is none",
             "put it after --shell, --ansible or --file");
    } else {
      modify(*runner_, flag);
    }
  }

  void finish() {
    if (unused_scope_) {
      diagnostics_.error(*unused_scope_, "no runner follows this", "put --for before its runners");
    }
  }

 private:
  void refuse(std::string message, std::string remedy) {
    diagnostics_.error(origin_, std::move(message), std::move(remedy));
  }

  void choose_audience(const std::string& label) {
    runner_ = nullptr;
    unused_scope_ = origin_;
    Strings labels;
    for (const Audience& audience : audiences_of(cluster_)) {
      labels.push_back(audience.label());
      if (labels.back() != label) continue;
      audience_ = audience;
      return;
    }
    if (label.starts_with("nodeset:") && declares_nodesets_) {
      // With no cluster file to check against, the nodeset is that of a cluster made by other
      // means.
      audience_ = {Role::kCompute, label.substr(8)};
      cluster_.nodesets.push_back({.name = audience_.group, .origin = origin_});
      cluster_.sort_nodesets();
    } else if (label.starts_with("nodeset:")) {
      refuse("there is no nodeset " + label.substr(8),
             suggest(label.substr(8), cluster_.nodeset_names()));
    } else {
      labels.emplace_back("nodeset:NAME");
      refuse("unknown scope", suggest(label, labels));
    }
  }

  void add_mount(const std::string& text) {
    const size_t remote = text.find(":/");
    const size_t local = text.rfind(":/");
    if (remote == local)
      return refuse("this is not SERVER:/REMOTE:/LOCAL", "write it like 10.0.0.2:/share:/home");
    if (audience_.role != Role::kNone) {
      diagnostics_.warn(origin_, "--for does not narrow a mount, so every node gets it",
                        "use a cluster file to mount it on some");
    }
    cluster_.all.network_storage.push_back(
        {.server_ip = text.substr(0, remote),
         .remote_mount = tidy_path(text.substr(remote + 1, local - remote - 1)),
         .local_mount = tidy_path(text.substr(local + 1)),
         .origin = origin_});
  }

  void add_file(const std::string& text) {
    const size_t colon = text.contains(":/") ? text.find(":/") : text.rfind(':');
    if (colon == std::string::npos)
      return refuse("this is not SOURCE:DEST", "write it like motd:/etc/motd");
    add_runner({.type = RunnerType::kData,
                .destination = text.substr(colon + 1),
                .input = {text.substr(0, colon)}});
  }

  void add_runner(Runner runner) {
    runner.origin = origin_;
    unused_scope_.reset();
    runner_ = &own_scope(cluster_, audience_)->runners.emplace_back(std::move(runner));
  }

  template <typename Enum>
  Enum choose(const std::string& word) {
    const auto choice = from_name<Enum>(word);
    if (!choice) refuse("unknown value", suggest(word, names_of(Enum{})));
    return choice.value_or(Enum{});
  }

  void modify(Runner& runner, const InputFlag& flag) {
    if (flag.option == "--name") runner.name = flag.value;
    if (flag.option == "--with") runner.input.with.push_back(flag.value);
    if (flag.option == "--run") runner.run = choose<RunPolicy>(flag.value);
    if (flag.option == "--phase") runner.phase = choose<Phase>(flag.value);
    if (flag.option == "--timeout") {
      runner.timeout = parse_number<int>(flag.value);
      if (runner.timeout.value_or(-1) < 0)
        refuse("this is not a number of seconds", "write digits only");
    }
    if (flag.option != "--args") return;
    try {
      for (std::string& word : shell_words(flag.value)) runner.args.push_back(std::move(word));
    } catch (const InputError& error) {
      refuse(error.what(), "close it");
    }
  }

  Cluster& cluster_;
  Diagnostics& diagnostics_;
  bool declares_nodesets_;
  Origin origin_;
  std::optional<Origin> unused_scope_;
  Audience audience_;
  Runner* runner_ = nullptr;
};

}  // namespace

void apply_flags(const std::vector<InputFlag>& flags, Cluster& cluster, Diagnostics& diagnostics) {
  FlagReader reader(cluster, diagnostics);
  for (const InputFlag& flag : flags) reader.read(flag);
  reader.finish();
}

}  // namespace slurmboot
