#include "agent/slurm/installation.h"

#include "base/error.h"
#include "base/process.h"

namespace slurmboot {
namespace {

std::string installed_version() {
  for (const char* daemon : {"slurmd", "slurmctld"}) {
    if (find_program(daemon)) return run_checked({.argv = {daemon, "-V"}});
  }
  // Clients tell their version only once they have read a configuration.
  return run_checked({.argv = {"sinfo", "-V"},
                      .environment = {{"SLURM_CONF", "/dev/stdin"}},
                      .input = "ClusterName=none\nSlurmctldHost=localhost\n"});
}

/// The library that holds Slurm's compiled-in paths; the program itself if it is linked statically.
fs::path library_of(const fs::path& program) {
  const std::string loaded = run({.argv = {program.string(), "--version"},
                                  .environment = {{"LD_TRACE_LOADED_OBJECTS", "1"}}})
                                 .output;
  for (const std::string& word : split(loaded, " \t\n")) {
    if (word.starts_with('/') && word.contains("/libslurm")) return word;
  }
  return program;
}

std::optional<fs::path> compiled_config_directory(const fs::path& library) {
  const std::string bytes = read_file(library);
  const std::string_view name("/slurm.conf\0", 12);
  for (size_t at = 0; (at = bytes.find(name, at + 1)) != std::string::npos;) {
    const size_t start = bytes.rfind('\0', at) + 1;
    std::string directory = bytes.substr(start, at - start);
    if (directory.starts_with('/') && !directory.starts_with("/run/")) return directory;
  }
  return std::nullopt;
}

}  // namespace

SlurmVersion SlurmVersion::parse(std::string_view text) {
  const Strings words = split(text, " \n");
  const Strings parts = split(words.empty() ? "" : words.back(), ".");
  const SlurmVersion version{parse_number<int>(parts.size() > 1 ? parts[0] : "").value_or(0),
                             parse_number<int>(parts.size() > 1 ? parts[1] : "").value_or(0)};
  if (version < SlurmVersion{22, 5}) {
    throw InputError(
        "Slurm version {} is not supported; it must be 22.05 or later, written like 24.11",
        trim(text));
  }
  return version;
}

Installation detect_installation(const std::string& version) {
  const auto scontrol = find_program("scontrol");
  if (!scontrol)
    throw Error(
        "Slurm is not installed: there is no scontrol; add it to the image, or install it in a "
        "runner");
  const fs::path library = library_of(*scontrol);
  const auto directory = compiled_config_directory(library);
  if (!directory)
    throw Error("cannot tell from {} where Slurm looks for slurm.conf", library.string());
  const auto has_plugin = [&](const char* name) {
    return fs::exists(library.parent_path() / name) ||
           fs::exists(library.parent_path() / "slurm" / name);
  };
  return {SlurmVersion::parse(version.empty() ? installed_version() : version), *directory,
          has_plugin("auth_jwt.so"), has_plugin("job_submit_lua.so")};
}

}  // namespace slurmboot
