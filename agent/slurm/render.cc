#include "agent/slurm/render.h"

#include "agent/slurm/accounting.h"
#include "agent/slurm/config.h"
#include "agent/slurm/hooks.h"
#include "agent/slurm/hosts.h"
#include "base/json.h"
#include "base/process.h"
#include "base/program.h"

namespace slurmboot {

void render_slurm_files(const Context& context) {
  if (!context.owns_slurm()) {
    throw InputError("there are no Slurm files: {}", context.cluster().controller
                                                         ? "this node has no role; pass --role"
                                                         : "the bundle has no controller");
  }
  const std::string& version = context.options.slurm_version;
  if (version.empty() && !find_program("scontrol")) {
    throw InputError("Slurm is not installed here; pass --slurm-version, such as 24.11");
  }
  const Installation installation =
      version.empty() ? detect_installation("") : Installation{SlurmVersion::parse(version)};
  const Controller& controller = *context.cluster().controller;
  auto files = make_config(context.cluster(), context.node.cluster, installation,
                           Machines::look_up(context, {}), implied_address(context))
                   .files;
  if (context.role() == Role::kController && controller.enable_accounting) {
    files["slurmdbd.conf"] =
        slurmdbd_conf(controller, context.node.cluster, installation, std::nullopt);
  }
  if (context.role() == Role::kCompute) {
    for (const SystemFile& file : hook_files(controller)) {
      files[file.path.lexically_relative(kProgramRoot).string()] = file.content;
    }
  }
  Strings written;
  for (const auto& [name, content] : files) {
    const fs::path path = fs::path(context.options.render_directory) / name;
    install_files({{path, content}});
    written.push_back(path.string());
  }
  print((context.options.json ? to_text({{"files", written}}, 2) : join(written, "\n")) + "\n");
}

}  // namespace slurmboot
