#include "agent/slurm/container.h"

#include <algorithm>

#include "agent/reboot.h"
#include "agent/step_log.h"
#include "agent/successor.h"
#include "base/json.h"
#include "base/process.h"
#include "cloud/endpoints.h"

namespace slurmboot {
namespace {

constexpr const char* kContainer = "slurmd";
constexpr const char* kImageLabel = "slurmboot.image";
constexpr const char* kHostPrograms = "/opt/slurmboot-host";

const Nodeset* nodeset_of(const Context& context) {
  return context.role() == Role::kCompute
             ? context.cluster().find_nodeset(context.node.audience.group)
             : nullptr;
}

class Engine {
 public:
  Engine(const Context& context, StepLog& log) : context_(context), log_(log) {
    const auto program = find_program("docker") ? find_program("docker") : find_program("podman");
    if (!program) throw Error("this TPU VM has neither slurmd, nor docker or podman to run it in");
    program_ = program->string();
  }

  /// Says whether it had to create or start it.
  bool ensure_running(const std::string& image) {
    const ExitStatus found = call(
        {"container", "inspect", "--format",
         fmt::format("{{{{.State.Running}}}} {{{{index .Config.Labels \"{}\"}}}}", kImageLabel),
         kContainer});
    const Strings facts = split(found.output, " \n");
    if (found.ok() && facts.size() == 2 && facts[1] == image) {
      if (facts[0] != "true") must({"start", kContainer});
      return facts[0] != "true";
    }
    if (found.ok() && facts.size() != 2)
      throw Error("a container named {} exists that slurmboot did not make; remove it", kContainer);
    if (!call({"image", "inspect", image}).ok()) must({"pull", image});
    if (found.ok()) {
      if (jobs_are_running())
        throw Deferred("jobs are running in the old image; run `agent` when the node is idle");
      must({"rm", "--force", kContainer});
    }
    Strings create{"run",
                   "--detach",
                   "--name",
                   kContainer,
                   "--hostname",
                   context_.node.name,
                   "--privileged",
                   "--network=host",
                   "--restart=unless-stopped",
                   "--tmpfs=/run",
                   "--label",
                   fmt::format("{}={}", kImageLabel, image),
                   fmt::format("--volume={}:{}:ro", kProgramRoot, kHostPrograms),
                   "--entrypoint=/lib/systemd/systemd"};
    // So that the agent finds the metadata server from inside, wherever the host found it.
    for (const auto& [name, value] : network_variables()) {
      if (name != "SSL_CERT_FILE") create.push_back("--env=" + name);
    }
    create.push_back(image);
    must(create);
    return true;
  }

  /// Says whether it changed anything.
  bool run_agent() {
    retry({Clock::now() + Seconds(300), Seconds(2), log_.waiting()}, [&] {
      const std::string state =
          trim(call({"exec", kContainer, "systemctl", "is-system-running"}).output);
      if (state != "running" && state != "degraded")
        throw TransientError("waiting for the container to boot: {}", state);
    });
    std::string source = context_.source;
    if (source.starts_with('/')) {
      source = "/root/slurmboot.bundle";
      must({"cp", context_.source, fmt::format("{}:{}", kContainer, source)});
    }
    const std::string agent = fmt::format("{}/agent", kHostPrograms);
    Strings apply{
        "exec", kContainer, agent, "--bundle", source, "--nodeset", context_.node.audience.group};
    if (context_.options.reapply) apply.emplace_back("--reapply");
    if (context_.options.candidate) apply.emplace_back("--candidate");
    // A file has been verified here, and its signature does not travel with it.
    if (!context_.signing_key.empty() && source == context_.source)
      apply.insert(apply.end(), {"--key", context_.signing_key});
    const ExitStatus status = stream(apply);
    if (status.kind == ExitStatus::Kind::kExited && status.code == kExitDeferred)
      throw Deferred("see this step's log");
    if (!status.ok()) throw Error("the agent in the container {}", status.describe());
    const Json report = Json::parse(call({"exec", kContainer, agent, "--status", "--json"}).output);
    if (report.at("state") != "ready") log_.say("the container is " + report.value("state", ""));
    return std::ranges::any_of(report.at("steps"),
                               [](const Json& step) { return step.at("result") == "changed"; });
  }

 private:
  Command command(const Strings& arguments) const {
    Command made{.argv = {program_}, .timeout = Seconds(300)};
    made.argv.append_range(arguments);
    return made;
  }

  ExitStatus call(const Strings& arguments) const { return run(command(arguments)); }

  ExitStatus stream(const Strings& arguments) const {
    Command made = command(arguments);
    made.timeout = {};
    made.on_output = [this](std::string_view bytes) { log_.output(bytes); };
    return run(made);
  }

  void must(const Strings& arguments) const {
    if (const ExitStatus status = stream(arguments); !status.ok()) {
      throw Error("{} {} {}", program_, arguments.front(), status.describe());
    }
  }

  const Context& context_;
  StepLog& log_;
  std::string program_;
};

}  // namespace

bool needs_container(const Context& context) {
  const Nodeset* nodeset = nodeset_of(context);
  return context.owns_slurm() && nodeset != nullptr && nodeset->tpu && !find_program("slurmd");
}

Step container_step(const Context& context) {
  const auto action = [&context](StepLog& log) {
    const Tpu& tpu = *nodeset_of(context)->tpu;
    if (!is_boot_agent()) become_boot_agent();
    Engine engine(context, log);
    const bool started = engine.ensure_running(
        tpu.docker_image.empty()
            ? "us-docker.pkg.dev/schedmd-slurm-public/tpu/slurm-gcp-6-9:tf-" + tpu.tf_version
            : tpu.docker_image);
    return engine.run_agent() || started ? Effect::kChanged : Effect::kUnchanged;
  };
  return {"slurm:container", [] { return "the agent runs inside the container"; }, action};
}

}  // namespace slurmboot
